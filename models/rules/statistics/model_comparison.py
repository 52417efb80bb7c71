"""Model A against model B, over the cases that both ran. docs/comparing.md explains it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from operator import sub
from typing import NamedTuple

from models.common.enums import BoardMeasure
from models.rules.checklists import Rubric
from models.rules.statistics.agreement import ModelPassRate, PointTally, pass_rates
from models.rules.statistics.cells import BoardCells, Switches
from models.rules.statistics.differences import difference
from models.rules.statistics.intervals import Interval
from models.rules.statistics.standings import Results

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


# It is made once for all the pairs that share it, and so is hashed by identity, which is quick.
@dataclass(frozen=True, eq=False)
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

    `boards` are those of every version. Their `verdicts` need only have the compared models.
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
        self._rate_table = cache(self._make_rate_table)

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
        tables = [t for t in map(self._rate_table, places) if a in t.rates and b in t.rates]
        gaps = [list(map(abs, map(sub, table.rates[a], table.rates[b]))) for table in tables]
        least = min(sorted(chain.from_iterable(gaps))[-MOST_POINTS:], default=0)
        widest = sorted(
            (-gap, -min(tables[place].runs[a], tables[place].runs[b]), place, number)
            for place, on_board in enumerate(gaps)
            for number, gap in enumerate(on_board)
            if gap >= least and gap
        )
        return tuple(tables[place].compare(n, a, b) for _, _, place, n in widest[:MOST_POINTS])

    def _make_rate_table(self, place: int) -> "_RateTable":
        name = self._results.boards[place][:3]
        return _RateTable(name, self._verdicts[name])


class _RateTable:
    """Each model's pass rates on those points of a board that no erratum excludes."""

    def __init__(self, board: BoardName, verdicts: BoardVerdicts) -> None:
        every_row = zip(pass_rates(*verdicts), verdicts.rubric.points, strict=True)
        self._board, self._rows = board, [row for row, point in every_row if point.scored]
        columns = zip(*(row.models for row in self._rows), strict=True)
        self._columns = {column[0].model_id: column for column in columns}
        self.runs = {name: column[0].run_count for name, column in self._columns.items()}
        self.rates = {name: [e.pass_rate for e in column] for name, column in self._columns.items()}

    def compare(self, number: int, a: str, b: str) -> ComparedPoint:
        row, of_a, of_b = self._rows[number], self._columns[a][number], self._columns[b][number]
        return ComparedPoint(*self._board, row.id, row.title, of_a, of_b)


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
