"""A run's directory on disk: its record, and its files as a tar that is never held whole."""

import os
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path

from models.formats.run_directory import RECORD_NAME, WRITEUP_NAME
from models.formats.tar_writer import tar_chunks, tar_size
from models.formats.text_files import file_fault, unreadable

_CHUNK_BYTES = 1 << 20
_NEVER_SENT = ("node_modules", ".git")


class Archive:
    """Lists the folder once, so that `size` is known before `chunks` reads any file.

    The writeup stays behind: it is added after the upload, and a reviewed tree cannot change.
    A symlink goes as a bare entry, which the backend drops and reports.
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


def check_run_folder(folder: Path) -> None:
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
        for name in sorted(found.keys() - _NEVER_SENT):
            if stat.S_ISDIR(found[name].st_mode):
                folders.append(f"{folder}{name}/")
            else:
                yield _describe(folder + name, found[name])


def _describe(name: str, status: os.stat_result) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISREG(status.st_mode):
        entry.size = status.st_size
    else:
        entry.type = tarfile.SYMTYPE if stat.S_ISLNK(status.st_mode) else tarfile.FIFOTYPE
    return entry
