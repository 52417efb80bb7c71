"""Standings and board intervals. tests/conformance grades them on campaigns."""

import random
from dataclasses import astuple, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.common.digests import fingerprint
from models.rules.statistics.cells import ALL_SWITCHES, Switches
from models.rules.statistics.intervals import INTERVAL_METHOD, Sample, board_intervals
from models.rules.statistics.rankings import ranking
from models.rules.statistics.standings import STANDINGS_METHOD, cases_needed, standings
from tests.support.cells import make_boards

A, B = ("a", None), ("b", None)


def rows(scores, **switches):
    found = standings(make_boards(scores), switches=Switches(**switches))
    return {entry.model_id: entry for entry in found.entries}


def widths(**scores):
    [board] = make_boards({(model, "case"): runs for model, runs in scores.items()})
    return {e.model_id: e.score_high - e.score_low for e in ranking(board.measure, board.cells)}


def test_with_every_cell_filled_the_score_is_the_plain_mean_of_the_cases():
    found = rows(
        {("a", "x/base"): [1, 1, 1, 1], ("a", "x/duel"): [0.5], ("a", "y"): [0.25]}
        | {("b", "x/base"): [0.5], ("b", "x/duel"): [0.5], ("b", "y"): [0, 1]}
    )

    assert [(e.rank, e.score, e.cases_covered) for e in found.values()] == [(1, 0.5, 2)] * 2


def test_skipping_the_hard_cases_earns_nothing():
    easy = {(m, case): [score] * 2 for m, score in (("a", 0.9), ("b", 0.8)) for case in "wx"}
    hard = {("a", case): [0.3] * 2 for case in "yz"}

    found = rows(easy | hard)

    assert (found["a"].rank, found["b"].rank) == (1, 2)
    assert (
        found["b"].score_high - found["b"].score_low > found["a"].score_high - found["a"].score_low
    )


def test_a_model_with_too_few_cases_has_a_score_and_no_rank():
    found = rows({("a", case): [0.5] for case in "xyz"} | {("b", "x"): [1], ("c", "x"): [None]})

    assert [(e.rank, e.provisional) for e in found.values()] == [(1, False), *[(None, True)] * 2]
    assert found["b"].score > found["a"].score
    assert (found["c"].score, found["c"].completion_rate) == (None, 0)
    assert [cases_needed(count) for count in (1, 2, 4, 5, 9, 100)] == [1, 2, 2, 3, 5, 5]


def test_only_a_clear_gap_rules_a_rank_out():
    levels = {"a": 0.85, "b": 0.84, "c": 0.2}
    found = rows({(m, n): [p - 0.1, p + 0.1] for m, p in levels.items() for n in range(4)})

    assert [astuple(entry)[:3] for entry in found.values()] == [(1, 1, 2), (2, 1, 2), (3, 3, 3)]


def test_failures_count_like_runs_that_scored_zero_when_switched_on():
    failing = {("a", "x"): [1, None, None], ("a", "y"): [None], ("b", "x"): [0.5, 0.75]}
    zeros = {at: [score or 0 for score in runs] for at, runs in failing.items()}

    for switched, plain in zip(
        rows(failing, failures_as_zero=True).values(), rows(zeros).values(), strict=True
    ):
        assert astuple(switched)[:10] == pytest.approx(astuple(plain)[:10])


@pytest.mark.parametrize("score", [0, 1])
def test_runs_that_all_score_alike_keep_that_score_and_some_doubt(score):
    found = rows({("a", "x"): [score] * 2, ("a", "y"): [score], ("b", "z"): [score]})

    assert {entry.score for entry in found.values()} == {score}
    assert all(entry.score_high - entry.score_low > 0.4 for entry in found.values())


def test_models_that_share_no_case_are_not_told_apart():
    found = rows({("a", n): [0.9] * 9 for n in "wx"} | {("b", n): [0.2] * 9 for n in "yz"})

    assert [(each.best_rank, each.worst_rank) for each in found.values()] == [(1, 2)] * 2


