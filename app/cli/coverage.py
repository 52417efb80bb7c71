"""`tcab coverage`, which lists every model at every case."""

from typing import Annotated

import typer

from app.cli.client import Backend
from app.cli.listings import check_one_format, export
from app.cli.terminal import AsCsv, AsJson, print_line, print_status, print_table
from app.exports import COVERAGE_COLUMNS, COVERAGE_QUERY, Row, coverage_rows
from app.pages.formatting import counted, money


def coverage(
    case: Annotated[
        str | None, typer.Option(help="Show each version and variant of this slug or folder.")
    ] = None,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Show which model has run which case, what is left to do, and what it cost."""
    check_one_format(as_csv, as_json)
    table = Backend.from_environment().query(COVERAGE_QUERY, case=case)
    rows, total = coverage_rows(table), table["total"]
    if as_csv or as_json:
        export(COVERAGE_COLUMNS, rows, as_csv=as_csv)
        return
    if not rows:
        print_status("There are no runs yet.")
        return
    print_table(["CASE", "MODEL", "RUNS", "UNREVIEWED", "UNPUBLISHED", "COST"], map(_cells, rows))
    empty = sum(not row["runCount"] for row in rows)
    print_line(
        f"In all: {counted(total['runCount'], 'run')}, {total['unreviewedCount']:,} unreviewed, "
        f"{total['unpublishedCount']:,} unpublished, {counted(empty, 'empty cell')}. "
        f"Cost: {_cost(total)}."
    )
    print_status(
        "To list a cell's runs: tcab runs --case CASE --model MODEL [--lacks-review|--unpublished]"
    )


def _cells(row: Row) -> list[object]:
    case = " ".join(filter(None, [row["caseSlug"], row["caseVersion"], row["variantSlug"]]))
    rest = [row["unreviewedCount"], row["unpublishedCount"], _cost(row)]
    return [case, row["modelId"], row["runCount"], *(rest if row["runCount"] else [None] * 3)]


def _cost(tally: Row) -> str:
    is_partial = tally["unpricedCount"] and tally["cost"] is not None
    unknown = f" + {tally['unpricedCount']:,} unknown" if is_partial else ""
    return money(tally["cost"]) + unknown
