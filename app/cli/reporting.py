"""The driver's path: store a run's record, then upload its files."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from app.cli.client import Backend, Node
from app.cli.files import read_record
from app.cli.run_folders import Archive, check_run_folder
from app.cli.terminal import byte_size, inert, say, say_refusal, show
from app.pages.formatting import counted
from models.common.enums import RunState
from models.common.refusals import ArtifactsMissing, InvalidInput, Refusal
from models.formats.run_directory import IMPLEMENTATION, RECORD_NAME
from models.rules.publishing import releases_files

_REPORT = """mutation ($record: JSON!, $secrets: [String!]) {
  reportRun(record: $record, secrets: $secrets) { id state uploadUrl variant { slug } }
}"""
_DROPPED_SHOWN = 20


def read_secrets(names: list[str]) -> list[str]:
    """Read each variable. A name is never quoted, since it may be a key that was given in error."""
    if unset := [place for place, name in enumerate(names, 1) if not os.environ.get(name)]:
        raise InvalidInput(
            "Nothing was reported. --secret-env takes the name of an exported variable, with no $.",
            [f"--secret-env number {place}: no such variable, or an empty one" for place in unset],
        )
    return [os.environ[name] for name in names]


def report_folder(backend: Backend, folder: Path, secrets: list[str]) -> Node:
    """What became of the folder. A refusal is told on stderr, and returned as `error`."""
    result: Node = {"folder": str(folder), "id": None, "error": None}
    try:
        check_run_folder(folder)
        run = backend.one(_REPORT, record=read_record(folder / RECORD_NAME), secrets=secrets)
        result |= {"id": run["id"], "state": run["state"], "caseKnown": bool(run["variant"])}
        _check_implementation(folder, RunState[run["state"]])
        archive = Archive(folder)
        result |= backend.upload(run["uploadUrl"], _with_progress(run["id"], archive), archive.size)
        result["url"] = f"{backend.url}/runs/{run['id']}"
    except Refusal as refusal:
        say_refusal(refusal, about=str(folder))
        result["error"] = {"message": refusal.message, **refusal.extensions}
    return result


def show_reported(result: Node) -> None:
    files = f"{counted(result['fileCount'], 'file')}, {byte_size(result['size'])}"
    show(f"Reported {result['id']} ({result['state'].lower()}; {files}): {result['url']}")
    for entry in result["dropped"][:_DROPPED_SHOWN]:
        show(f"  dropped {entry['path']}: {entry['reason']}")
    if len(result["dropped"]) > _DROPPED_SHOWN:
        show(f"  dropped {len(result['dropped']) - _DROPPED_SHOWN:,} more; --json lists them all")
    if not result["caseKnown"]:
        say("  Its case version or variant is not in the catalog. It waits for `tcab ingest`.")


def _check_implementation(folder: Path, state: RunState) -> None:
    """A tree without it would replace the stored one, and pass the gate with nothing to release."""
    tree = folder / IMPLEMENTATION
    if releases_files(state) and (tree.is_symlink() or not tree.is_dir()):
        raise ArtifactsMissing(
            f"The record is stored, but no files are: a {state} run needs the folder {tree}, "
            "and not as a symlink."
        )


def _with_progress(run_id: str, archive: Archive) -> Iterator[bytes]:
    label = inert(f"Uploading {run_id} ({byte_size(archive.size)})")
    with typer.progressbar(length=archive.size, label=label, file=sys.stderr) as bar:
        for chunk in archive.chunks():
            yield chunk
            bar.update(len(chunk))
