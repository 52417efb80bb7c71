"""What commands print. Results go to stdout, all else to stderr, and no text steers the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence

from models.refusals import Refusal


def inert(text: str) -> str:
    """One line on which control characters and direction overrides are spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(line: str = "") -> None:
    print(inert(line), flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def say(line: str = "") -> None:
    print(inert(line), file=sys.stderr, flush=True)


def say_refusal(refusal: Refusal, about: str | None = None) -> None:
    say(": ".join(filter(None, [about, refusal.code, refusal.message])))
    for detail in refusal.details:
        say(f"  - {detail}")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [headings, *([inert("-" if cell is None else str(cell)) for cell in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
