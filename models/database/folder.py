"""Guards the folder of a SQLite database against deletion and a full disk.

A server keeps a reserve file beside the database. On a full disk it refuses new work, and gives the
reserve up in pieces to the writes that must go on, such as pruning and withdrawing.
"""

import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

from models.common.limits import MIB
from models.common.refusals import Unavailable

RESERVE_BYTES = 32 * MIB
WORKING_BYTES = 8 * MIB
"""The room that a write is given, which also covers the snapshot that follows it."""


class DatabaseFolder:
    def __init__(self, database: Path) -> None:
        self.database = database.absolute()
        self._reserve = Path(f"{self.database}.reserve")
        self._resizing = threading.Lock()
        self._watched: dict[Path, int | None] = {}

    def watch(self) -> None:
        """Note which files hold the database. The caller keeps a connection to them open."""
        files = (self.database, Path(f"{self.database}-wal"))
        self._watched = {file: _find_inode(file) for file in files}
        with suppress(Unavailable):
            self.check_room()

    def check_intact(self) -> None:
        """SQLite goes on committing to a deleted file, and all of that ends with the process."""
        for file, inode in self._watched.items():
            if _find_inode(file) != inode:
                raise Unavailable(
                    f"{file} was deleted or replaced while the server ran, so nothing can be "
                    "stored. Stop the server, restore a backup, and start it again."
                )

    def check_room(self) -> None:
        """Refuse new work unless the disk has room for it and for the whole reserve."""
        self.check_intact()
        with self._resizing:
            lacking = RESERVE_BYTES - self._reserved_bytes()
            if self._free_bytes() < lacking + WORKING_BYTES:
                raise Unavailable(
                    f"The disk that holds {self.database.parent} is full. Free space on it, or "
                    "dismiss runs and run `tcab prune`. Withdrawals still work."
                )
            if lacking and self._watched:
                # If another program has just taken the room, the next check says so.
                with suppress(OSError):
                    _allocate(self._reserve, RESERVE_BYTES)

    def make_room(self) -> None:
        """Give up as much of the reserve as the next write may need."""
        self.check_intact()
        with self._resizing:
            lacking = WORKING_BYTES - self._free_bytes()
            if lacking > 0 and (reserved := self._reserved_bytes()):
                os.truncate(self._reserve, max(0, reserved - lacking))

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.database.parent).free

    def _reserved_bytes(self) -> int:
        return self._reserve.stat().st_size if self._reserve.exists() else 0


def _find_inode(file: Path) -> int | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return file.stat().st_ino
    return None


def _allocate(path: Path, size: int) -> None:
    with path.open("ab") as file:
        if sys.platform == "darwin":  # It has no posix_fallocate.
            file.write(bytes(size - file.tell()))
        else:
            os.posix_fallocate(file.fileno(), 0, size)
