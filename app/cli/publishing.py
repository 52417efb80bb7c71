"""The commands that publish, retry and redact runs, and what they print."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.progress import is_live, print_failure, read_runs_with_retry, wait_for_tasks
from app.cli.publish_checks import Candidate, PublishMode, check_batch
from app.cli.reviews import describe_review, submit_review
from app.cli.terminal import (
    AsJson,
    RunId,
    fail,
    print_json,
    print_refusal,
    print_result,
    print_status,
    print_table,
    read_secret,
)
from app.pages.formatting import byte_size, counted, one_line
from models.common import limits
from models.common.enums import PublicationStatus, Role, RunState, Visibility
from models.common.limits import batched
from models.common.refusals import Conflict, escape_controls

_NAMES = typer.Argument(metavar="ID", help="Run ids, run folders or run-record.json files.")
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would leave. Submit and publish nothing.")
]

_FAILURE = "modelId visibility withdrawn publication { id step attempts error finishedAt }"
_REDACT = """mutation ($id: ID!, $secrets: [String!]!) {
  redactRun(runId: $id, secrets: $secrets) { id visibility published publication { id status } }
}"""
_PUBLISH = "mutation ($ids: [ID!]!) { publishRuns(runIds: $ids) { id } }"
_PREVIEW = "mutation ($id: ID!) { previewRun(runId: $id) { id } }"
_FINDING = "{ exit path kinds count reason }"
_TASK = f"""{{
  id status step attempts error
  report {{
    repository sourceFileCount buildFileCount breaches notes keysToRotate {{ kind places }}
    redacted {_FINDING} withheld {_FINDING} files {{ exit path size }}
  }}
}}"""


def publish(
    names: Annotated[list[str] | None, _NAMES] = None,
    ready: Annotated[
        bool,
        typer.Option("--ready", help="Every completed run that is reviewed and not yet published."),
    ] = False,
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
    if bool(names) == ready:
        raise typer.BadParameter("Give either run ids or --ready.")
    if names:
        mode = PublishMode.REVIEWED if reviewed else PublishMode.WRITEUPS
        publish_batch(names, mode, dry_run=dry_run, as_json=as_json)
    else:
        _publish_ready(dry_run=dry_run, as_json=as_json)


def publish_failures(
    names: Annotated[list[str], _NAMES], dry_run: DryRun = False, as_json: AsJson = False
) -> None:
    """Publish runs in which the model failed, and wait. They need no review."""
    publish_batch(names, PublishMode.FAILURES, dry_run=dry_run, as_json=as_json)


def failed_publications(as_json: AsJson = False) -> None:
    """List the runs whose latest publication failed, with the step and the cause."""
    runs = _find_failed(Backend.from_environment())
    if as_json:
        print_json(runs)
    elif runs:
        headings = ["ID", "MODEL", "VISIBILITY", "STEP", "ATTEMPTS", "CAUSE"]
        print_table(headings, map(_failure_cells, runs))
    else:
        print_status("No publication has failed.")


def retry(
    run_ids: Annotated[list[str] | None, typer.Argument(metavar="ID")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every run that `failed-publications` lists.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Publish again the runs whose latest publication failed, and wait."""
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
        print_status("No publication has failed.")
    release(backend, list(dict.fromkeys(run_ids or failed)), as_json=as_json)


def redact(run_id: RunId, as_json: AsJson = False) -> None:
    """Take a secret out of all that a run releases, for good.

    The value comes from a prompt, or from stdin with one value on each line.
    A public run is released again, and the command waits for that.
    """
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    lines = read_secret(f"The value to redact from {escape_controls(run_id)}: ").splitlines()
    run = backend.query(_REDACT, id=run_id, secrets=[line for line in lines if line.strip()])
    if run["published"] or is_live(run["publication"]):
        await_publications(backend, [run_id], [run["publication"]["id"]], as_json=as_json)
        print_status("Copies that others have made cannot be recalled, so revoke the key too.")
    else:
        is_hidden = Visibility[run["visibility"]] in (Visibility.PRIVATE, Visibility.WITHDRAWN)
        standing = "is not public" if is_hidden else "is not published, but a host may have it"
        line = f"{run_id} {standing}. The value will be redacted whenever it is published."
        print_result(run, line, as_json=as_json)


def _find_failed(backend: Backend) -> list[Node]:
    """Find the runs whose publication failed, except the dismissed and withdrawn ones."""
    conditions = {"publishFailed": True, "dismissed": False, "withdrawalRequested": False}
    return list(backend.runs(_FAILURE, **conditions))


def _publish_ready(*, dry_run: bool, as_json: bool) -> None:
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    ready = backend.runs("", ready=True, states=[RunState.COMPLETED.name])
    run_ids = [run["id"] for run in ready]
    print_status(f"Found {counted(len(run_ids), 'completed run')} ready to publish.")
    (_preview if dry_run else release)(backend, run_ids, as_json=as_json)


