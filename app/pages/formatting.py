"""Formats figures and names for pages and the CLI. An unmeasured value is never shown as zero."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

UNKNOWN = "Unknown"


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


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def moment(instant: str | datetime) -> str:
    utc = datetime.fromisoformat(str(instant)).astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"


def label(word: str) -> str:
    """Turn an identifier into words, as `TIMED_OUT` into "Timed out"."""
    return word.replace("_", " ").replace("-", " ").capitalize()


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


FILTERS: dict[str, Callable[..., str]] = {
    each.__name__: each
    for each in (percent, money, duration, number, counted, moment, label, as_json)
}
