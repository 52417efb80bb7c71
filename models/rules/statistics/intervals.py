"""95% intervals for means of values from 0 to 1. docs/standings.md explains the method.

A snapshot must verify on any machine. So this module and those built on it use only arithmetic,
`math.sqrt` and `math.fsum`, which give the same bits everywhere and in any order of the terms.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Snapshots name this. Give it a new name with any change that moves an interval.
INTERVAL_METHOD = "pooled-wilson-1"

# Figures are rounded to these many decimals, so that those which tie on paper are equal.
DIGITS = 12

_Z_SQUARED = 3.8415
# How much room of its own a model needs before its own spread counts as much as everybody's.
_BORROWED_ROOM = 1.0
# The margin of a difference is widened by this much, to keep false alarms rare with few runs.
_MARGIN_FACTOR = 1.05


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Sample(NamedTuple):
    """Some runs' values. `squares` is the sum of their squared distances from their mean."""

    runs: int
    mean: float
    squares: float

    @property
    def room(self) -> float:
        """What `squares` would be on average if each of these runs scored either 0 or 1."""
        runs, mean, squares = self
        return (runs - 1) * mean * (1 - mean) + squares / runs


class Scatter(NamedTuple):
    """How far values lay from their means, and how far they had room to."""

    squares: float
    room: float


# The imagined runs that every estimate of a spread starts from. They stand in for Student's t.
_SPREAD_PRIOR = Scatter(0.09, 0.06)


def pooled_spread(scatters: Iterable[Scatter]) -> float:
    """Return how much values vary: 0 if not at all, and 1 if each is either 0 or 1.

    The less evidence there is, the more it errs on the high side.
    """
    squares, rooms = zip(_SPREAD_PRIOR, *scatters, strict=True)
    return math.fsum(squares) / math.fsum(rooms)


def own_spread(own: Scatter, pooled: float) -> float:
    """Return the spread of one model, which is everybody's unless its own runs vary more."""
    return max(pooled, (own.squares + _BORROWED_ROOM * pooled) / (own.room + _BORROWED_ROOM))


def interval(mean: float, relative_variance: float, runs_seen: int) -> Interval:
    """Return the Wilson interval of a mean whose variance is `relative_variance * p * (1 - p)`.

    That variance was judged from `runs_seen` runs, which may have missed a rare kind of run. So the
    interval also reaches as far as a share of about `3 / runs_seen` at 0 or 1 would move the mean.
    """
    reach = _Z_SQUARED * relative_variance
    centre = (mean + reach / 2) / (1 + reach)
    margin = math.sqrt(reach * max(0.0, mean * (1 - mean)) + reach * reach / 4) / (1 + reach)
    unseen = 3 / (runs_seen + 9)
    low, high = mean * (1 - unseen), mean + (1 - mean) * unseen
    return Interval(mean, max(0.0, min(low, centre - margin)), min(1.0, max(high, centre + margin)))


def board_intervals(samples: Sequence[Sample]) -> list[Interval | None]:
    """Return an interval for each row of a board, or none if no row has two runs."""
    if all(each.runs == 1 for each in samples):
        return [None] * len(samples)
    scatters = [Scatter(each.squares, each.room) for each in samples]
    pooled, runs_seen = pooled_spread(scatters), sum([each.runs for each in samples])
    return [
        interval(sample.mean, own_spread(scatter, pooled) / sample.runs, runs_seen)
        for sample, scatter in zip(samples, scatters, strict=True)
    ]


def subtract(first: Interval, second: Interval) -> Interval:
    """Return the interval of the first less the second, by Newcombe's method."""
    gap = first.value - second.value
    down = _combined(first.value - first.low, second.high - second.value)
    up = _combined(first.high - first.value, second.value - second.low)
    return Interval._make([round(each, DIGITS) for each in (gap, gap - down, gap + up)])


def is_clearly_above(first: Interval, second: Interval) -> bool:
    """Say whether the whole interval of the first less the second lies above zero."""
    down, up = first.value - first.low, second.high - second.value
    return first.value - second.value > _combined(down, up)


def _combined(one: float, other: float) -> float:
    return _MARGIN_FACTOR * math.sqrt(one * one + other * other)
