"""Cells: what one model did on one board. Intervals, standings and comparisons read only these."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from models.common.enums import BoardMeasure
from models.rules.statistics.intervals import DIGITS, Sample

LOWEST_TIER, HIGHEST_TIER = 1, 5

Entrant = tuple[str, str | None]
"""Whom a row is about: a model, and its harness if rows are split by harness."""


class Switches(NamedTuple):
    """The two ways in which a reader can change a leaderboard or the standings."""

    failures_as_zero: bool = False
    by_harness: bool = False


DEFAULT_SWITCHES = Switches()
ALL_SWITCHES = tuple(Switches(zero, split) for split in (False, True) for zero in (False, True))


@dataclass(frozen=True)
class Cell:
    """A model's published runs on one board: those of one `harness`, or with null all of them.

    `mean` is that of the completed runs' scores. On a tier board it is that of their tiers, scaled
    from 0 (broken) to 1 (flawless). `squares` is the sum of their squared distances from it.
    `meanCost` is over the `priced` runs, failures included, whose cost is known. The other figures
    are as on a leaderboard.
    """

    model_id: str
    harness: str | None
    completed: int
    failures: int
    mean: float | None
    squares: float
    priced: int
    mean_cost: float | None
    fuel: int | None
    median_cost: float | None
    median_run_time_seconds: float | None

    def sample(self, switches: Switches) -> Sample | None:
        """Return the runs that count, or None if none does."""
        zeros = self.failures if switches.failures_as_zero else 0
        if self.mean is None:
            return Sample(zeros, 0.0, 0.0) if zeros else None
        if not zeros:
            return Sample(self.completed, self.mean, self.squares)
        runs = self.completed + zeros
        mean = self.mean * self.completed / runs
        return Sample(runs, mean, self.squares + zeros * self.mean * mean)


class BoardCells(NamedTuple):
    """The cells of the board of one variant."""

    slug: str
    version: str
    variant: str
    measure: BoardMeasure
    cells: tuple[Cell, ...]


def shown_cells(cells: Iterable[Cell], switches: Switches) -> list[Cell]:
    """Keep the cells of single harnesses or those of whole models, as the switches say."""
    return [cell for cell in cells if (cell.harness is not None) == switches.by_harness]


def in_cell_order(cells: Iterable[Cell]) -> tuple[Cell, ...]:
    return tuple(sorted(cells, key=lambda c: (c.model_id, c.harness is not None, c.harness)))


def on_scale(measure: BoardMeasure, share: float) -> float:
    """Express a share of 0 to 1 as a score or a tier."""
    is_tier = measure is BoardMeasure.TIER
    return round(LOWEST_TIER + (HIGHEST_TIER - LOWEST_TIER) * share if is_tier else share, DIGITS)
