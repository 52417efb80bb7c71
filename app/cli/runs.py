"""Commands that store runs, take them off the worklists and free their files, and ingest."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsJson, RunId
from app.cli.terminal import byte_size, say, show_json, show_result
from app.pages.formatting import counted
from models.common import limits
from models.common.batching import batched
from models.common.enums import Role
from models.common.refusals import Conflict

if TYPE_CHECKING:
    from app.cli.client import Backend, Node

_DISMISS = """mutation ($id: ID!, $reason: String) {
  dismissRun(runId: $id, reason: $reason) { id dismissed dismissalReason }
}"""
_RESTORE = "mutation ($id: ID!) { restoreRun(runId: $id) { id dismissed } }"
_PRUNE = "mutation ($ids: [ID!]!) { pruneRuns(runIds: $ids) { id } }"
_PRUNABLE = "artifacts { fileCount size }"


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="RUN_DIR", readable=False, help="Each holds run-record.json."),
    ],
    secret_names: Annotated[
        list[str] | None,
        typer.Option(
            "--secret-env",
            metavar="NAME",
            help="A variable that holds a key which the runs were given. Repeat it for each.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store runs' records and upload their files. It is safe to repeat."""
    from app.cli.client import Backend
    from app.cli.reporting import read_secrets, report_folder, show_reported

    secrets = read_secrets(secret_names or [])
    backend = Backend.from_environment()
    backend.require_role(Role.DRIVER)
    results = []
    for folder in folders:
        results.append(result := report_folder(backend, folder, secrets))
        if not (as_json or result["error"]):
            show_reported(result)
    if as_json:
        show_json(results)
    if failed := sum(bool(result["error"]) for result in results):
        say(f"{failed:,} of {counted(len(results), 'folder')} failed.")
        raise typer.Exit(1)


def ingest(as_json: AsJson = False) -> None:
    """Have the backend read its checkout's catalog again. Any problem makes the exit status 1."""
    from app.cli.client import Backend

    backend = Backend.from_environment()
    say("Ingesting the catalog.")
    found = backend.one("mutation { ingestCatalog { versions problems } }")
    line = f"Read {counted(found['versions'], 'case version')}"
    show_result(
        found, f"{line}, with {counted(len(found['problems']), 'problem')}.", as_json=as_json
    )
    for problem in found["problems"]:
        say(f"  - {problem}")
    if found["problems"]:
        raise typer.Exit(1)


def dismiss(
    run_id: RunId,
    reason: Annotated[str | None, typer.Option(help="Why. It is not published.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take a run off the worklists, as for a token refresh that looks like a harness error."""
    from app.cli.client import Backend

    run = Backend.from_environment().one(_DISMISS, id=run_id, reason=reason)
    show_result(run, f"Dismissed {run_id}. `tcab undismiss` undoes this.", as_json=as_json)


def undismiss(run_id: RunId, as_json: AsJson = False) -> None:
    """Put a dismissed run back on the worklists."""
    from app.cli.client import Backend

    run = Backend.from_environment().one(_RESTORE, id=run_id)
    show_result(run, f"Restored {run_id}.", as_json=as_json)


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
    from app.cli.client import Backend

    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    doomed = _find_prunable(backend, run_ids)
    for key, tree in doomed.items():
        say(f"{key}: {counted(tree['fileCount'], 'file')}, {byte_size(tree['size'])}")
    size = sum(tree["size"] for tree in doomed.values())
    what = f"the files of {counted(len(doomed), 'dismissed run')} ({byte_size(size)})"
    if doomed and not yes:
        typer.confirm(f"Delete {what} for good?", abort=True, err=True)
    for chunk in [*batched(list(doomed), limits.PAGE_SIZE)] or [[]]:
        backend.one(_PRUNE, ids=chunk)
    line = f"Deleted {what}." if doomed else "No dismissed run has files."
    show_result({"pruned": list(doomed), "size": size}, line, as_json=as_json)


def _find_prunable(backend: "Backend", run_ids: list[str] | None) -> "dict[str, Node]":
    found = backend.runs(_PRUNABLE, dismissed=True, ids=run_ids or None)
    trees = {run["id"]: run["artifacts"] for run in found}
    if others := [f"{key}: not a dismissed run" for key in run_ids or () if key not in trees]:
        raise Conflict("Nothing was deleted.", others)
    return {key: tree for key, tree in trees.items() if tree}
