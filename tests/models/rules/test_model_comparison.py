"""One model against another. tests/conformance grades how often equals are called different."""

import sys
from dataclasses import replace
from fractions import Fraction

import pytest

from app.pages.model_comparison import describe_gap
from models.common.enums import BoardMeasure
from models.rules.checklists import Point, ReviewItem, Rubric
from models.rules.statistics.agreement import tally_run
from models.rules.statistics.model_comparison import MOST_POINTS, BoardVerdicts, Comparer
from tests.support.cells import make_boards

CLEAR = {(m, n): [p - 0.05, p + 0.05] for m, p in (("a", 0.8), ("b", 0.4)) for n in "wxy"}


def compare(boards, a="a", b="b", verdicts=None, **options):
    verdicts = {board[:3]: BoardVerdicts(Rubric((), ()), {}) for board in boards} | (verdicts or {})
    return Comparer(boards, verdicts, BoardMeasure.SCORE, **options).compare(a, b)


def test_it_is_over_the_cases_that_both_ran_and_the_same_from_either_side():
    boards = make_boards(CLEAR | {("a", "z"): [0], ("c", "v"): [1]})

    found, mirrored = compare(boards, "b", "a"), compare(boards)

    assert found.difference_low < found.difference == pytest.approx(-0.4)
    assert found.difference_high == -mirrored.difference_low < 0
    assert (found.a.wins, found.b.wins, found.ties, found.b) == (0, 3, 0, mirrored.a)
    assert found.summary == mirrored.summary == "a is ahead on the 3 cases that both ran."
    assert describe_gap(found) == describe_gap(mirrored)
    assert describe_gap(found).startswith("a scored 40.0 percentage points above b, with a 95%")
    assert compare(boards, "a", "c").summary == "They have no case in common."


def test_of_two_equal_scores_neither_is_said_to_be_above_the_other():
    found = compare(make_boards({("a", "x"): [0.5], ("b", "x"): [0.5]}))

    assert describe_gap(found).startswith("They scored the same. The gap's 95% interval is from -")


def test_one_run_each_wins_the_case_and_is_too_close_to_call():
    found = compare(make_boards({("a", "x"): [1], ("b", "x"): [0]}))

    assert (found.leader, found.cases[0].winner) == (None, "a")
    assert found.summary == "It is too close to call on the one case that both ran."


def test_variants_share_their_cases_weight():
    scores = {("a", "x/1"): [1], ("a", "x/2"): [0], ("a", "x/3"): [1], ("a", "y"): [1]}
    found = compare(make_boards(scores | {("b", n): [0.5] for n in ("x/1", "x/2", "y")}))

    assert [(case.a.score, case.winner) for case in found.cases] == [(0.5, None), (1, "a")]
    assert (found.a.score, found.a.run_count, found.ties) == (0.75, 3, 1)


def test_a_case_counts_at_the_newest_version_that_both_ran():
    by_version = {"v1.9": ("ab", 0), "v1.10": ("ab", 1), "v2": ("ac", 0)}
    boards = [
        board._replace(version=version)
        for version, (models, score) in by_version.items()
        for board in make_boards({(model, "x"): [score] for model in models})
    ]

    assert [(case.version, case.a.score) for case in compare(boards).cases] == [("v1.10", 1)]


def test_failures_count_only_when_asked_to():
    boards = make_boards({("a", "x"): [1, None, None], ("b", "x"): [0.5]})

    plain, strict = compare(boards), compare(boards, failures_as_zero=True)

    assert (plain.cases[0].winner, strict.cases[0].winner, plain.a.failure_count) == ("a", "b", 2)


def test_cost_is_over_the_cases_on_which_both_are_known_and_never_overflows():
    costs = {"w": {"a": 1, "b": 2}, "x": {"a": 3, "b": 8}, "y": {"a": 100, "b": None}}
    longest = sys.float_info.max

    def priced(board, cell):
        cost = costs[board.slug][cell.model_id]
        return replace(cell, median_cost=cost, median_run_time_seconds=longest)

    found = compare([b._replace(cells=[priced(b, c) for c in b.cells]) for b in make_boards(CLEAR)])

    assert (found.a.cost, found.b.cost) == (2, 5)
    assert found.a.run_time_seconds == pytest.approx(longest)


def test_the_widest_gaps_on_scored_points_come_first():
    small = [f"small-{number}" for number in range(MOST_POINTS)]
    names = ["same", "unfair", *small, "wide"]
    points = tuple(Point(name, name, Fraction(1), scored=name != "unfair") for name in names)
    runs = {"a": [["same", "unfair", *small], ["same", "unfair"]], "b": [["same", "wide"]]}
    tallies = {m: [tally_run([run], ranked=True) for run in each] for m, each in runs.items()}
    verdicts = BoardVerdicts(Rubric((), (ReviewItem("all", "All", points),)), tallies)

    found = compare(make_boards(CLEAR), verdicts={("x", "v1", ""): verdicts})

    assert [point.verdict_id for point in found.points] == ["wide", *small[:-1]]
    assert [(p.a.pass_rate, p.b.pass_rate) for p in found.points[:2]] == [(0, 1), (0.5, 0)]
