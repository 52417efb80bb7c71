"""Durability, locks and permissions on a local file system."""

import errno
import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sync_path(path: Path) -> None:
    """Make a file's bytes, or a folder's names, durable."""
    with _descriptor(path) as descriptor:
        os.fsync(descriptor)


def nearest_existing(folder: Path) -> Path:
    """Return `folder` if it exists, or else its nearest ancestor that does."""
    return next(path for path in (folder, *folder.parents) if os.path.lexists(path))


def is_writable_folder(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK | os.W_OK | os.X_OK)


def is_disk_full(error: BaseException | None) -> bool:
    """Tell whether a full disk caused the error, directly or through another."""
    match error:
        case None:
            return False
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return True
        case sqlite3.Error(sqlite_errorcode=sqlite3.SQLITE_FULL):
            return True
    return is_disk_full(error.__cause__)


@contextmanager
def locked_folder(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold `flock` on the folder itself, which leaves no lock file in it."""
    with _descriptor(folder) as descriptor:
        fcntl.flock(descriptor, how)
        yield


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
