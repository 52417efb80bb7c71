"""`tcab report`, which stores a run's record and uploads its folder as a streamed tar."""

import os
import posixpath
import stat
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.terminal import (
    AsJson,
    fail,
    print_json,
    print_line,
    print_refusal,
    print_status,
)
from app.pages.formatting import byte_size, counted
from models.common.enums import Role
from models.common.refusals import InvalidInput, Refusal, escape_controls
from models.formats.run_directory import (
    GIT_INDEX,
    RECORD_NAME,
    WRITEUP_NAME,
    tar_chunks,
    tar_size,
)
from models.formats.text_files import file_fault, read_record, unreadable

_REPORT = """mutation ($record: JSON!, $secrets: [String!]) {
  reportRun(record: $record, secrets: $secrets) {
    id state uploadUrl variant { slug } amendments { reason }
  }
}"""
_DROPPED_SHOWN = 20


_CHUNK_BYTES = 1 << 20
_NEVER_SENT = {"node_modules", ".git"}


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="RUN_DIR", readable=False, help="Each holds run-record.json."),
    ],
    secret_names: Annotated[
        list[str] | None,
        typer.Option(
            "--secret-env",
            metavar="NAME",
            help="A variable that holds a key which the runs were given. Repeat it for each.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store runs' records and upload their files. It is safe to repeat."""
    secrets = _read_secrets(secret_names or [])
    backend = Backend.from_environment()
    backend.require_role(Role.DRIVER)
    results = []
    for folder in folders:
        results.append(result := _report_folder(backend, folder, secrets))
        if not (as_json or result["error"]):
            _print_reported(result)
    if as_json:
        print_json(results)
    if failed := sum(bool(result["error"]) for result in results):
        fail(f"{failed:,} of {counted(len(results), 'folder')} failed.")


def _read_secrets(names: list[str]) -> list[str]:
    """Read each variable. A name is never quoted, since it may be a key that was given in error."""
    if unset := [place for place, name in enumerate(names, 1) if not os.environ.get(name)]:
        raise InvalidInput(
            "Nothing was reported. --secret-env takes the name of an exported variable, with no $.",
            [f"--secret-env number {place}: no such variable, or an empty one" for place in unset],
        )
    return [os.environ[name] for name in names]


def _report_folder(backend: Backend, folder: Path, secrets: list[str]) -> Node:
    """Report one folder and return the result. A refusal is printed, and returned as `error`."""
    result: Node = {"folder": str(folder), "id": None, "error": None}
    try:
        _check_run_folder(folder)
        run = backend.query(_REPORT, record=read_record(folder / RECORD_NAME), secrets=secrets)
        result |= {"id": run["id"], "state": run["state"], "caseKnown": bool(run["variant"])}
        result["amended"] = bool(run["amendments"])
        archive = RunArchive(folder)
        result |= backend.upload(run["uploadUrl"], _with_progress(run["id"], archive), archive.size)
        result["url"] = f"{backend.url}/runs/{run['id']}"
    except Refusal as refusal:
        print_refusal(refusal, about=str(folder))
        result["error"] = {"message": refusal.message, **refusal.extensions}
    return result


def _print_reported(result: Node) -> None:
    files = f"{counted(result['fileCount'], 'file')}, {byte_size(result['size'])}"
    print_line(f"Reported {result['id']} ({result['state'].lower()}; {files}): {result['url']}")
    for entry in result["dropped"][:_DROPPED_SHOWN]:
        print_line(f"  dropped {entry['path']}: {entry['reason']}")
    if len(result["dropped"]) > _DROPPED_SHOWN:
        print_line(
            f"  dropped {len(result['dropped']) - _DROPPED_SHOWN:,} more; --json lists them all"
        )
    for note in result["notes"]:
        print_line(f"  {note}")
    if result["amended"]:
        print_status("  An operator has amended its record, and the amended one stays.")
    if not result["caseKnown"]:
        print_status(
            "  Its case version or variant is not in the catalog. It waits for `tcab ingest`."
        )


class RunArchive:
    """Lists the folder once, so that `size` is known before `chunks` reads any file.

    The writeup stays behind: it is added after the upload, and a reviewed tree cannot change.
    A symlink goes as a link and is never followed. Of `.git`, only the run's index goes.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = [entry for entry in _walk(folder) if entry.name != WRITEUP_NAME]
        self.size = tar_size(self._entries)

    def chunks(self) -> Iterator[bytes]:
        return tar_chunks(self._entries, self._content)

    def _content(self, entry: tarfile.TarInfo) -> Iterator[bytes]:
        if not entry.isfile():
            return
        path, left = self._folder / entry.name, entry.size
        try:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb", buffering=0) as file:
                while left and (chunk := file.read(min(left, _CHUNK_BYTES))):
                    left -= len(chunk)
                    yield chunk
                changed = left or file.read(1)
        except OSError as error:
            raise unreadable(str(path), error) from None
        if changed:
            raise file_fault(str(path), None, "changed during the upload; report the run again")


def _check_run_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise file_fault(str(folder), None, f"is not a folder; name one that holds {RECORD_NAME}")
    if (folder / RECORD_NAME).is_symlink():
        raise file_fault(str(folder / RECORD_NAME), None, "is a symlink, and none is followed")


def _walk(root: Path) -> Iterator[tarfile.TarInfo]:
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(root / folder) as listing:
                found = {each.name: each.stat(follow_symlinks=False) for each in listing}
        except OSError as error:
            raise unreadable(str(root / folder), error) from None
        for name in sorted(found):
            if not _is_sent(path := folder + name):
                continue
            if stat.S_ISDIR(found[name].st_mode):
                folders.append(f"{path}/")
            else:
                yield _describe(root, path, found[name])


def _is_sent(path: str) -> bool:
    return _NEVER_SENT.isdisjoint(path.split("/")) or path in (
        GIT_INDEX,
        posixpath.dirname(GIT_INDEX),
    )


def _describe(root: Path, name: str, status: os.stat_result) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISREG(status.st_mode):
        entry.size = status.st_size
    elif stat.S_ISLNK(status.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, str((root / name).readlink())
    else:
        entry.type = tarfile.FIFOTYPE
    return entry


def _with_progress(run_id: str, archive: RunArchive) -> Iterator[bytes]:
    label = escape_controls(f"Uploading {run_id} ({byte_size(archive.size)})")
    with typer.progressbar(length=archive.size, label=label, file=sys.stderr) as bar:
        for chunk in archive.chunks():
            yield chunk
            bar.update(len(chunk))
