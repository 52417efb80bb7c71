"""Commands that only read: `runs`, `leaderboard` and `audit`."""

import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Annotated, Any

import typer
from typer import Option

from app.cli.client import Backend
from app.cli.terminal import AsCsv, AsJson, Limit, print_json, print_line, print_status, print_table
from app.exports import (
    RUN_COLUMNS,
    RUNS_QUERY,
    board_request,
    board_rows,
    run_row,
    to_csv,
    to_json,
)
from app.pages.formatting import duration, money, number, percent
from models.common import limits
from models.common.enums import RunOrder, RunState, Visibility
from models.common.refusals import NotFound
from models.rules.statistics.cells import Switches

Row = dict[str, Any]
FailuresAsZero = Annotated[
    bool, Option("--failures-as-zero", help="Count each published failure as 0, or as broken.")
]
ByHarness = Annotated[bool, Option("--by-harness", help="Give a model a row for each harness.")]

_CASE = """query ($slug: String!) {
  testCase(slug: $slug) { slug versions { version variants { slug } } }
}"""
_AUDIT = """query ($runId: ID, $first: Int!, $after: String) {
  auditLog(runId: $runId, first: $first, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id at action runId detail account { username } }
  }
}"""


def runs(
    ids: Annotated[list[str] | None, Option("--id", help="This run. Repeatable.")] = None,
    case: Annotated[str | None, Option(help="Of the case with this slug or folder.")] = None,
    version: Annotated[str | None, Option(help="Of this case version.")] = None,
    variant: Annotated[str | None, Option(help="Of this variant.")] = None,
    model: Annotated[str | None, Option(help="By the model with this id or alias.")] = None,
    harness: Annotated[str | None, Option(help="Driven by this harness.")] = None,
    states: Annotated[
        list[RunState] | None,
        Option("--state", case_sensitive=False, help="That ended so. Repeatable."),
    ] = None,
    visibility: Annotated[
        Visibility | None, Option(case_sensitive=False, help="As its hosts have confirmed.")
    ] = None,
    published: Annotated[bool | None, Option("--published/--unpublished")] = None,
    reviewed: Annotated[bool | None, Option("--reviewed/--unreviewed")] = None,
    lacks_review: Annotated[
        bool | None, Option("--lacks-review", help="Completed, and in need of a first review.")
    ] = None,
    dismissed: Annotated[bool | None, Option("--dismissed/--not-dismissed")] = None,
    ready: Annotated[
        bool | None, Option("--ready/--not-ready", help="Can be published, and is not yet.")
    ] = None,
    publish_failed: Annotated[
        bool | None, Option("--publish-failed", help="Whose latest publication failed.")
    ] = None,
    needs_my_review: Annotated[
        bool | None, Option("--needs-my-review", help="That you can review and have not.")
    ] = None,
    order: Annotated[RunOrder, Option(case_sensitive=False)] = RunOrder.NEWEST,
    limit: Limit = None,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """List every run that meets all the conditions given."""
    check_one_format(as_csv, as_json)
    conditions = {
        "ids": ids or None,
        "caseSlug": case,
        "caseVersion": version,
        "variantSlug": variant,
        "modelId": model,
        "harness": harness,
        "states": [state.name for state in states] if states else None,
        "visibility": visibility.name if visibility else None,
        "published": published,
        "reviewed": reviewed,
        "lacksReview": lacks_review,
        "dismissed": dismissed,
        "ready": ready,
        "publishFailed": publish_failed,
        "needsMyReview": needs_my_review,
    }
    nodes = Backend.from_environment().nodes(
        RUNS_QUERY, filter=conditions, orderBy=order.name, first=_page_size(limit)
    )
    rows = [run_row(node) for node in islice(nodes, limit)]
    if as_csv or as_json:
        export(RUN_COLUMNS, rows, as_csv=as_csv)
    elif rows:
        headings = ["ID", "CASE", "MODEL", "STATE", "FINISHED", "SCORE", "RATING", "REVIEWS"]
        print_table([*headings, "COST", "VISIBILITY"], map(_run_cells, rows))
    else:
        print_status("No run matches.")


def leaderboard(
    slug: Annotated[str, typer.Argument(metavar="SLUG", help="The case's slug or folder.")],
    version: Annotated[str | None, Option(help="By default, the newest.")] = None,
    variant: Annotated[str | None, Option(help="By default, the first.")] = None,
    failures_as_zero: FailuresAsZero = False,
    by_harness: ByHarness = False,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Show how models rank on one variant of a case."""
    check_one_format(as_csv, as_json)
    backend = Backend.from_environment()
    query, switches, columns = board_request(Switches(failures_as_zero, by_harness))
    board = backend.query(query, slug=slug, version=version, variant=variant, **switches)
    if board is None:
        raise _no_such_board(backend, slug, version, variant)
    if as_csv or as_json:
        export(columns, board_rows(board), as_csv=as_csv)
        return
    print_line(f"{board['slug']} {board['version']} {board['variant']}")
    if not board["entries"]:
        print_status("No run of it is published.")
        return
    headings = ["RANK", "MODEL", *["HARNESS"] * by_harness, board["measure"], "95% INTERVAL"]
    rows = (_entry_cells(entry, board["measure"]) for entry in board["entries"])
    print_table([*headings, "RUNS", "FAILURES", "MEDIAN COST", "MEDIAN TIME"], rows)


def audit(
    run_id: Annotated[str | None, Option("--run", help="Only what concerns this run.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Show who did what, latest first. For operators."""
    nodes = Backend.from_environment().nodes(_AUDIT, runId=run_id, first=_page_size(limit))
    entries = [
        entry | {"account": entry["account"] and entry["account"]["username"]}
        for entry in islice(nodes, limit)
    ]
    if as_json:
        print_json(entries)
        return
    rows = (
        [_format_time(e["at"]), e["account"], e["action"].lower(), e["runId"], e["detail"]]
        for e in entries
    )
    print_table(["AT", "ACCOUNT", "ACTION", "RUN", "DETAIL"], rows)


def _no_such_board(backend: Backend, slug: str, *narrower: str | None) -> NotFound:
    if case := backend.query(_CASE, slug=slug):
        others = [
            f"{case['slug']} {version['version']} {variant['slug']}"
            for version in case["versions"]
            for variant in version["variants"]
        ]
    else:
        others = [each["slug"] for each in backend.query("{ testCases { slug } }")]
    asked = " ".join(filter(None, [slug, *narrower]))
    return NotFound(
        f"The catalog has no {asked}. {'It has:' if others else 'It is empty.'}", others
    )


def check_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise typer.BadParameter("Give --csv or --json, not both.")


def _page_size(limit: int | None) -> int:
    return min(limit or limits.PAGE_SIZE, limits.PAGE_SIZE)


def export(columns: Sequence[str], rows: list[Row], *, as_csv: bool) -> None:

    sys.stdout.buffer.write((to_csv(columns, rows) if as_csv else to_json(rows)).encode())


def _run_cells(run: Row) -> list[object]:
    score = _format_known(percent, run["score"])
    return [
        run["id"],
        f"{run['caseSlug']} {run['caseVersion']} {run['variantSlug']}",
        run["modelId"],
        run["state"].lower(),
        _format_time(run["finishedAt"]),
        f"{score} (does not rank)" if score and run["state"] != "COMPLETED" else score,
        run["rating"] and run["rating"].lower(),
        run["reviewCount"],
        _format_known(money, run["cost"]),
        run["visibility"].lower() + (" (dismissed)" if run["dismissed"] else ""),
    ]


def _entry_cells(entry: Row, measure: str) -> list[object]:
    name = measure.lower()
    return [
        entry["rank"],
        entry["modelId"],
        *filter(None, [entry.get("harness")]),
        *format_estimate(measure, entry[name], entry.get(f"{name}Low"), entry.get(f"{name}High")),
        entry["runCount"],
        entry["failureCount"],
        _format_known(money, entry["medianCost"]),
        _format_known(duration, entry["medianRunTimeSeconds"]),
    ]


def format_estimate(
    measure: str, value: float | None, low: float | None, high: float | None
) -> tuple[str | None, str | None]:
    """Format a score, tier or fuel, and its interval."""
    word: Callable[[float | None], str] = percent if measure == "SCORE" else number
    return _format_known(word, value), None if low is None else f"{word(low)} to {word(high)}"


def _format_known(word: Callable[[float], str], figure: float | None) -> str | None:
    return None if figure is None else word(figure)


def _format_time(rfc3339: str) -> str:
    return f"{rfc3339[:19]}Z"
