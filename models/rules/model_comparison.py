"""Model A against model B, over the cases that both ran. docs/comparing.md explains it."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

from models.common.enums import BoardMeasure
from models.rules.agreement import ItemPassRates, ModelPassRate, PointTally, pass_rates
from models.rules.cells import BoardCells, Switches
from models.rules.checklists import Rubric
from models.rules.differences import difference
from models.rules.intervals import Interval
from models.rules.standings import Results

MOST_POINTS = 8

BoardName = tuple[str, str, str]
"""A case's slug, its version and the variant's slug."""


class BoardVerdicts(NamedTuple):
    """A board's rubric, and the tallies of its runs by model."""

    rubric: Rubric
    tallies: Mapping[str, Sequence[PointTally]]


@dataclass(frozen=True)
class BoardResult:
    """One model's published runs on one board."""

    model_id: str
    slug: str
    version: str
    variant: str
    score: float
    run_count: int
    failure_count: int
    median_cost: float | None
    median_run_time_seconds: float | None


@dataclass(frozen=True)
class CaseResult:
    """One model's mean over those variants of a case that both models ran."""

    score: float
    boards: tuple[BoardResult, ...]


@dataclass(frozen=True)
class ComparedCase:
    """`winner` has the higher mean, by however little. It is None in a tie."""

    slug: str
    version: str
    winner: str | None
    a: CaseResult
    b: CaseResult


@dataclass(frozen=True)
class ComparedPoint:
    slug: str
    version: str
    variant: str
    verdict_id: str
    title: str
    a: ModelPassRate
    b: ModelPassRate


@dataclass(frozen=True)
class ComparedModel:
    """One model's figures over the shared cases.

    `cost` and `run_time_seconds` average its boards' medians as `score` averages their means. A
    board on which either model's is unknown is left out for both.
    """

    model_id: str
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    wins: int = 0
    run_count: int = 0
    failure_count: int = 0
    cost: float | None = None
    run_time_seconds: float | None = None


@dataclass(frozen=True)
class Comparison:
    """`difference` is A's score less B's. `leader` is None if that may well be chance."""

    measure: BoardMeasure
    summary: str
    a: ComparedModel
    b: ComparedModel
    leader: str | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    ties: int = 0
    cases: tuple[ComparedCase, ...] = ()
    points: tuple[ComparedPoint, ...] = ()


