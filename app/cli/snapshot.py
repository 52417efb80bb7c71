"""`tcab verify` and `tcab snapshot rebuild`."""

from typing import Annotated

import typer

from app.cli.options import AsJson
from app.cli.terminal import say, show, show_json

_FAULTS_SHOWN = 50


def verify(
    snapshot: Annotated[str, typer.Argument(help="The folder or URL that holds index.json.")],
    as_json: AsJson = False,
) -> None:
    """Check a snapshot's digests, and recompute every score, rating, rank and ring."""
    from models.snapshot.reader import BrokenSnapshot, open_snapshot
    from models.snapshot.verify import verify_snapshot

    try:
        with open_snapshot(snapshot) as opened:
            found = verify_snapshot(opened)
        index = opened.index
        about = {"snapshotId": index.snapshot_id, "runs": index.run_count, "objects": found.objects}
        faults = found.faults
    except BrokenSnapshot as error:
        about, faults = {}, [str(error)]
    if as_json:
        show_json({"verified": not faults, **about, "faults": faults})
    elif not faults:
        show(
            "Snapshot {snapshotId} is sound. Runs: {runs:,}. Objects: {objects:,}.".format(**about)
        )
    if faults:
        for fault in faults[:_FAULTS_SHOWN]:
            say(fault)
        say(f"{snapshot} did not verify. Faults: {len(faults):,}.")
        raise typer.Exit(1)


def rebuild(as_json: AsJson = False) -> None:
    """Write every document of the public snapshot afresh. Run it with the workers' settings."""
    from app.cli.local import local_cabinet
    from jobs.snapshot.rebuild import rebuild_snapshot
    from models.snapshot.reader import BrokenSnapshot, Snapshot

    try:
        with local_cabinet() as cabinet:
            rebuild_snapshot(cabinet, say=say)
            index = Snapshot(cabinet.public.stream).index
    except BrokenSnapshot as error:
        say(str(error))
        raise typer.Exit(1) from None
    if as_json:
        show_json({"snapshotId": index.snapshot_id, "runs": index.run_count})
    else:
        show(f"Rebuilt snapshot {index.snapshot_id}. Runs: {index.run_count:,}.")
