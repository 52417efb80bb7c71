"""A bucket that is a folder, shared safely by any number of processes on one machine."""

import errno
import fcntl
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from models.common.digests import sha256
from models.common.disk import locked_folder, sync_path
from models.stores.buckets import (
    CHUNK_BYTES,
    MissingObject,
    StoredObject,
    StoreError,
    WriteConflict,
    check_key,
    is_key,
)

SCRATCH = ".partial"
ABSENT = {errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG}


class FolderBucket:
    """Objects are written in `scratch`, on the same file system, and then moved into place.

    It defaults to a hidden folder of `root` that no key reaches; a public bucket names one
    outside. Media types are not kept: whoever serves the folder goes by the name.
    """

    def __init__(self, root: Path, *, scratch: Path | None = None) -> None:
        self.root = root
        self._scratch = scratch or root / SCRATCH
        self._has_swept = False

    def put(
        self, key: str, data: bytes, *, content_type: str, cache_control: str | None = None
    ) -> None:
        with self._staged(key, lambda staged: staged.write_bytes(data)) as staged:
            self._move(staged, key)

    def put_file(
        self, key: str, path: Path, *, content_type: str, cache_control: str | None = None
    ) -> None:
        with self._staged(key, lambda staged: shutil.copyfile(path, staged)) as staged:
            self._move(staged, key)

    def put_stream(self, key: str, file: BinaryIO, *, content_type: str) -> None:
        def write(staged: Path) -> None:
            file.seek(0)
            with staged.open("wb") as target:
                shutil.copyfileobj(file, target, CHUNK_BYTES)

        with self._staged(key, write) as staged:
            self._move(staged, key)

    def discard_unfinished(self, key: str) -> None:
        with self._as_store_error("clear the unfinished writes of", key):
            self._sweep()

    def read(self, key: str) -> bytes:
        with self._reading(key) as path:
            return path.read_bytes()

    def exists(self, key: str) -> bool:
        with suppress(MissingObject), self._reading(key) as path:
            return path.is_file()
        return False

    def stream(self, key: str, start: int = 0, length: int | None = None) -> Iterator[bytes]:
        with self._reading(key) as path, path.open("rb", buffering=0) as file:
            left = os.fstat(file.fileno()).st_size if length is None else length
            file.seek(start)
            while chunk := file.read(min(left, CHUNK_BYTES)):
                left -= len(chunk)
                yield chunk

    @contextmanager
    def local_file(self, key: str) -> Iterator[BinaryIO]:
        if not self.exists(key):
            raise MissingObject(key)
        with (self.root / key).open("rb") as file:
            yield file

    def find_versioned(self, key: str) -> tuple[bytes, str] | None:
        try:
            data = self.read(key)
        except MissingObject:
            return None
        return data, sha256(data)

    def swap(
        self,
        key: str,
        data: bytes,
        *,
        expected: str | None,
        content_type: str,
        cache_control: str | None = None,
    ) -> None:
        with self._staged(key, lambda staged: staged.write_bytes(data)) as staged:
            self.root.mkdir(parents=True, exist_ok=True)
            with locked_folder(self.root):
                found = self.find_versioned(key)
                if (found[1] if found else None) != expected:
                    raise WriteConflict(key)
                self._move(staged, key)

    def list(self, prefix: str) -> Iterator[StoredObject]:
        folder = prefix[: prefix.rfind("/") + 1]
        if not folder or _is_visible(folder.removesuffix("/")):
            with self._as_store_error("list", prefix):
                yield from self._walk(folder, prefix)

    def delete(self, keys: Iterable[str]) -> None:
        changed = set()
        for key in keys:
            with self._as_store_error("delete", key):
                if self.exists(key):
                    (self.root / key).unlink(missing_ok=True)
                    changed.add(self._prune((self.root / key).parent))
        for folder in changed:
            with self._as_store_error("delete from", str(folder)), suppress(FileNotFoundError):
                sync_path(folder)

    def _walk(self, folder: str, prefix: str) -> Iterator[StoredObject]:
        try:
            with os.scandir(self.root / folder) as entries:
                names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
        except (FileNotFoundError, NotADirectoryError):
            return
        for key in (folder + name for name in names):
            if not key.startswith(prefix) or key == f"{SCRATCH}/":
                continue
            if key.endswith("/"):
                yield from self._walk(key, prefix)
                continue
            with suppress(FileNotFoundError):  # Deleted since the folder was read.
                status = (self.root / key).stat()
                yield StoredObject(
                    key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC)
                )

    def _prune(self, folder: Path) -> Path:
        """Remove emptied folders, whose names may hold a run's id. Returns the first one left."""
        with suppress(OSError):
            while folder != self.root:
                folder.rmdir()
                folder = folder.parent
        return folder

    @contextmanager
    def _staged(self, key: str, write: Callable[[Path], object]) -> Iterator[Path]:
        check_key(key)
        if not _is_visible(key):
            raise StoreError(f"Keys under {SCRATCH}/ are reserved.")
        with self._as_store_error("write", key), ExitStack() as stack:
            self._scratch.mkdir(parents=True, exist_ok=True)
            if not self._has_swept:
                self._sweep()
            staged = self._scratch / uuid.uuid4().hex
            # Keeps a sweep from finding the new file before it is locked.
            with locked_folder(self._scratch, fcntl.LOCK_SH):
                fcntl.flock(stack.enter_context(staged.open("xb")), fcntl.LOCK_EX)
            stack.callback(staged.unlink, missing_ok=True)
            write(staged)
            sync_path(staged)
            yield staged

    def _sweep(self) -> None:
        """Delete what killed writers left behind. A live writer holds a lock on its file."""
        self._has_swept = True
        paths = []
        with suppress(FileNotFoundError), locked_folder(self._scratch):
            paths = list(self._scratch.iterdir())
        for path in paths:
            with suppress(BlockingIOError, FileNotFoundError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink()

    def _move(self, staged: Path, key: str) -> None:
        target = self.root / key
        while staged.exists():
            # A delete may prune the folder between its making and the move.
            with suppress(FileNotFoundError):
                _make_folder(target.parent)
                staged.replace(target)
                break
        else:
            raise StoreError(f"{staged} was removed while {key!r} was being written.")
        sync_path(target.parent)

    @contextmanager
    def _reading(self, key: str) -> Iterator[Path]:
        if not _is_visible(key):
            raise MissingObject(key)
        with self._as_store_error("read", key):
            try:
                yield self.root / key
            except OSError as error:
                if error.errno in ABSENT:
                    raise MissingObject(key) from None
                raise

    @contextmanager
    def _as_store_error(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"Could not {verb} {key!r} in {self.root}: {error}") from error


def _is_visible(key: str) -> bool:
    return is_key(key) and key.partition("/")[0] != SCRATCH


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_path(folder.parent)