@pytest.mark.slow
@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abcd"), st.sampled_from(["x", "y/base", "y/duel", "z"])),
        st.lists(st.sampled_from([None, 0, 1, 1 / 3, 0.9]), min_size=1, max_size=4),
    ),
    st.sampled_from(ALL_SWITCHES),
)
def test_any_results_give_sound_rows_whatever_their_order(scores, switches):
    found = standings(make_boards(scores), switches=switches)

    assert found == standings(make_boards(dict(reversed(scores.items()))), switches=switches)
    assert len(found.entries) == len({model for model, _ in scores})
    for entry in found.entries:
        if entry.score is not None:
            assert 0 <= entry.score_low <= entry.score <= entry.score_high <= 1
            assert entry.score_low < entry.score_high
        assert entry.provisional or entry.best_rank <= entry.rank <= entry.worst_rank


def test_the_largest_costs_have_a_finite_mean():
    most = 1.7976931348623157e308
    boards = [
        board._replace(cells=tuple(replace(c, priced=n + 1, mean_cost=most) for c in board.cells))
        for n, board in enumerate(make_boards({("a", n): [1] for n in range(7)}))
    ]

    assert standings(boards).entries[0].mean_cost == pytest.approx(most)


def test_each_named_method_gives_the_same_digits_everywhere():
    """Snapshots that people kept name these methods. If a digest changes, so must its name."""
    boards = make_boards(
        {
            (m, n): [(m * 7 + n * 5 + run * run * 3) % 17 / 16 for run in range(1 + (m + n) % 3)]
            for m in range(6)
            for n in range(8)
            if (m * n + m) % 4 != 1
        }
    )
    ends = [(e.score_low, e.score_high) for b in boards for e in ranking(b.measure, b.cells)]

    assert {
        INTERVAL_METHOD: fingerprint(repr(ends), 12),
        STANDINGS_METHOD: fingerprint(repr(list(map(astuple, standings(boards).entries))), 12),
    } == {"pooled-wilson-1": "765798121497", "strength-and-ease-1": "edffaf576f61"}


def test_a_boards_interval_borrows_the_spread_and_widens_for_a_model_that_varies_more():
    steady = {f"steady-{n}": [0.45, 0.5, 0.55] for n in range(8)}
    together = widths(wild=[0.1, 0.5, 0.9], once=[0.5], **steady)

    assert together["steady-0"] < 0.85 * widths(alone=steady["steady-0"])["alone"]
    assert together["wild"] > 1.3 * together["steady-0"]
    assert together["steady-0"] < together["once"] < 1


def test_a_boards_interval_narrows_with_more_runs():
    found = [widths(a=[0.8] * runs)["a"] for runs in (2, 10, 100)]

    assert found == sorted(found, reverse=True)
    assert 0 < found[-1] < 0.05


POPULATIONS = {
    "all or nothing": ([0, 1], [1, 1]),
    "rare total failure": ([0, 1], [1, 9]),
    "steady with rare failures": ([0, 0.85, 0.9], [1, 10, 9]),
    "even": ([n / 16 for n in range(17)], [1] * 17),
    "mostly low": ([0, 0.1, 0.2, 0.9], [5, 5, 5, 2]),
}


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("runs", [2, 3, 10, 30])
def test_a_boards_interval_covers_the_true_mean_in_simulation(population, runs):
    values, weights = POPULATIONS[population]
    truth = sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(
        weights
    )
    draw = random.Random(1)

    def tally():
        scores = draw.choices(values, weights, k=runs)
        mean = sum(scores) / runs
        return Sample(runs, mean, sum((score - mean) ** 2 for score in scores))

    boards = [board_intervals([tally() for _ in range(4)]) for _ in range(500)]

    assert sum(low <= truth <= high for board in boards for _, low, high in board) >= 0.92 * 2000
