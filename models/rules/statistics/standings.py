"""Standings: one ranking of models over many cases. docs/standings.md explains the method."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from models.common.enums import BoardMeasure
from models.rules.cases import version_order
from models.rules.statistics.boards import ranks
from models.rules.statistics.cells import (
    DEFAULT_SWITCHES,
    BoardCells,
    Cell,
    Entrant,
    Switches,
    on_scale,
    shown_cells,
)
from models.rules.statistics.difficulty import Fit
from models.rules.statistics.intervals import Interval, Sample, is_clearly_above

# Snapshots name this. Give it a new name with any change that moves a figure of the standings.
STANDINGS_METHOD = "strength-and-ease-1"
STANDINGS_MEASURES = (BoardMeasure.SCORE, BoardMeasure.TIER)

_ENOUGH_CASES = 5


@dataclass(frozen=True)
class StandingsBoard:
    """A board that the standings count, and its share of the score."""

    slug: str
    version: str
    variant: str
    weight: float


@dataclass(frozen=True)
class StandingsEntry:
    """One row. `score` is from 0 to 1, or in standings by tier from 1 to 5.

    `bestRank` and `worstRank` are the ranks that the intervals allow. A `provisional` row has too
    few cases for any rank. `completionRate` and `meanCost` are over all its published runs there.
    """

    rank: int | None
    best_rank: int | None
    worst_rank: int | None
    model_id: str
    harness: str | None
    score: float | None
    score_low: float | None
    score_high: float | None
    provisional: bool
    cases_covered: int
    run_count: int
    failure_count: int
    completion_rate: float
    mean_cost: float | None


@dataclass(frozen=True)
class Standings:
    """A row needs runs of `casesNeeded` of the `caseCount` cases to have a rank."""

    measure: BoardMeasure
    failures_as_zero: bool
    by_harness: bool
    case_count: int
    cases_needed: int
    boards: tuple[StandingsBoard, ...]
    entries: tuple[StandingsEntry, ...]


def newest_versions(with_runs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of these slugs and versions, keep each case's newest."""
    oldest_first = sorted(with_runs, key=lambda case: (version_order(case[1]), case[1]))
    return set(dict(oldest_first).items())


class Results:
    """The results of every entrant on those of the boards that rank by one measure.

    `boards` holds the boards with a run that counts. `samples` has each entrant's runs that count,
    by the board's place in that list, and `cells` all its published runs.
    """

    def __init__(
        self,
        boards: Iterable[BoardCells],
        measure: BoardMeasure = BoardMeasure.SCORE,
        switches: Switches = DEFAULT_SWITCHES,
    ) -> None:
        self.measure, self.switches = measure, switches
        self.boards: list[BoardCells] = []
        self.samples: dict[Entrant, dict[int, Sample]] = {}
        self.cells: defaultdict[Entrant, list[Cell]] = defaultdict(list)
        for board in sorted(boards, key=lambda board: (board.slug, board.version, board.variant)):
            if board.measure is measure:
                self._add(board)
        self._numbers = {entrant: number for number, entrant in enumerate(self.samples)}

    def weights(self, places: Collection[int]) -> dict[int, float]:
        """Weigh these boards so that cases count equally, as do the variants of one case."""
        variants = Counter(self.boards[place].slug for place in places)
        return {place: 1 / (len(variants) * variants[self.boards[place].slug]) for place in places}

    def estimate(self, entrant: Entrant, weights: Mapping[int, float]) -> Interval:
        """Estimate the weighted mean, as a score or a tier, of an entrant that has `samples`."""
        shares = self._fit.estimate(self._numbers[entrant], weights)
        return Interval._make([on_scale(self.measure, share) for share in shares])

    def mean(self, entrant: Entrant, places: Sequence[int]) -> float:
        """Return the plain mean, as a score or a tier, of some boards on which it has runs."""
        means = [self.samples[entrant][place].mean for place in places]
        return on_scale(self.measure, math.fsum(means) / len(means))

    def count_cases(self, places: Iterable[int]) -> int:
        return len({self.boards[place].slug for place in places})

    @cached_property
    def _fit(self) -> Fit:
        return Fit(list(self.samples.values()), len(self.boards))

    def _add(self, board: BoardCells) -> None:
        place, counts = len(self.boards), False
        for cell in shown_cells(board.cells, self.switches):
            entrant = cell.model_id, cell.harness
            self.cells[entrant].append(cell)
            if sample := cell.sample(self.switches):
                self.samples.setdefault(entrant, {})[place] = sample
                counts = True
        if counts:
            self.boards.append(board)


