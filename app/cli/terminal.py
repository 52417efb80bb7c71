"""The options that commands share, and their output: results on stdout, the rest on stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from getpass import getpass
from typing import Annotated, NoReturn

import typer

from models.common.refusals import Refusal, escape_controls

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")]
RunId = Annotated[str, typer.Argument(metavar="ID", help="The run's id.")]
Reason = Annotated[str, typer.Option(help="Why. It goes to the audit log, and is not published.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Stop after this many.")]


def print_line(*lines: str) -> None:
    for line in lines:
        print(escape_controls(line), flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def print_result(value: object, *lines: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        print_line(*lines)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [
        headings,
        *([escape_controls("-" if cell is None else str(cell)) for cell in r] for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_status(*lines: str) -> None:
    for line in lines:
        print(escape_controls(line), file=sys.stderr, flush=True)


def read_secret(prompt: str) -> str:
    """Ask for a value without showing it, or read stdin where that is no terminal."""
    return (getpass(prompt) if sys.stdin.isatty() else sys.stdin.read()).strip()


def print_refusal(refusal: Refusal, about: str | None = None) -> None:
    summary, *details = refusal.lines
    print_status(": ".join(filter(None, [about, refusal.code, summary])))
    print_status(*(f"  - {detail}" for detail in details))


def fail(*lines: str) -> NoReturn:
    """Print the lines on stderr, and exit with status 1."""
    print_status(*lines)
    raise typer.Exit(1)
