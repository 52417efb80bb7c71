"""Fits a strength to each entrant and an ease to each board, and from them estimates mean scores.

The odds of the score that an entrant is expected to get on a board are its strength times the
board's ease. docs/standings.md explains the method.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from models.rules.statistics.intervals import (
    Interval,
    Sample,
    Scatter,
    interval,
    own_spread,
    pooled_spread,
)

# Each entrant and each board gets an imagined average result, which weighs as much as these many
# runs. It keeps a perfect record from meaning an infinite strength.
_ENTRANT_PRIOR, _BOARD_PRIOR = 1.2, 0.1
_MOST_ROUNDS, _SETTLED = 40, 0.005
_LEAST_SLOPE = 0.005
# With less room than this in repeated runs, the fit's misses help to show how much runs vary.
_LITTLE_ROOM = 0.5
# The share of those misses that is then put down to luck.
_LUCK_SHARE = 0.92
# The imagined evidence on how far true means lie from the fit.
_MISMATCH_PRIOR = Scatter(0.04, 0.2)
# How much the entrants of two islands are taken to differ, as a variance of log odds.
_ISLAND_VARIANCE = 0.5

Samples = Mapping[int, Sample]
"""One entrant's runs by the number of the board, or one board's by the number of the entrant."""


class _Known(NamedTuple):
    """One entrant's boards or one board's entrants, each with its weight, and the points won."""

    links: list[tuple[int, float]]
    points: float


class Fit:
    """`results` has an item for each entrant. Every entrant and every board has some runs."""

    def __init__(self, results: Sequence[Samples], boards: int) -> None:
        self._results, self._boards = results, boards
        self._runs = sum([sample.runs for own in results for sample in own.values()])
        self._expected = _expected_scores(results, boards)
        # How fast an expected score moves with its log odds. A score's variance is taken to be in
        # proportion to that.
        self._slopes = [[p * (1 - p) + _LEAST_SLOPE for p in row] for row in self._expected]
        self._islands = _find_islands(results, boards)
        self._spreads, self._mismatch = self._find_spreads()

    def estimate(self, entrant: int, weights: Mapping[int, float]) -> Interval:
        """Estimate an entrant's mean over some boards, whose weights add up to 1.

        With runs on all of them it is their plain mean. A gap is filled with the expected score,
        and the more gaps there are, the more the other boards lean on their expected scores too.
        """
        own, expected, slopes = (
            self._results[entrant],
            self._expected[entrant],
            self._slopes[entrant],
        )
        gaps = math.fsum([weight for board, weight in weights.items() if board not in own])
        shares = {b: weight * (1 - gaps) for b, weight in weights.items() if b in own}
        points = [share * own[board].mean for board, share in shares.items()]
        if gaps:
            guesses = {board: weight - shares.get(board, 0.0) for board, weight in weights.items()}
            points += [guess * expected[board] for board, guess in guesses.items()]
            # Guesses cannot make a mean surer than its runs would on a single board.
            runs = sum([sample.runs for sample in own.values()])
            least = self._spreads[entrant] * min(slopes) / runs
            variance = max(least, self._variance_with_guesses(entrant, shares, guesses))
        else:
            luck = [share * share * slopes[b] / own[b].runs for b, share in shares.items()]
            variance = self._spreads[entrant] * math.fsum(luck)
        centre = math.fsum([weight * expected[board] for board, weight in weights.items()])
        relative = variance / (centre * (1 - centre) + _LEAST_SLOPE)
        return interval(min(math.fsum(points), 1.0), relative, self._runs)

    def _variance_with_guesses(
        self, entrant: int, shares: Mapping[int, float], guesses: Mapping[int, float]
    ) -> float:
        """Return the variance of a sum of `shares` of means and `guesses` of expected scores."""
        own, slopes, prior = self._results[entrant], self._slopes[entrant], _ENTRANT_PRIOR / 4
        information = math.fsum([prior, *[_weight(t.runs) * slopes[b] for b, t in own.items()]])
        # How far the guesses move, through the strength, with each point that the entrant wins.
        leverage = math.fsum([guess * slopes[b] for b, guess in guesses.items()]) / information
        terms = [leverage * prior * leverage * prior]
        spread, mismatch, eases = self._spreads[entrant], self._mismatch, self._ease_variances
        for board in own.keys() | guesses.keys():
            slope, reliance = slopes[board], guesses.get(board, 0.0)
            if board in own:
                runs = own[board].runs
                indirect = leverage * _weight(runs)
                reliance -= indirect
                effect = shares.get(board, 0.0) + indirect
                terms.append(effect * effect * slope * spread / runs)
            terms.append(reliance * reliance * slope * (mismatch + slope * eases[board]))
        # Nothing shows how strong the entrants of another island are, so all its boards may be
        # easier or harder than they seem, together.
        home = self._islands[next(iter(own))]
        abroad = math.fsum([g * slopes[b] for b, g in guesses.items() if self._islands[b] != home])
        return math.fsum([*terms, _ISLAND_VARIANCE * abroad * abroad])

    def _find_spreads(self) -> tuple[list[float], float]:
        """Return each entrant's spread between runs, and how far true means lie from the fit."""
        scatters, misses, slopes, luck_rooms, repeats = [], [], [], [], 0
        for own, expected, own_slopes in zip(
            self._results, self._expected, self._slopes, strict=True
        ):
            squares, rooms = [], []
            for board, (runs, mean, own_squares) in own.items():
                miss, slope = mean - expected[board], own_slopes[board]
                squares.append(own_squares)
                rooms.append((runs - 1) * slope)
                misses.append(miss * miss)
                slopes.append(slope)
                luck_rooms.append(slope / runs)
                repeats += runs - 1
            scatters.append(Scatter(math.fsum(squares), math.fsum(rooms)))
        # The fit can match one cell for each of its factors, so only the others can show a miss.
        spare = len(misses) - (len(self._results) + self._boards - len(set(self._islands)))
        missed = math.fsum(misses) if spare else 0.0
        luck_room, room = (spare / len(misses) * math.fsum(each) for each in (luck_rooms, slopes))
        need = _LITTLE_ROOM / (_LITTLE_ROOM + math.fsum([each.room for each in scatters]))
        trust = need * need
        # This is close to the square of Student's t over the normal quantile.
        caution = 1 + 2.5 / (repeats + trust * spare + 2)
        scatters = [Scatter(caution * squares, room) for squares, room in scatters]
        by_misses = Scatter(caution * trust * _LUCK_SHARE * missed, trust * luck_room)
        pooled = pooled_spread([*scatters, by_misses])
        beyond_luck = max(0.0, missed - pooled * luck_room)
        mismatch = (beyond_luck + _MISMATCH_PRIOR.squares) / (room + _MISMATCH_PRIOR.room)
        return [own_spread(each, pooled) for each in scatters], mismatch

    @cached_property
    def _ease_variances(self) -> list[float]:
        """The variance of the logarithm of each board's ease."""
        prior = _BOARD_PRIOR / 4
        information = [[prior] for _ in range(self._boards)]
        noise = [[prior * prior] for _ in range(self._boards)]
        for own, slopes, spread in zip(self._results, self._slopes, self._spreads, strict=True):
            for board, (runs, _, _) in own.items():
                weight = _weight(runs)
                information[board].append(weight * slopes[board])
                noise[board].append(
                    weight * weight * slopes[board] * (self._mismatch + spread / runs)
                )
        totals = map(math.fsum, information)
        return [math.fsum(each) / total / total for each, total in zip(noise, totals, strict=True)]


