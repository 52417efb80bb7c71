"""Leaderboards: each model's statistics over its published runs of a variant, and its rank."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, TypeVar

from models.common.enums import BoardMeasure, CaseType, Rating, RunState
from models.rules.checklists import Rubric
from models.rules.scoring import as_float, mean, tier
from models.rules.statistics.cells import HIGHEST_TIER, LOWEST_TIER, Cell

K = TypeVar("K")


class Result(NamedTuple):
    """The columns of a published run that a board reads. `fuel` counts only if it is `correct`."""

    state: RunState
    harness: str
    exact_score: Fraction | None
    rating: Rating | None
    correct: bool | None
    fuel: int | None
    cost: float | None
    run_time_seconds: float | None


@dataclass
class EntryStatistics:
    """One model's figures on one board. Each is stored as a column of `board_entry`.

    Every figure but the failure counts is over completed runs. Greater `merit` ranks first.
    """

    merit: float | None
    score: float | None
    tier: float | None
    fuel: int | None
    median_cost: float | None
    median_run_time_seconds: float | None
    completed: int
    failures: int
    catastrophic: int
    timed_out: int
    harness_error: int
    hung: int
    limit_exceeded: int


def board_measure(test_type: CaseType, rubric: Rubric) -> BoardMeasure:
    if test_type is CaseType.PERFORMANCE:
        return BoardMeasure.FUEL
    return BoardMeasure.SCORE if rubric.total_weight else BoardMeasure.TIER


def entry_statistics(measure: BoardMeasure, results: Sequence[Result]) -> EntryStatistics:
    states = Counter(result.state for result in results)
    completed = [result for result in results if result.state is RunState.COMPLETED]
    score = as_float(mean(result.exact_score for result in completed))
    mean_tier = as_float(mean(tier(result.rating) for result in completed if result.rating))
    fuel = min((r.fuel for r in completed if r.correct and r.fuel is not None), default=None)
    merits = {
        BoardMeasure.SCORE: score,
        BoardMeasure.TIER: mean_tier,
        BoardMeasure.FUEL: None if fuel is None else -float(fuel),
    }
    return EntryStatistics(
        merit=merits[measure],
        score=score,
        tier=mean_tier,
        fuel=fuel,
        median_cost=_median(result.cost for result in completed),
        median_run_time_seconds=_median(result.run_time_seconds for result in completed),
        completed=len(completed),
        failures=len(results) - len(completed),
        catastrophic=states[RunState.CATASTROPHIC],
        timed_out=states[RunState.TIMED_OUT],
        harness_error=states[RunState.HARNESS_ERROR],
        hung=states[RunState.HUNG],
        limit_exceeded=states[RunState.LIMIT_EXCEEDED],
    )


def ranks(merits: Mapping[K, float | None]) -> dict[K, int | None]:
    """Rank models: equal merits share a rank (1, 1, 3), and no merit has none."""
    first_place: dict[float | None, int] = {}
    known = sorted((merit for merit in merits.values() if merit is not None), reverse=True)
    for place, merit in enumerate(known, start=1):
        first_place.setdefault(merit, place)
    return {model: first_place.get(merit) for model, merit in merits.items()}


def model_cells(measure: BoardMeasure, model_id: str, results: Sequence[Result]) -> list[Cell]:
    """Return the cell of all these runs of a model, and one for each harness among them."""
    by_harness = defaultdict(list)
    for result in results:
        by_harness[result.harness].append(result)
    split = [_cell(measure, model_id, harness, runs) for harness, runs in by_harness.items()]
    if len(split) == 1:
        return [replace(split[0], harness=None), *split]
    return [_cell(measure, model_id, None, results), *split]


def _cell(
    measure: BoardMeasure, model_id: str, harness: str | None, results: Sequence[Result]
) -> Cell:
    figures = entry_statistics(measure, results)
    shares = [share for result in results if (share := _share(measure, result)) is not None]
    centre = mean(shares)
    costs = [Fraction(result.cost) for result in results if result.cost is not None]
    return Cell(
        model_id=model_id,
        harness=harness,
        completed=figures.completed,
        failures=figures.failures,
        mean=as_float(centre),
        squares=float(sum(share * share for share in shares) - len(shares) * (centre or 0) ** 2),
        priced=len(costs),
        mean_cost=as_float(mean(costs)),
        fuel=figures.fuel,
        median_cost=figures.median_cost,
        median_run_time_seconds=figures.median_run_time_seconds,
    )


def _share(measure: BoardMeasure, result: Result) -> Fraction | None:
    """Return a completed run's score, or on a tier board its tier, as a share of 0 to 1."""
    if result.state is not RunState.COMPLETED:
        return None
    if measure is BoardMeasure.TIER and result.rating:
        return Fraction(tier(result.rating) - LOWEST_TIER, HIGHEST_TIER - LOWEST_TIER)
    return result.exact_score


def _median(values: Iterable[float | None]) -> float | None:
    # In fractions, since the sum of two large floats may be infinite.
    known = sorted(value for value in values if value is not None)
    middle = known[(len(known) - 1) // 2 : len(known) // 2 + 1]
    return as_float(mean(map(Fraction, middle)))