def publish_batch(names: Sequence[str], mode: PublishMode, *, dry_run: bool, as_json: bool) -> None:
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    batch = check_batch(backend, names, mode)
    _stop_if_faulty(batch, dry_run=dry_run)
    run_ids = [candidate.id for candidate in batch]
    if dry_run:
        _preview(backend, run_ids, as_json=as_json)
        return
    for candidate in batch:
        if candidate.assessment:
            review = submit_review(backend, candidate.id, candidate.assessment)
            print_status(describe_review(review)[0])
    release(backend, run_ids, as_json=as_json)


def release(backend: Backend, run_ids: Sequence[str], *, as_json: bool) -> None:
    queued = [
        publication["id"]
        for chunk in batched(run_ids, limits.BATCH_RUNS)
        for publication in backend.query(_PUBLISH, ids=chunk)
    ]
    await_publications(backend, run_ids, queued, as_json=as_json)


def await_publications(
    backend: Backend, run_ids: Sequence[str], queued: Sequence[str], *, as_json: bool
) -> None:
    """Wait for the publications with the ids in `queued`, and show what each released."""
    wait_for_tasks(backend, "publication", run_ids, subscribe_to=queued)
    fields = f"visibility published sourceRepo playableBuild commitId publication {_TASK}"
    found = read_runs_with_retry(backend, run_ids, fields)
    runs: list[Node] = [found[key] | {"url": f"{backend.url}/runs/{key}"} for key in run_ids]
    print_result(runs, *chain(*map(_publication_lines, runs)), as_json=as_json)
    if failed := [run for run in runs if print_failure(run["id"], run["publication"])]:
        for run in failed:
            if run["visibility"] == Visibility.REMOVING.name:
                print_status(f"Parts of {run['id']} may be public until the workers remove them.")
        fail(f"{len(failed):,} of {counted(len(runs), 'publication')} failed. See `tcab retry`.")


def _stop_if_faulty(batch: Sequence[Candidate], *, dry_run: bool) -> None:
    for candidate in batch:
        for fault in candidate.faults + candidate.review_faults:
            print_refusal(fault, about=candidate.id)
    if stopped := sum(bool(c.faults or (c.review_faults and not dry_run)) for c in batch):
        fail(
            f"{stopped:,} of {counted(len(batch), 'run')} cannot be published, "
            "so nothing was submitted or published."
        )
    if any(candidate.review_faults for candidate in batch):
        print_status("That would stop the publish. A dry run needs no review, and goes on.")


def _preview(backend: Backend, run_ids: Sequence[str], *, as_json: bool) -> None:
    for run_id in run_ids:
        backend.query(_PREVIEW, id=run_id)
    wait_for_tasks(backend, "preview", run_ids)
    found = read_runs_with_retry(backend, run_ids, f"preview {_TASK}")
    runs = [found[run_id] for run_id in run_ids]
    print_result(runs, *chain(*map(_preview_lines, runs)), as_json=as_json)
    failed = [run for run in runs if print_failure(run["id"], run["preview"])]
    print_status("This was a dry run: no review was submitted, and nothing was sent out.")
    if failed or any(run["preview"]["report"]["breaches"] for run in runs):
        raise typer.Exit(1)


def _failure_cells(run: Node) -> list[object]:
    task = run["publication"]
    visibility, cause = run["visibility"].lower(), one_line(task["error"] or "")
    return [run["id"], run["modelId"], visibility, task["step"], task["attempts"], cause]


def _publication_lines(run: Node) -> Iterator[str]:
    if run["publication"]["status"] == PublicationStatus.SUCCEEDED.name:
        links = {"run": run["url"], "source": run["sourceRepo"], "build": run["playableBuild"]}
        yield f"Published {run['id']}"
        yield from _report_lines(run["publication"]["report"], **links)


def _preview_lines(run: Node) -> Iterator[str]:
    if report := run["preview"]["report"]:
        yield f"Would publish {run['id']}"
        yield from _report_lines(report)


def _report_lines(report: Node | None, **links: str | None) -> list[str]:
    facts = chain(links.items(), _report_facts(report) if report else ())
    return [f"  {name:<10}  {fact}" for name, fact in facts if fact]


def _report_facts(report: Node) -> Iterator[tuple[str, str]]:
    if report["repository"]:
        source, build = (counted(report[f"{of}FileCount"], "file") for of in ("source", "build"))
        yield "repository", f"{report['repository']}: {source}, and {build} in the build"
    for file in report["files"]:
        yield "file", f"{file['exit']}: {file['path']} ({byte_size(file['size'])})"
    for found in report["redacted"]:
        what = f"{counted(found['count'], 'secret')}: {', '.join(found['kinds'])}"
        yield "redacted", f"{found['exit']}: {found['path']} ({what})"
    for found in report["withheld"]:
        why = "; ".join(filter(None, [found["reason"], ", ".join(found["kinds"])]))
        yield "withheld", f"{found['exit']}: {found['path']} ({why})"
    for key in report["keysToRotate"]:
        yield "rotate", f"{key['kind']}, found in {', '.join(key['places'])}"
    yield from (("over limit", breach) for breach in report["breaches"])
    yield from (("note", note) for note in report["notes"])