class Comparer:
    """Compares any number of pairs, and works out only once what they have in common.

    `boards` are those of every version. `verdicts` need only cover the models that are compared.
    """

    def __init__(
        self,
        boards: Iterable[BoardCells],
        verdicts: Mapping[BoardName, BoardVerdicts],
        measure: BoardMeasure,
        *,
        failures_as_zero: bool = False,
    ) -> None:
        self._results = Results(boards, measure, Switches(failures_as_zero))
        self._verdicts = verdicts
        self._case_result = cache(self._make_case_result)
        self._scored_points = cache(self._make_scored_points)

    def compare(self, a: str, b: str) -> Comparison:
        measure, boards = self._results.measure, self._results.boards
        found = difference(self._results, (a, None), (b, None))
        if found is None:
            summary = "They have no case in common."
            return Comparison(measure, summary, ComparedModel(a), ComparedModel(b))
        by_case = groupby(found.weights, lambda place: boards[place].slug)
        cases = tuple([self._compare_case(a, b, tuple(places)) for _, places in by_case])
        of_a = [board for case in cases for board in case.a.boards]
        of_b = [board for case in cases for board in case.b.boards]
        weights, winners = list(found.weights.values()), [case.winner for case in cases]
        leader = found.leader and found.leader[0]
        return Comparison(
            measure=measure,
            summary=_in_words(leader, len(cases)),
            a=_sum_up(of_a, of_b, weights, found.first, winners.count(a)),
            b=_sum_up(of_b, of_a, weights, found.second, winners.count(b)),
            leader=leader,
            difference=found.gap.value,
            difference_low=found.gap.low,
            difference_high=found.gap.high,
            ties=winners.count(None),
            cases=cases,
            points=self._compare_points(a, b, found.weights),
        )

    def _compare_case(self, a: str, b: str, places: tuple[int, ...]) -> ComparedCase:
        of_a, of_b = self._case_result(a, places), self._case_result(b, places)
        winner = None if of_a.score == of_b.score else a if of_a.score > of_b.score else b
        return ComparedCase(*self._results.boards[places[0]][:2], winner, of_a, of_b)

    def _make_case_result(self, model_id: str, places: tuple[int, ...]) -> CaseResult:
        boards = tuple(self._board_result(model_id, place) for place in places)
        return CaseResult(self._results.mean((model_id, None), places), boards)

    def _board_result(self, model_id: str, place: int) -> BoardResult:
        board = self._results.boards[place]
        cell = next(c for c in board.cells if c.model_id == model_id and c.harness is None)
        return BoardResult(
            model_id,
            *board[:3],
            score=self._results.mean((model_id, None), [place]),
            run_count=cell.completed,
            failure_count=cell.failures,
            median_cost=cell.median_cost,
            median_run_time_seconds=cell.median_run_time_seconds,
        )

    def _compare_points(self, a: str, b: str, places: Iterable[int]) -> tuple[ComparedPoint, ...]:
        """Return the points whose pass rates differ most. Of equal gaps, more runs come first."""
        gaps = []
        for place in places:
            _, rates = self._scored_points(place)
            if a in rates and b in rates:
                runs = min(rates[a][0].run_count, rates[b][0].run_count)
                gaps += [
                    (-abs(one.pass_rate - other.pass_rate), -runs, place, number)
                    for number, (one, other) in enumerate(zip(rates[a], rates[b], strict=True))
                    if one.pass_rate != other.pass_rate
                ]
        points = []
        for _, _, place, number in heapq.nsmallest(MOST_POINTS, gaps):
            rows, rates = self._scored_points(place)
            named = (*self._results.boards[place][:3], rows[number].id, rows[number].title)
            points.append(ComparedPoint(*named, rates[a][number], rates[b][number]))
        return tuple(points)

    def _make_scored_points(
        self, place: int
    ) -> tuple[list[ItemPassRates], dict[str, tuple[ModelPassRate, ...]]]:
        """Return the board's points that no erratum excludes, and each model's rates on them."""
        verdicts = self._verdicts.get(self._results.boards[place][:3])
        if verdicts is None:
            return [], {}
        every_row = zip(pass_rates(*verdicts), verdicts.rubric.points, strict=True)
        rows = [row for row, point in every_row if point.scored]
        columns = zip(*(row.models for row in rows), strict=True)
        return rows, {rates[0].model_id: rates for rates in columns}


def _in_words(leader: str | None, case_count: int) -> str:
    cases = "the one case" if case_count == 1 else f"the {case_count} cases"
    verdict = "It is too close to call" if leader is None else f"{leader} is ahead"
    return f"{verdict} on {cases} that both ran."


def _sum_up(
    own: list[BoardResult],
    others: list[BoardResult],
    weights: list[float],
    score: Interval,
    wins: int,
) -> ComparedModel:
    rows = list(zip(weights, own, others, strict=True))
    return ComparedModel(
        own[0].model_id,
        *score,
        wins=wins,
        run_count=sum([board.run_count for board in own]),
        failure_count=sum([board.failure_count for board in own]),
        cost=_mean([(w, one.median_cost, other.median_cost) for w, one, other in rows]),
        run_time_seconds=_mean(
            [(w, one.median_run_time_seconds, o.median_run_time_seconds) for w, one, o in rows]
        ),
    )


def _mean(rows: list[tuple[float, float | None, float | None]]) -> float | None:
    """Return the weighted mean of a model's figures, where the other model has one too."""
    known = [(weight, own) for weight, own, other in rows if own is not None and other is not None]
    if not known:
        return None
    whole = sum([weight for weight, _ in known])
    # The sum may round up past the largest figure, and even past the largest float.
    return min(sum([weight / whole * own for weight, own in known]), max([own for _, own in known]))
