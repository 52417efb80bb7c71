"""Asks for releases and previews, waits for them, and shows what left or would."""

from collections.abc import Iterator, Sequence

import typer

from app.cli.batches import Candidate, Way, check_batch
from app.cli.client import Backend, Node
from app.cli.following import follow, read_patiently
from app.cli.reviewing import describe_review, submit_review
from app.cli.terminal import byte_size, say, say_refusal, show, show_json
from app.pages.formatting import counted
from models.common import limits
from models.common.batching import batched
from models.common.enums import PublicationStatus, Role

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


def publish_batch(names: Sequence[str], way: Way, *, dry_run: bool, as_json: bool) -> None:
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    batch = check_batch(backend, names, way)
    _stop_if_faulty(batch, dry_run=dry_run)
    run_ids = [candidate.id for candidate in batch]
    if dry_run:
        _preview(backend, run_ids, as_json=as_json)
        return
    for candidate in batch:
        if candidate.assessment:
            say(describe_review(submit_review(backend, candidate.id, candidate.assessment))[0])
    release(backend, run_ids, as_json=as_json)


def release(backend: Backend, run_ids: Sequence[str], *, as_json: bool) -> None:
    queued = [
        publication["id"]
        for chunk in batched(run_ids, limits.BATCH_RUNS)
        for publication in backend.one(_PUBLISH, ids=chunk)
    ]
    await_publications(backend, run_ids, queued, as_json=as_json)


def await_publications(
    backend: Backend, run_ids: Sequence[str], queued: Sequence[str], *, as_json: bool
) -> None:
    """Wait for the publications with the ids in `queued`, and show what each released."""
    follow(backend, "publication", run_ids, subscribe_to=queued)
    fields = f"published sourceRepo playableBuild commitId publication {_TASK}"
    found = read_patiently(backend, run_ids, fields)
    runs: list[Node] = [found[key] | {"url": f"{backend.url}/runs/{key}"} for key in run_ids]
    if as_json:
        show_json(runs)
    else:
        for run in runs:
            _show_publication(run)
    if failed := [run for run in runs if tell_failure(run["id"], run["publication"])]:
        say(f"{len(failed):,} of {counted(len(runs), 'publication')} failed. See `tcab retry`.")
        raise typer.Exit(1)


def tell_failure(run_id: str, task: Node) -> bool:
    """Whether the task failed. If so, its step and its cause go to stderr."""
    if task["status"] != PublicationStatus.FAILED.name:
        return False
    say(f"{run_id} failed at the step {task['step'] or 'start'}:")
    for line in (task["error"] or "").splitlines():
        say(f"  {line}")
    return True


def _stop_if_faulty(batch: Sequence[Candidate], *, dry_run: bool) -> None:
    for candidate in batch:
        for fault in candidate.faults + candidate.review_faults:
            say_refusal(fault, about=candidate.id)
    if stopped := sum(bool(c.faults or (c.review_faults and not dry_run)) for c in batch):
        say(
            f"{stopped:,} of {counted(len(batch), 'run')} cannot be published, "
            "so nothing was submitted or published."
        )
        raise typer.Exit(1)
    if any(candidate.review_faults for candidate in batch):
        say("That would stop the publish. A dry run needs no review, and goes on.")


def _preview(backend: Backend, run_ids: Sequence[str], *, as_json: bool) -> None:
    for run_id in run_ids:
        backend.one(_PREVIEW, id=run_id)
    follow(backend, "preview", run_ids)
    found = read_patiently(backend, run_ids, f"preview {_TASK}")
    runs = [found[run_id] for run_id in run_ids]
    if as_json:
        show_json(runs)
    else:
        for run in runs:
            _show_preview(run)
    failed = [run for run in runs if tell_failure(run["id"], run["preview"])]
    say("This was a dry run: no review was submitted, and nothing was sent out.")
    if failed or any(run["preview"]["report"]["breaches"] for run in runs):
        raise typer.Exit(1)


def _show_publication(run: Node) -> None:
    if run["publication"]["status"] != PublicationStatus.SUCCEEDED.name:
        return
    show(f"Published {run['id']}")
    links = {"run": run["url"], "source": run["sourceRepo"], "build": run["playableBuild"]}
    _show_facts((name, url) for name, url in links.items() if url)
    if report := run["publication"]["report"]:
        _show_facts(_report_facts(report))


def _show_preview(run: Node) -> None:
    if report := run["preview"]["report"]:
        show(f"Would publish {run['id']}")
        _show_facts(_report_facts(report))


def _show_facts(facts: Iterator[tuple[str, str]]) -> None:
    for name, fact in facts:
        show(f"  {name:<10}  {fact}")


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