def cases_needed(case_count: int) -> int:
    """A rank needs half of the cases or five, whichever is less, and two where there are two."""
    return min(case_count, max(2, min(_ENOUGH_CASES, (case_count + 1) // 2)))


def standings(
    boards: Iterable[BoardCells],
    measure: BoardMeasure = BoardMeasure.SCORE,
    switches: Switches = DEFAULT_SWITCHES,
) -> Standings:
    """Rank models over the boards that rank by `measure`. Pass one version of each case."""
    results = Results(boards, measure, switches)
    weights = results.weights(range(len(results.boards)))
    case_count = results.count_cases(weights)
    needed = cases_needed(case_count)
    scores = {entrant: results.estimate(entrant, weights) for entrant in results.samples}
    covered = {entrant: results.count_cases(own) for entrant, own in results.samples.items()}
    ranked = {entrant: score for entrant, score in scores.items() if covered[entrant] >= needed}
    places = _places(ranked)
    entries = [
        _entry(entrant, cells, scores.get(entrant), places.get(entrant), covered.get(entrant, 0))
        for entrant, cells in results.cells.items()
    ]
    entries.sort(
        key=lambda e: (e.provisional, e.score is None, -(e.score or 0), e.model_id, e.harness)
    )
    counted = tuple(
        StandingsBoard(board.slug, board.version, board.variant, weights[place])
        for place, board in enumerate(results.boards)
    )
    return Standings(measure, *switches, case_count, needed, counted, tuple(entries))


def standings_by_measure(
    boards: Sequence[BoardCells], switches: Switches = DEFAULT_SWITCHES
) -> tuple[Standings, ...]:
    """Return the standings by score and those by tier, as far as there are such boards."""
    measures = [each for each in STANDINGS_MEASURES if any(b.measure is each for b in boards)]
    return tuple(standings(boards, measure, switches) for measure in measures)


_Places = tuple[int | None, int | None, int | None]


def _places(scores: Mapping[Entrant, Interval]) -> dict[Entrant, _Places]:
    """Return each entrant's rank, and its best and worst: only a clear gap rules a rank out."""
    order = sorted(scores.items(), key=lambda each: -each[1].value)
    above, below = [0] * len(order), [0] * len(order)
    for upper, (_, better) in enumerate(order):
        for lower in range(upper + 1, len(order)):
            if is_clearly_above(better, order[lower][1]):
                below[upper] += 1
                above[lower] += 1
    rank = ranks({entrant: score.value for entrant, score in order})
    return {
        entrant: (rank[entrant], 1 + above[place], len(order) - below[place])
        for place, (entrant, _) in enumerate(order)
    }


def _entry(
    entrant: Entrant,
    cells: Sequence[Cell],
    score: Interval | None,
    places: _Places | None,
    cases_covered: int,
) -> StandingsEntry:
    completed = sum([cell.completed for cell in cells])
    failures = sum([cell.failures for cell in cells])
    rank, best_rank, worst_rank = places or (None, None, None)
    value, low, high = score or (None, None, None)
    return StandingsEntry(
        rank=rank,
        best_rank=best_rank,
        worst_rank=worst_rank,
        model_id=entrant[0],
        harness=entrant[1],
        score=value,
        score_low=low,
        score_high=high,
        provisional=places is None,
        cases_covered=cases_covered,
        run_count=completed,
        failure_count=failures,
        completion_rate=completed / (completed + failures),
        mean_cost=_mean_cost(cells),
    )


def _mean_cost(cells: Iterable[Cell]) -> float | None:
    known = [(cell.priced, cell.mean_cost) for cell in cells if cell.mean_cost is not None]
    if not known:
        return None
    runs = sum([priced for priced, _ in known])
    # In halves, since the sum may otherwise round up past the largest float.
    half = math.fsum([priced / runs / 2 * cost for priced, cost in known])
    return min(2 * half, max([cost for _, cost in known]))
