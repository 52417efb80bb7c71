"""The commands that ingest the catalog, and that amend, dismiss, restore and prune runs."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.terminal import AsJson, RunId, print_result, print_status
from app.pages.formatting import byte_size, counted
from models.common import limits
from models.common.enums import Role
from models.common.limits import batched
from models.common.refusals import Conflict
from models.formats.run_directory import RECORD_NAME
from models.formats.text_files import read_record

_AMENDMENTS = "amendments { amendedAt reason }"
_AMEND = f"""mutation ($record: JSON!, $reason: String!) {{
  amendRun(record: $record, reason: $reason) {{ id modelId published {_AMENDMENTS} }}
}}"""
_DISMISS = """mutation ($id: ID!, $reason: String) {
  dismissRun(runId: $id, reason: $reason) { id dismissed dismissalReason }
}"""
_RESTORE = "mutation ($id: ID!) { restoreRun(runId: $id) { id dismissed } }"
_PRUNE = "mutation ($ids: [ID!]!) { pruneRuns(runIds: $ids) { id } }"
_PRUNABLE = "artifacts { fileCount size }"


def ingest(as_json: AsJson = False) -> None:
    """Have the backend read its checkout's catalog again. A fault in it makes the exit status 1."""
    backend = Backend.from_environment()
    print_status("Ingesting the catalog.")
    found = backend.query("mutation { ingestCatalog { versions problems passedOver notes } }")
    print_status(*found["notes"])
    line = f"Read {counted(found['versions'], 'case version')}"
    print_result(
        found, f"{line}, with {counted(len(found['problems']), 'problem')}.", as_json=as_json
    )
    print_status(*(f"  - {problem}" for problem in found["problems"]))
    if found["problems"] != found["passedOver"]:
        raise typer.Exit(1)


def amend(
    path: Annotated[
        Path, typer.Argument(metavar="RECORD", help="The corrected record, or the run's folder.")
    ],
    reason: Annotated[str, typer.Option(help="Why. It is published with the run.")],
    as_json: AsJson = False,
) -> None:
    """Replace the record of the run with the same id. The earlier one is kept in private."""
    record = read_record(path / RECORD_NAME if path.is_dir() else path)
    backend = Backend.from_environment()
    before = backend.runs_by_id([str(record.get("id"))], _AMENDMENTS)
    run = backend.query(_AMEND, record=record, reason=reason)
    is_changed = run["amendments"] != before[run["id"]]["amendments"]
    if not is_changed:
        line = f"{run['id']} already has this record. Nothing changed."
    elif run["published"]:
        line = f"Amended {run['id']}. Its public page will say that it was corrected, and why."
    else:
        line = f"Amended {run['id']}."
    print_result(run | {"changed": is_changed}, line, as_json=as_json)


def dismiss(
    run_id: RunId,
    reason: Annotated[str | None, typer.Option(help="Why. It is not published.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take a run off the worklists, as for a token refresh that looks like a harness error."""
    run = Backend.from_environment().query(_DISMISS, id=run_id, reason=reason)
    print_result(run, f"Dismissed {run_id}. `tcab undismiss` undoes this.", as_json=as_json)


def undismiss(run_id: RunId, as_json: AsJson = False) -> None:
    """Put a dismissed run back on the worklists."""
    run = Backend.from_environment().query(_RESTORE, id=run_id)
    print_result(run, f"Restored {run_id}.", as_json=as_json)


def prune(
    run_ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="By default, all dismissed runs.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete the files of dismissed runs for good. Records and reviews stay.

    Day-old uploads that belong to no run are also deleted, without asking.
    """
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    prunable = _find_prunable(backend, run_ids)
    for key, tree in prunable.items():
        print_status(f"{key}: {counted(tree['fileCount'], 'file')}, {byte_size(tree['size'])}")
    size = sum(tree["size"] for tree in prunable.values())
    what = f"the files of {counted(len(prunable), 'dismissed run')} ({byte_size(size)})"
    if prunable and not yes:
        typer.confirm(f"Delete {what} for good?", abort=True, err=True)
    for chunk in [*batched(list(prunable), limits.PAGE_SIZE)] or [[]]:
        backend.query(_PRUNE, ids=chunk)
    line = f"Deleted {what}." if prunable else "No dismissed run has files."
    print_result({"pruned": list(prunable), "size": size}, line, as_json=as_json)


def _find_prunable(backend: Backend, run_ids: list[str] | None) -> dict[str, Node]:
    found = backend.runs(_PRUNABLE, dismissed=True, ids=run_ids or None)
    trees = {run["id"]: run["artifacts"] for run in found}
    if others := [f"{key}: not a dismissed run" for key in run_ids or () if key not in trees]:
        raise Conflict("Nothing was deleted.", others)
    return {key: tree for key, tree in trees.items() if tree}
