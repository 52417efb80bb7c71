"""`tcab doctor`, `tcab backup` and `tcab restore`, which use the backend's own settings."""

from pathlib import Path
from typing import Annotated

import typer

from app.backup.folder import BackupInfo, verify_backup
from app.backup.preparation import Move
from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from app.cli.local import explaining_outages
from app.cli.terminal import AsJson, fail, print_json, print_line, print_result, print_status
from app.doctor.checks import run_checks
from app.doctor.machine import ProcessRole, Status
from models.config.settings import load_settings


def doctor(
    role: Annotated[
        ProcessRole, typer.Option(help="The process that these settings are for.")
    ] = ProcessRole.SERVER,
    as_json: AsJson = False,
) -> None:
    """Check each configured service, credential and program, and say how to mend what fails."""
    findings = run_checks(role)
    is_healthy = all(finding.status is not Status.FAULT for finding in findings)
    if as_json:
        print_json({"healthy": is_healthy, "checks": [finding._asdict() for finding in findings]})
    else:
        for check, status, message in findings:
            for number, line in enumerate(message.splitlines()):
                label = "" if number else f"{status:<8} {check}"
                print_line(f"{label:<24}{line}")
    if not is_healthy:
        raise typer.Exit(1)


def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    as_json: AsJson = False,
) -> None:
    """Copy the database, the runs' files and the embedded releases. The backend may be serving."""
    settings = load_settings()
    with explaining_outages(settings):
        about = write_backup(settings, folder)
    line = f"Backed up to {folder}. Runs: {about.runs:,}."
    print_result(_describe(folder, about), line, as_json=as_json)
    if about.lost:
        print_status("The backup is usable, but lacks what the cabinet itself has lost:")
        fail(*(f"  - {line}" for line in about.lost))


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `tcab backup` wrote.")],
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty cabinet from a backup. Its database and stores may be of another kind."""
    if check:
        about = verify_backup(folder)
        line = f"The backup of {about.made_at:%Y-%m-%d %H:%M} UTC is sound. Runs: {about.runs:,}."
        print_result(_describe(folder, about), line, as_json=as_json)
        return
    settings = load_settings()
    with explaining_outages(settings):
        restored = restore_backup(settings, folder)
    moved = restored.move is not Move.NONE
    counts = {"runs": restored.runs, "jobs": restored.jobs, "heldRuns": restored.held}
    since = {"withdrawnRuns": list(restored.withdrawn), "untrackedRuns": restored.untracked}
    line = f"Restored. Runs: {restored.runs:,}. Jobs that resume: {restored.jobs:,}."
    print_result(counts | {"newHosts": moved, **since}, line, as_json=as_json)
    for run_id in restored.withdrawn:
        print_status(f"{run_id} stays withdrawn: it was withdrawn or redacted after the backup.")
    for run_id in restored.untracked:
        print_status(f"{run_id} was published after the backup. `tcab withdraw` takes it down.")
    if moved:
        print_status(
            "The public hosts are new. Publish the references there, and run `tcab ingest`."
        )
    if restored.held:
        print_status(
            f"Runs to publish again, which are listed as failed publications: {restored.held:,}."
        )
        print_status("`tcab retry --all` releases them.")


def _describe(folder: Path, about: BackupInfo) -> dict[str, object]:
    made_at = about.made_at.isoformat()
    return {"folder": str(folder), "madeAt": made_at, "runs": about.runs, "lost": about.lost}