def _weight(runs: int) -> float:
    """One run weighs 1 in the fit, and endless runs only 6, since a board may just suit a model."""
    return 6 * runs / (runs + 5)


def _expected_scores(results: Sequence[Samples], boards: int) -> list[list[float]]:
    means = [sample.mean for own in results for sample in own.values()]
    average = math.fsum(means) / len(means)
    if not 0 < average < 1:
        return [[average] * boards for _ in results]
    columns: list[dict[int, Sample]] = [{} for _ in range(boards)]
    for entrant, own in enumerate(results):
        for board, sample in own.items():
            columns[board][entrant] = sample
    of_entrants, of_boards = list(map(_known, results)), list(map(_known, columns))
    usual = average / (1 - average)
    strengths, eases = [1.0] * len(results), [usual] * boards
    for _ in range(_MOST_ROUNDS):
        moved = _improve(eases, of_boards, strengths, usual, _BOARD_PRIOR)
        if max(moved, _improve(strengths, of_entrants, eases, 1.0, _ENTRANT_PRIOR)) < _SETTLED:
            break
    return [[1 - 1 / (1 + strength * ease) for ease in eases] for strength in strengths]


def _known(samples: Samples) -> _Known:
    links = [(other, _weight(sample.runs)) for other, sample in samples.items()]
    return _Known(links, math.fsum([weight * samples[other].mean for other, weight in links]))


def _improve(
    factors: list[float], known: Sequence[_Known], others: list[float], usual: float, prior: float
) -> float:
    """Move each factor a Newton step towards expecting the points won. Return the longest step."""
    longest = 0.0
    for place, (links, points) in enumerate(known):
        factor = factors[place]
        imagined = factor / (factor + usual)
        expected, slopes = [prior * imagined], [prior * imagined * (1 - imagined)]
        for other, weight in links:
            lost = 1 / (1 + factor * others[other])
            won = weight - weight * lost
            expected.append(won)
            slopes.append(won * lost)
        step = max(-1.0, min(1.0, (points + prior / 2 - math.fsum(expected)) / math.fsum(slopes)))
        # This is close to exp(step), whose last digit would depend on the platform.
        factors[place] = factor * (2 + step) / (2 - step)
        longest = max(longest, abs(step))
    return longest


def _find_islands(results: Sequence[Samples], boards: int) -> list[int]:
    """Give boards the same number if a chain of entrants that ran on both links them."""
    islands = list(range(boards))
    for own in results:
        joined = {islands[board] for board in own}
        if len(joined) > 1:
            first = min(joined)
            islands = [first if island in joined else island for island in islands]
    return islands
