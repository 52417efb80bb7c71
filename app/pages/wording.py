"""Figures and names as pages print them. What was not measured is never printed as zero."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

UNKNOWN = "Unknown"


def percent(share: float | None) -> str:
    """Only a whole score reads 100%, and only an empty one 0%."""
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
    """Takes any value, since a record's fields may hold anything."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return UNKNOWN
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".rstrip("0").rstrip(".")


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def moment(instant: str | datetime) -> str:
    utc = datetime.fromisoformat(str(instant)).astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"


def label(word: str) -> str:
    """`TIMED_OUT` reads "Timed out", and `asset-generation` "Asset generation"."""
    return word.replace("_", " ").replace("-", " ").capitalize()


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


FILTERS: dict[str, Callable[..., str]] = {
    each.__name__: each
    for each in (percent, money, duration, number, counted, moment, label, as_json)
}
