"""`tcab backup` and `tcab restore`: they work on the stores, with the backend's settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsJson
from app.cli.terminal import say, show_result

if TYPE_CHECKING:
    from app.backup.folder import About


def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    as_json: AsJson = False,
) -> None:
    """Copy the database, the runs' files and the embedded releases. The backend may be serving."""
    from app.backup.writing import write_backup
    from app.cli.local import explaining_outages
    from models.config.settings import load_settings

    settings = load_settings()
    with explaining_outages(settings):
        about = write_backup(settings, folder)
    line = f"Backed up to {folder}. Runs: {about.runs:,}."
    show_result(_describe(folder, about), line, as_json=as_json)
    if about.lost:
        say("The backup is usable, but lacks what the cabinet itself has lost:")
        for line in about.lost:
            say(f"  - {line}")
        raise typer.Exit(1)


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `tcab backup` wrote.")],
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty cabinet from a backup. Its database and stores may be of another kind."""
    from app.backup.folder import verify_backup
    from app.backup.preparation import Move
    from app.backup.restoring import restore_backup
    from app.cli.local import explaining_outages
    from models.config.settings import load_settings

    if check:
        about = verify_backup(folder)
        line = f"The backup of {about.made_at:%Y-%m-%d %H:%M} UTC is sound. Runs: {about.runs:,}."
        show_result(_describe(folder, about), line, as_json=as_json)
        return
    settings = load_settings()
    with explaining_outages(settings):
        restored = restore_backup(settings, folder)
    moved = restored.move is not Move.NONE
    show_result(
        {
            "runs": restored.runs,
            "jobs": restored.jobs,
            "heldRuns": restored.held,
            "newHosts": moved,
        },
        f"Restored. Runs: {restored.runs:,}. Jobs that resume: {restored.jobs:,}.",
        as_json=as_json,
    )
    if moved:
        say("The public hosts are new. Publish the references there, and run `tcab ingest`.")
    if restored.held:
        say(f"Runs to publish there, which are listed as failed publications: {restored.held:,}.")
        say("`tcab retry --all` releases them.")


def _describe(folder: Path, about: "About") -> dict[str, object]:
    made_at = about.made_at.isoformat()
    return {"folder": str(folder), "madeAt": made_at, "runs": about.runs, "lost": about.lost}
