"""`tcab backup` and `tcab restore`: they work on the stores, with the backend's settings."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import say, show


def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
) -> None:
    """Copy the database, the runs' files and the embedded releases. The backend may be serving."""
    from app.cli.local import explaining_outages
    from jobs.backup.writing import write_backup
    from models.settings import load_settings

    settings = load_settings()
    with explaining_outages(settings):
        about = write_backup(settings, folder)
    show(f"Backed up to {folder}. Runs: {about.runs:,}.")
    if about.lost:
        say("The backup is usable, but lacks what the cabinet itself has lost:")
        for line in about.lost:
            say(f"  - {line}")
        raise typer.Exit(1)


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `tcab backup` wrote.")],
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
) -> None:
    """Fill an empty cabinet from a backup. Its database and stores may be of another kind."""
    from app.cli.local import explaining_outages
    from jobs.backup.folder import verify_backup
    from jobs.backup.restoring import restore_backup
    from models.operations.restoration import Move
    from models.settings import load_settings

    if check:
        about = verify_backup(folder)
        show(f"The backup of {about.made_at:%Y-%m-%d %H:%M} UTC is sound. Runs: {about.runs:,}.")
        return
    settings = load_settings()
    with explaining_outages(settings):
        restored = restore_backup(settings, folder)
    show(f"Restored. Runs: {restored.runs:,}. Jobs that resume: {restored.jobs:,}.")
    if restored.move is not Move.NONE:
        say("The public hosts are new. Publish the references there, and run `tcab ingest`.")
    if restored.held:
        say(f"Runs to publish there, which are listed as failed publications: {restored.held:,}.")
        say("`tcab retry --all` releases them.")
