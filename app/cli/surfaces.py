"""The commands that take a run off the public hosts, and compare the hosts with the database."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.progress import (
    is_live,
    poll,
    print_failure,
    read_runs_with_retry,
    wait_for_tasks,
    with_retry,
)
from app.cli.terminal import (
    AsJson,
    Reason,
    RunId,
    fail,
    print_json,
    print_line,
    print_result,
    print_status,
)
from app.pages.formatting import counted, one_line, surface_name
from models.common.enums import Discrepancy, SurfaceKind, SurfaceState
from models.rules.reports import describe_foreign_links

_SURFACE = "runId kind state name stuck error"
_UNSETTLED = f"{{ unsettledSurfaces {{ {_SURFACE} }} }}"
_WITHDRAW = "mutation ($id: ID!, $reason: String!) {{ {}(runId: $id, reason: $reason) {{ id }} }}"
_WITHDRAWN = """visibility published withdrawn withdrawal { id status step attempts error reason }
  origin { links }"""
_NOT_RECALLED = (
    "Clones and forks of its repository, and any other copy that somebody made, cannot be "
    "recalled. Revoke any key that it exposed."
)

_RECONCILE = "mutation ($dryRun: Boolean!) { reconcile(dryRun: $dryRun) { id } }"
_RECONCILIATION = """query ($id: ID!) {
  reconciliation(id: $id) {
    id dryRun status error requestedAt differences { subject surface discrepancy found }
  }
}"""
# What was found, and the words that follow "It will be" or "It would be".
_DISCREPANCIES = {
    Discrepancy.NOT_REMOVED: ("is public, and should be gone", "removed"),
    Discrepancy.SUPERSEDED: ("still has a superseded deployment", "cleared of it"),
    Discrepancy.EXPIRED: ("has expired at its host", "deployed again"),
    Discrepancy.MISSING: ("was deleted or hidden at its host", "put back"),
    Discrepancy.REAPPEARED: ("was missing, and is back", "brought up to date"),
    Discrepancy.UNTRACKED: ("is public, and the cabinet has no record of that", "left as it is"),
    Discrepancy.GONE: ("was untracked, and is no longer there", "taken off the worklist"),
}


def withdraw(run_id: RunId, reason: Reason, as_json: AsJson = False) -> None:
    """Take a run off the public hosts, and wait. Clones and forks cannot be recalled.

    It also takes down a run that `tcab reconcile` lists as untracked.
    If the hosts refuse, it says what is still public and exits 1, and the workers keep trying.
    """
    backend = Backend.from_environment()
    is_known = bool(backend.runs_by_id([run_id], ""))
    mutation = _WITHDRAW.format("withdrawRun" if is_known else "withdrawUntracked")
    backend.query(mutation, id=run_id, reason=reason)
    stuck = _wait_for_removals(backend, {run_id})
    run = read_runs_with_retry(backend, [run_id], _WITHDRAWN).get(run_id, {"id": run_id})
    foreign = (run.pop("origin", None) or {"links": []})["links"]
    result = run | {"stillPublic": stuck, "foreignLinks": foreign, "notice": _NOT_RECALLED}
    if stuck:
        print_result(result, as_json=as_json)
        fail(*describe_foreign_links(foreign), *_stuck_lines(stuck))
    kept = " Its record and reviews stay in the cabinet, and it can be published again."
    done = f"Withdrew {run_id}.{kept if is_known else ''}"
    print_result(result, done, *describe_foreign_links(foreign), _NOT_RECALLED, as_json=as_json)


def reconcile(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the differences, and change nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare the public hosts with the database, repair the differences, and wait.

    This also puts back what somebody deleted or hid at a host, so look at --dry-run first.
    It exits 1 if a host could not be compared, or a repair failed.
    """
    backend = Backend.from_environment()
    queued = backend.query(_RECONCILE, dryRun=dry_run)
    print_status("Waiting for a worker to compare the hosts with the database.")
    read = partial(with_retry, partial(backend.query, _RECONCILIATION, id=queued["id"]))
    found = poll(read, until=lambda reconciliation: not is_live(reconciliation))
    if not as_json:
        print_line(*_difference_lines(found))
    unrepaired = [] if dry_run else _wait_for_repairs(backend, found)
    if as_json:
        print_json(found | {"unrepaired": unrepaired})
    if dry_run:
        print_status("This was a dry run: nothing was changed.")
    if errors := (found["error"] or "").splitlines():
        print_status("Not every host could be compared:", *(f"  {one_line(e)}" for e in errors))
    if errors or unrepaired:
        raise typer.Exit(1)


