"""`tcab standings`, which ranks the models over many cases."""

from typing import Annotated

import typer

from app.cli.client import Backend
from app.cli.listings import ByHarness, FailuresAsZero, check_one_format, export, format_estimate
from app.cli.terminal import AsCsv, AsJson, print_line, print_status, print_table
from app.exports import STANDINGS_COLUMNS, STANDINGS_QUERY, Row, standings_rows
from app.pages.formatting import counted, money, percent

ByTier = Annotated[
    bool, typer.Option("--tier", help="Over the cases that rank by tier, not by a checklist.")
]


def standings(
    group: Annotated[
        str | None, typer.Option(help="Only the cases of the group with this slug.")
    ] = None,
    tier: ByTier = False,
    failures_as_zero: FailuresAsZero = False,
    by_harness: ByHarness = False,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Show which model is best, over all cases or a group of them."""
    check_one_format(as_csv, as_json)
    table = Backend.from_environment().query(
        STANDINGS_QUERY,
        group=group,
        measure="TIER" if tier else "SCORE",
        failuresAsZero=failures_as_zero,
        byHarness=by_harness,
    )
    if as_csv or as_json:
        export(STANDINGS_COLUMNS, standings_rows(table), as_csv=as_csv)
        return
    if not table["entries"]:
        kind, other = ("that ranks by tier", "without") if tier else ("with a checklist", "with")
        print_status(f"No run of a case {kind} is published. For the others, try {other} --tier.")
        return
    headings = ["RANK", "MODEL", *["HARNESS"] * by_harness, table["measure"], "95% INTERVAL"]
    rows = (_cells(entry, table) for entry in table["entries"])
    print_table([*headings, "COULD RANK", "CASES", "RUNS", "COMPLETED", "MEAN COST"], rows)
    if not table["boards"]:
        print_line("Every published run of these cases failed. Try with --failures-as-zero.")
        return
    if any(entry["provisional"] for entry in table["entries"]):
        print_line(f"A rank needs a result on {counted(table['casesNeeded'], 'case')}.")
    cases = dict.fromkeys(f"{board['slug']} {board['version']}" for board in table["boards"])
    print_status(f"From {', '.join(cases)}.")
    print_status(
        "To list a row's runs of one: tcab runs --published --model MODEL --case CASE --version V"
        + " --harness HARNESS" * by_harness
    )


def _cells(entry: Row, table: Row) -> list[object]:
    ranks = " to ".join(map(str, dict.fromkeys([entry["bestRank"], entry["worstRank"]])))
    return [
        entry["rank"],
        entry["modelId"],
        *[entry["harness"]] * table["byHarness"],
        *format_estimate(table["measure"], entry["score"], entry["scoreLow"], entry["scoreHigh"]),
        "provisional" if entry["provisional"] else ranks,
        f"{entry['casesCovered']} of {table['caseCount']}",
        entry["runCount"] + entry["failureCount"],
        percent(entry["completionRate"]),
        None if entry["meanCost"] is None else money(entry["meanCost"]),
    ]
