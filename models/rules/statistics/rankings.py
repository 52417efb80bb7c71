"""One board's ranking under the switches, with its intervals, computed from its cells."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.common.enums import BoardMeasure
from models.rules.statistics.boards import ranks
from models.rules.statistics.cells import DEFAULT_SWITCHES, Cell, Switches, on_scale, shown_cells
from models.rules.statistics.intervals import board_intervals

INTERVAL_ENDS = ("score_low", "score_high", "tier_low", "tier_high")


@dataclass(frozen=True)
class RankingEntry:
    """One row of a board. Of score, tier and fuel it has only the one that the board ranks by."""

    rank: int | None
    model_id: str
    harness: str | None
    run_count: int
    failure_count: int
    median_cost: float | None
    median_run_time_seconds: float | None
    fuel: int | None
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    tier: float | None = None
    tier_low: float | None = None
    tier_high: float | None = None


def ranking(
    measure: BoardMeasure, cells: Iterable[Cell], switches: Switches = DEFAULT_SWITCHES
) -> list[RankingEntry]:
    """Rank a board's rows, best first. Failures cannot count on a board that ranks by fuel."""
    shown = shown_cells(cells, switches)
    merits: dict[Cell, float | None]
    if measure is BoardMeasure.FUEL:
        figures, merits = {}, {cell: None if cell.fuel is None else -cell.fuel for cell in shown}
    else:
        figures = _figures(measure, shown, switches)
        merits = {cell: each[measure.value] for cell, each in figures.items()}
    rank = ranks(merits)
    entries = [
        RankingEntry(
            rank.get(cell),
            cell.model_id,
            cell.harness,
            cell.completed,
            cell.failures,
            cell.median_cost,
            cell.median_run_time_seconds,
            cell.fuel,
            **figures.get(cell, {}),
        )
        for cell in shown
    ]
    return sorted(entries, key=lambda e: (e.rank is None, e.rank, e.model_id, e.harness))


def interval_ends(measure: BoardMeasure, cells: Iterable[Cell]) -> dict[str, dict[str, object]]:
    """Return the ends of each model's intervals on the plain leaderboard, by the field's name."""
    return {
        entry.model_id: {name: getattr(entry, name) for name in INTERVAL_ENDS}
        for entry in ranking(measure, cells)
    }


def _figures(
    measure: BoardMeasure, cells: Iterable[Cell], switches: Switches
) -> dict[Cell, dict[str, float]]:
    """Return the score or tier of each cell with runs that count, and any interval."""
    samples = {cell: sample for cell in cells if (sample := cell.sample(switches))}
    names = measure.value, f"{measure.value}_low", f"{measure.value}_high"
    intervals = board_intervals(list(samples.values()))
    return {
        cell: {
            name: on_scale(measure, share)
            for name, share in zip(names, interval or [sample.mean], strict=False)
        }
        for (cell, sample), interval in zip(samples.items(), intervals, strict=True)
    }
