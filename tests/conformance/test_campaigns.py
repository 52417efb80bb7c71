"""Grades standings, intervals and differences on made-up campaigns whose true scores are known.

The targets hold from 100 seeds up. CI draws fewer, and allows for their luck. For the full grading:

    CAMPAIGN_SEEDS=100 scripts/test tests/conformance/test_campaigns.py -n 0 -s
"""

import math
import os
from statistics import fmean

import pytest

from models.rules.statistics.differences import difference
from models.rules.statistics.rankings import ranking
from models.rules.statistics.standings import Results, standings
from tests.support.cells import make_boards

SEEDS = range(int(os.environ.get("CAMPAIGN_SEEDS", "8")))
SLACK = 0 if len(SEEDS) >= 100 else 0.04
MILD = ("steady", "noisy", "breaks")
POPULATIONS = (*MILD, "all or nothing")

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("population", POPULATIONS)]


def draw(campaigns, population, **design):
    """Yield each campaign with the scores of its runs."""
    for seed in SEEDS:
        made = campaigns.campaign(seed, **design, **campaigns.POPULATIONS[population])
        yield made, {at: [n / campaigns.POINTS for n in runs] for at, runs in made.runs.items()}


def unpooled_width(scores):
    """The width of the Agresti-Coull interval of one model's runs alone, which boards once had."""
    count = len(scores) + 1.96**2
    centre = (sum(scores) + 1.96**2 / 2) / count
    squares = sum(score**2 for score in scores) + 1.96**2 / 2
    margin = 1.96 * math.sqrt((squares / count - centre**2) / (count - 1))
    return min(1, centre + margin) - max(0, centre - margin)


@pytest.mark.parametrize("design", ["full", "sparse", "uneven"])
def test_standings_and_boards_meet_their_targets(campaigns, population, design):
    errors, plain_errors, held, board_held, widths, old_widths = [], [], [], [], [], []
    for made, scores in draw(campaigns, population, **campaigns.DESIGNS[design]):
        boards = make_boards(scores)
        for entry in standings(boards).entries:
            model = int(entry.model_id)
            truth = made.overall(model)
            plain = fmean(fmean(runs) for (each, _), runs in scores.items() if each == model)
            errors.append(entry.score - truth)
            plain_errors.append(plain - truth)
            held.append(entry.score_low <= truth <= entry.score_high)
        for board in boards:
            for row in ranking(board.measure, board.cells):
                if row.run_count == 3:
                    at = int(row.model_id), int(board.slug)
                    board_held.append(row.score_low <= made.truth[at] <= row.score_high)
                    widths.append(row.score_high - row.score_low)
                    old_widths.append(unpooled_width(scores[at]))
    error, width = math.hypot(*errors) / math.hypot(*plain_errors), sum(widths) / sum(old_widths)
    print(
        f"\n{design}, {population}: standings' error {error:.3f} and coverage {fmean(held):.1%}; "
        f"boards' width {width:.3f} and coverage {fmean(board_held):.1%}"
    )

    assert error <= (0.6 + 2 * SLACK if design == "uneven" and population in MILD else 1 + 1e-9)
    assert 0.92 - SLACK <= fmean(held) <= 0.98 + SLACK / 2
    assert width <= 0.75 or population not in MILD
    assert fmean(board_held) >= 0.93 - SLACK


def test_equal_models_are_seldom_called_different(campaigns, population):
    called = []
    for _, scores in draw(campaigns, population, filled=0.6, repeats=(2, 6)):
        twins = {
            (f"{model}-{half}", board): runs[half::2]
            for (model, board), runs in scores.items()
            for half in (0, 1)
        }
        results = Results(make_boards(twins))
        for model in {model for model, _ in scores}:
            found = difference(results, (f"{model}-0", None), (f"{model}-1", None))
            called.append(found.leader is not None)
    print(f"\n{population}: equal models are called different {fmean(called):.1%} of the time")

    assert fmean(called) <= 0.06 + SLACK
