"""`tcab publish-reference`. Imports wait for the call, so that `--help` is quick."""

import signal
from dataclasses import asdict
from typing import Annotated

import typer

from app.cli.terminal import AsJson, print_json, print_line, print_status
from app.references.publishing import ReferencePublisher, ReferenceResult, select_references
from models.common.enums import Environment
from models.common.limits import REFERENCE_SECONDS
from models.config.settings import load_settings


def publish_reference(
    slug: Annotated[str, typer.Argument(help="The case's slug, or the name of its folder.")],
    env: Annotated[
        Environment, typer.Option(help="Where to publish; local is the embedded hosts.")
    ],
    version: Annotated[str | None, typer.Argument(help="Default: the newest.")] = None,
    variant: Annotated[str | None, typer.Option(help="Default: each that has a reference.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Build, but send nothing.")] = False,
    time_limit: Annotated[
        int, typer.Option(min=1, help="Seconds for each install, build or script.")
    ] = REFERENCE_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Build or draw a case's reference implementations, and publish them."""

    # A build has a process group of its own, which only unwinding ends.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = load_settings()
    publisher = ReferencePublisher(settings, env, dry_run, time_limit)
    rows = []
    for reference in select_references(settings.backend_checkout, slug, version, variant):
        name = " ".join(reference.identity)
        print_status(f"Making {name} for {env}...")
        result = publisher.publish(reference)
        _print_problems(name, result)
        if not (as_json or result.error):
            print_line(f"{name}: {_outcome(result, reference.branch, dry_run)}")
        identity = zip(("slug", "version", "variant"), reference.identity, strict=True)
        rows.append(dict(identity) | asdict(result))
    if as_json:
        print_json(rows)
    if not dry_run and not all(row["error"] for row in rows):
        commit = "Commit the lockfile, then run" if any(row["url"] for row in rows) else "Run"
        print_status(f"{commit} `tcab ingest` for the backend to show it.")
    if any(row["error"] for row in rows):
        raise typer.Exit(1)


def _outcome(result: ReferenceResult, branch: str, dry_run: bool) -> str:
    if result.frames:
        frames = ", ".join(map(str, result.frames))
        return f"{'would upload' if dry_run else 'uploaded'} frames {frames}"
    return result.url or f"would deploy the branch {branch}"


def _print_problems(name: str, result: ReferenceResult) -> None:
    print_status(
        *(f"  redacted {found.path}" for found in result.redacted),
        *(f"  withheld {found.path}: {found.reason}" for found in result.withheld),
        *(f"  {note}" for note in result.notes),
        *(f"{name} failed: {result.error}".splitlines() if result.error else ()),
    )
