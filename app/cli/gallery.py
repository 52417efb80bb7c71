"""`tcab gallery build`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson
from app.cli.terminal import say, show_result


def build(
    out: Annotated[Path, typer.Argument(help="The folder to build in.", file_okay=False)],
    snapshot: Annotated[
        str | None,
        typer.Option(help="The folder or URL that holds index.json. Default: the configured one."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make the public static site from a snapshot. A rebuild rewrites only what changed."""
    import sqlite3
    from contextlib import nullcontext
    from dataclasses import asdict

    from app.gallery.build import build_gallery
    from app.gallery.output import LEDGER_FOLDER
    from app.pages.formatting import counted
    from models.config.settings import load_settings
    from models.snapshot.reader import BrokenSnapshot, Snapshot, open_snapshot
    from models.stores.buckets import StoreError
    from models.stores.opening import open_public_bucket

    try:
        with (
            open_snapshot(snapshot)
            if snapshot
            else nullcontext(Snapshot(open_public_bucket(load_settings()).stream))
        ) as opened:
            counts = build_gallery(opened, out)
    except (BrokenSnapshot, StoreError) as error:
        which = f"snapshot at {snapshot}" if snapshot else "configured snapshot"
        say(f"The {which} cannot be read. {error}")
        if not snapshot:
            say("Use the settings of `tcab serve`, or name a folder or URL with --snapshot.")
    except sqlite3.Error as error:
        say(f"The ledger in {out / LEDGER_FOLDER} cannot be used ({error}). Build in a new folder.")
    else:
        count = opened.index.run_count
        runs, files = counted(count, "run"), counted(counts.written, "file")
        line = f"{out} shows {runs}: {files} written, {counts.removed:,} removed."
        result = {"folder": str(out), "runs": count, **asdict(counts)}
        return show_result(result, line, as_json=as_json)
    raise typer.Exit(1)
