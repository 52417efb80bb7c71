"""`tcab verify` and `tcab snapshot rebuild`. Imports wait for the call, to keep `--help` quick."""

import json
from typing import Annotated

import typer

_FAULTS_SHOWN = 50


def verify(
    snapshot: Annotated[str, typer.Argument(help="The folder or URL that holds index.json.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Check a snapshot's digests, and recompute every score, rating, rank and ring."""
    from jobs.snapshot.reader import BrokenSnapshot, open_snapshot
    from jobs.snapshot.verify import verify_snapshot

    try:
        with open_snapshot(snapshot) as opened:
            found = verify_snapshot(opened)
        index = opened.index
        about = {"snapshotId": index.snapshot_id, "runs": index.run_count, "objects": found.objects}
        faults = found.faults
    except BrokenSnapshot as error:
        about, faults = {}, [str(error)]
    if as_json:
        typer.echo(json.dumps({"verified": not faults, **about, "faults": faults}))
    elif not faults:
        line = "Snapshot {snapshotId} is sound: {runs:,} runs, {objects:,} objects."
        typer.echo(line.format_map(about))
    if faults:
        # A snapshot is a stranger's text, and must not steer the terminal.
        for fault in faults[:_FAULTS_SHOWN]:
            typer.echo(fault if fault.isprintable() else ascii(fault), err=True)
        typer.echo(f"The snapshot is not sound. Faults: {len(faults):,}.", err=True)
        raise typer.Exit(1)


def rebuild() -> None:
    """Write every document of the public snapshot afresh. Run it with the workers' settings."""
    from contextlib import closing

    from jobs.snapshot.reader import BrokenSnapshot, Snapshot
    from jobs.snapshot.rebuild import rebuild_snapshot
    from models.cabinet import Cabinet
    from models.refusals import Refusal
    from models.settings import load_settings
    from models.stores.buckets import StoreError

    try:
        with closing(Cabinet.open(load_settings())) as cabinet:
            rebuild_snapshot(cabinet, say=lambda line: typer.echo(line, err=True))
            index = Snapshot(cabinet.public.stream).index
    except (Refusal, StoreError, BrokenSnapshot) as error:
        typer.echo("\n".join([str(error), *getattr(error, "details", [])]), err=True)
        raise typer.Exit(1) from None
    typer.echo(f"Rebuilt snapshot {index.snapshot_id}: {index.run_count:,} runs.")
