"""Formats figures and names for pages and the CLI. An unmeasured value is never shown as zero."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from models.common.enums import BoardMeasure

UNKNOWN = "Unknown"

# Colours and cursor movements, and the sequences that set a link or a window's title.
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def percent(share: float | None) -> str:
    """Format a share of 0 to 1. Rounding never produces 0% or 100%."""
    if share is None:
        return "–"
    shown = min(max(100 * share, 0.1), 99.9) if 0 < share < 1 else 100 * share
    return f"{shown:.1f}".removesuffix(".0") + "%"


def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    return f"{minutes // 60:,}h {minutes % 60:02}m" if minutes >= 60 else f"{minutes}m {rest:02}s"


def number(value: object) -> str:
    """Format a number. Anything else, which a record's field may hold, is shown as unknown."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return UNKNOWN
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".rstrip("0").rstrip(".")


def byte_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.3g} {unit}" if size < 100 else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def moment(instant: str | datetime) -> str:
    utc = datetime.fromisoformat(str(instant)).astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"


def label(word: str) -> str:
    """Turn an identifier into words, as `TIMED_OUT` into "Timed out"."""
    return word.replace("_", " ").replace("-", " ").capitalize()


def without_ansi(text: str) -> str:
    """Remove the escape codes that a program's output holds for a terminal."""
    return _ANSI.sub("", text)


def one_line(error: str) -> str:
    return " ".join(without_ansi(error).split())


def surface_name(surface: Mapping[str, Any]) -> str:
    """Name one of the API's surfaces, as in "repository tcab-rally" or "snapshot entry"."""
    kind = "snapshot entry" if surface["kind"] == "SNAPSHOT" else surface["kind"].lower()
    return f"{kind} {surface['name']}" if surface["name"] else kind


def visibility_label(name: str) -> str:
    return "Being removed" if name.upper() == "REMOVING" else label(name)


def cases_by(measure: BoardMeasure) -> str:
    """Name the cases that standings and comparisons of this measure cover."""
    return "Cases with a checklist" if measure is BoardMeasure.SCORE else "Cases rated by tier"


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


FILTERS: dict[str, Callable[..., str]] = {
    each.__name__: each
    for each in (
        *(percent, money, duration, number, byte_size, counted, moment),
        *(label, visibility_label, surface_name, cases_by, as_json),
    )
}