def _difference_lines(reconciliation: Node) -> Iterator[str]:
    differences = reconciliation["differences"]
    for each in differences:
        finding, remedy = _DISCREPANCIES[Discrepancy[each["discrepancy"]]]
        will = "would" if reconciliation["dryRun"] else "will"
        yield f"{each['subject']}: its {each['surface'].lower()} {finding}. It {will} be {remedy}."
        yield from (f"  found  {place}" for place in each["found"])
    if untracked := _find_runs(differences, Discrepancy.UNTRACKED):
        # A dry run records nothing, and only what is recorded can be withdrawn.
        first = ", run `tcab reconcile` and then" if reconciliation["dryRun"] else ""
        yield f"To take down what is untracked{first}:"
        yield from (f"  tcab withdraw {shlex.quote(key)} --reason Untracked" for key in untracked)
    if not (differences or reconciliation["error"]):
        yield "The hosts match the database."


def _find_runs(differences: Sequence[Node], *wanted: Discrepancy) -> list[str]:
    matching = (each for each in differences if Discrepancy[each["discrepancy"]] in wanted)
    return sorted({each["subject"] for each in matching})


def _wait_for_repairs(backend: Backend, reconciliation: Node) -> list[str]:
    """Print each repair that failed, and return the ids of those runs."""
    find = partial(_find_runs, reconciliation["differences"])
    removed, renewed = find(Discrepancy.NOT_REMOVED), find(Discrepancy.EXPIRED)
    released = find(Discrepancy.MISSING, Discrepancy.REAPPEARED, Discrepancy.SUPERSEDED)
    if not (repaired := {*removed, *renewed, *released}):
        return []
    if stuck := _wait_for_removals(backend, removed):
        print_status(*_stuck_lines(stuck))
    wait_for_tasks(backend, "publication", released)
    runs = read_runs_with_retry(backend, released, "publication { status step error }")
    failed = {key for key, run in runs.items() if print_failure(key, run["publication"])}
    expired = _wait_for_renewals(backend, renewed, reconciliation["requestedAt"])
    for build in expired:
        print_status(f"{build['runId']} is not deployed again yet: {one_line(build['error'])}")
    failed |= {surface["runId"] for surface in stuck + expired}
    print_status(f"Repaired {len(repaired - failed):,} of {counted(len(repaired), 'run')}.")
    return sorted(failed)


def _wait_for_removals(backend: Backend, run_ids: Collection[str]) -> list[Node]:
    """Wait until all that is left to remove of the runs is stuck, and return those surfaces."""
    printed: set[str] = set()

    def read() -> list[Node]:
        left = [
            surface
            for surface in with_retry(partial(backend.query, _UNSETTLED))
            if surface["runId"] in run_ids and surface["state"] == SurfaceState.REMOVING.name
        ]
        for surface in left:
            again = f" (will try again: {one_line(surface['error'])})" if surface["error"] else ""
            line = f"{surface['runId']}: removing the {surface_name(surface)}{again}"
            if not (line in printed or surface["stuck"]):
                printed.add(line)
                print_status(line)
        return left

    return poll(read, until=lambda left: all(surface["stuck"] for surface in left))


def _stuck_lines(stuck: Sequence[Node]) -> Iterator[str]:
    yield "Still public:"
    for surface in stuck:
        why = one_line(surface["error"] or "Its removal is taking too long.")
        yield f"  the {surface_name(surface)} of {surface['runId']}: {why}"
    yield "The workers keep trying. Once the cause is mended, `tcab withdraw` tries at once."


def _wait_for_renewals(backend: Backend, run_ids: Sequence[str], since: str) -> list[Node]:
    """Wait until each run's build is deployed again or fails again, and return the failures."""
    fields = f"surfaces {{ {_SURFACE} changedAt attempts }}"

    def read() -> list[Node]:
        return [
            surface
            for run in read_runs_with_retry(backend, run_ids, fields).values()
            for surface in run["surfaces"]
            if surface["kind"] == SurfaceKind.BUILD.name
            and datetime.fromisoformat(surface["changedAt"]) < datetime.fromisoformat(since)
        ]

    # A build that expired has usually failed before, and that error says nothing of this try.
    tried = {build["runId"]: build["attempts"] for build in read()}
    return poll(
        read, until=lambda left: all(b["stuck"] or b["attempts"] > tried[b["runId"]] for b in left)
    )
