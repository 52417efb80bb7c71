"""What commands print. Results go to stdout, all else to stderr. No text steers the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence

from models.common.refusals import Refusal


def inert(text: str) -> str:
    """One line on which control characters and direction overrides are spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(line: str = "") -> None:
    print(inert(line), flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_result(value: object, *lines: str, as_json: bool) -> None:
    if as_json:
        show_json(value)
    else:
        for line in lines:
            show(line)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [headings, *([inert("-" if cell is None else str(cell)) for cell in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def say(line: str = "") -> None:
    print(inert(line), file=sys.stderr, flush=True)


def read_secret(prompt: str) -> str:
    """Ask for a value without showing it, or read stdin where that is no terminal."""
    from getpass import getpass

    return (getpass(prompt) if sys.stdin.isatty() else sys.stdin.read()).strip()


def say_refusal(refusal: Refusal, about: str | None = None) -> None:
    message = refusal.message
    if len(refusal.details) > 1:
        # For clients that show no details, a message may end in a run of them.
        message = message.partition("; ".join(refusal.details[:2]))[0].rstrip()
    say(": ".join(filter(None, [about, refusal.code, message])))
    for detail in refusal.details:
        if len(refusal.details) > 1 or not message.endswith(detail):
            say(f"  - {detail}")


def byte_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.3g} {unit}" if size < 100 else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
