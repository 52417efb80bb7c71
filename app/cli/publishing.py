"""Commands that publish runs, try a failed publication again, withdraw a run and redact one."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsJson, Reason, RunId
from app.cli.terminal import inert, read_secret, say, show_json, show_result, show_table
from models.common.enums import Role
from models.common.refusals import Conflict

if TYPE_CHECKING:
    from app.cli.client import Backend, Node

Names = Annotated[
    list[str],
    typer.Argument(metavar="ID", help="Run ids, run folders or run-record.json files."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would leave. Submit and publish nothing.")
]

_FAILURE = "modelId withdrawn publication { id step attempts error finishedAt }"
_WITHDRAW = (
    "mutation ($id: ID!, $reason: String!) { withdrawRun(runId: $id, reason: $reason) { id } }"
)
_REDACT = """mutation ($id: ID!, $secrets: [String!]!) {
  redactRun(runId: $id, secrets: $secrets) { id published publication { id status } }
}"""
_NOT_RECALLED = (
    "Clones and forks of its repository, and any other copy that somebody made, cannot be "
    "recalled. Revoke any key that it exposed."
)


def publish(
    names: Names,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Submit no writeup: rely on the reviews there are.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Review and publish completed runs, and wait.

    A run's writeup is ./ID.md, or writeup.md beside a record that is named by its path.
    If anything is wrong with any run, nothing is submitted or published.
    """
    from app.cli.batches import Way
    from app.cli.releases import publish_batch

    publish_batch(names, Way.REVIEWED if reviewed else Way.SOLO, dry_run=dry_run, as_json=as_json)


def publish_failures(names: Names, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Publish runs in which the model failed, and wait. They need no review."""
    from app.cli.batches import Way
    from app.cli.releases import publish_batch

    publish_batch(names, Way.FAILURES, dry_run=dry_run, as_json=as_json)


def failed_publications(as_json: AsJson = False) -> None:
    """List the runs whose latest publication failed, with the step and the cause."""
    from app.cli.client import Backend

    runs = _find_failed(Backend.from_environment())
    if as_json:
        show_json(runs)
    elif runs:
        rows = ((run["id"], run["modelId"], run["publication"]) for run in runs)
        show_table(
            ["ID", "MODEL", "STEP", "ATTEMPTS", "CAUSE"],
            (
                [*run, p["step"], p["attempts"], " ".join((p["error"] or "").split())]
                for *run, p in rows
            ),
        )
    else:
        say("No publication has failed.")


def retry(
    run_ids: Annotated[list[str] | None, typer.Argument(metavar="ID")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every run that `failed-publications` lists.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Publish again the runs whose latest publication failed, and wait."""
    from app.cli.client import Backend
    from app.cli.releases import release

    if bool(run_ids) == everything:
        raise typer.BadParameter("Give either run ids or --all.")
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    failed = [run["id"] for run in _find_failed(backend)]
    if others := [
        f"{key}: has no failed publication" for key in run_ids or () if key not in failed
    ]:
        raise Conflict("Nothing was queued.", others)
    if not failed:
        say("No publication has failed.")
    release(backend, list(dict.fromkeys(run_ids or failed)), as_json=as_json)


def withdraw(run_id: RunId, reason: Reason, as_json: AsJson = False) -> None:
    """Take a run off the public hosts, and wait. Clones and forks cannot be recalled."""
    from app.cli.client import Backend
    from app.cli.following import follow, read_patiently
    from app.cli.releases import tell_failure

    backend = Backend.from_environment()
    backend.one(_WITHDRAW, id=run_id, reason=reason)
    follow(backend, "withdrawal", [run_id])
    fields = "published withdrawn withdrawal { id status step attempts error reason }"
    run = read_patiently(backend, [run_id], fields)[run_id]
    if tell_failure(run_id, run["withdrawal"]):
        say("It is off the leaderboard, but parts may still be public. Run this command again.")
        raise typer.Exit(1)
    done = f"Withdrew {run_id}. Its record and reviews stay private, and it can be published again."
    show_result(run | {"notice": _NOT_RECALLED}, done, _NOT_RECALLED, as_json=as_json)


def redact(run_id: RunId, as_json: AsJson = False) -> None:
    """Take a secret out of all that a run releases, for good.

    The value comes from a prompt, or from stdin with one value on each line.
    A public run is released again, and the command waits for that.
    """
    from app.cli.client import Backend
    from app.cli.following import is_live
    from app.cli.releases import await_publications

    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    lines = read_secret(f"The value to redact from {inert(run_id)}: ").splitlines()
    run = backend.one(_REDACT, id=run_id, secrets=[line for line in lines if line.strip()])
    if is_live(run["publication"]):
        await_publications(backend, [run_id], [run["publication"]["id"]], as_json=as_json)
        say("Copies that others have made cannot be recalled, so revoke the key too.")
    else:
        line = f"{run_id} is not public. The value will be redacted whenever it is published."
        show_result(run, line, as_json=as_json)


def _find_failed(backend: "Backend") -> "list[Node]":
    """But for the runs that an operator has since given up on."""
    runs = backend.runs(_FAILURE, publishFailed=True, dismissed=False)
    return [run for run in runs if not run["withdrawn"]]
