"""Leaderboards: each model's statistics over its published runs of a variant, and its rank."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from models.common.enums import BoardMeasure, CaseType, Rating, RunState
from models.rules.checklists import Rubric
from models.rules.scoring import as_float, mean, tier

_Z = statistics.NormalDist().inv_cdf(0.975)


class Result(NamedTuple):
    """The columns of a published run that a board reads. `fuel` counts only if it is `correct`."""

    state: RunState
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
    score_low: float | None
    score_high: float | None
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
    scores = [result.exact_score for result in completed if result.exact_score is not None]
    score = as_float(mean(scores))
    low, high = score_interval([float(each) for each in scores]) or (None, None)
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
        score_low=low,
        score_high=high,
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


def ranks(merits: Mapping[str, float | None]) -> dict[str, int | None]:
    """Rank models: equal merits share a rank (1, 1, 3), and no merit has none."""
    first_place: dict[float | None, int] = {}
    known = sorted((merit for merit in merits.values() if merit is not None), reverse=True)
    for place, merit in enumerate(known, start=1):
        first_place.setdefault(merit, place)
    return {model: first_place.get(merit) for model, merit in merits.items()}


def score_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    """A 95% interval for the mean of scores between 0 and 1. One score gives none.

    This is the Agresti-Coull interval, carried over from counts to scores: the normal interval,
    with the sample variance, after adding z²/2 imagined runs at 0 and as many at 1. Equal scores
    keep a width that way.
    """
    if len(scores) < 2:
        return None
    imagined = _Z**2 / 2
    count = len(scores) + 2 * imagined
    centre = (math.fsum(scores) + imagined) / count
    squares = math.fsum(score**2 for score in scores) + imagined
    margin = _Z * math.sqrt((squares / count - centre**2) / (count - 1))
    return max(0.0, centre - margin), min(1.0, centre + margin)


def _median(values: Iterable[float | None]) -> float | None:
    # In fractions, since the sum of two large floats may be infinite.
    known = sorted(value for value in values if value is not None)
    middle = known[(len(known) - 1) // 2 : len(known) // 2 + 1]
    return as_float(mean(map(Fraction, middle)))
