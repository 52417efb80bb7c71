"""The interface of an object store, which is a folder or S3."""

import io
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol

from models.common.limits import KIB

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CHUNK_BYTES = 256 * KIB


class StoreError(Exception):
    """A store failed. The message says what to mend, and holds no credential."""


class MissingObject(StoreError):
    def __init__(self, key: str) -> None:
        super().__init__(f"The store has no object {key!r}.")


class WriteConflict(StoreError):
    def __init__(self, key: str) -> None:
        super().__init__(f"Another writer changed {key!r} first.")


@dataclass(frozen=True, slots=True)
class StoredObject:
    key: str
    size: int
    modified_at: datetime


def is_key(key: str) -> bool:
    """Tell whether `key` is a relative path with no NUL and no empty, `.` or `..` part."""
    return "\0" not in key and {"", ".", ".."}.isdisjoint(key.split("/"))


def check_key(key: str) -> None:
    if not is_key(key):
        raise StoreError(f"{key!r} cannot be the key of an object.")


class Bucket(Protocol):
    """Objects by key. A write is whole and durable when it returns, or did not happen."""

    def put(
        self, key: str, data: bytes, *, content_type: str, cache_control: str | None = None
    ) -> None: ...

    def put_file(
        self, key: str, path: Path, *, content_type: str, cache_control: str | None = None
    ) -> None: ...

    def put_stream(self, key: str, file: BinaryIO, *, content_type: str) -> None:
        """Write an open, seekable file from its start. It may be closed afterwards."""

    def discard_unfinished(self, key: str) -> None:
        """Remove what a killed process left of its write to `key`, which nobody is writing now."""

    def read(self, key: str) -> bytes:
        """Return the object's bytes, or raise MissingObject."""

    def exists(self, key: str) -> bool: ...

    def stream(self, key: str, start: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Up to `length` bytes from `start`, in chunks. Iterating raises MissingObject."""

    def local_file(self, key: str) -> AbstractContextManager[BinaryIO]:
        """The object as a file to read for the length of a `with`. Raises MissingObject."""

    def find_versioned(self, key: str) -> tuple[bytes, str] | None:
        """Return the object and the version that `swap` expects, or None if it is absent."""

    def swap(
        self,
        key: str,
        data: bytes,
        *,
        expected: str | None,
        content_type: str,
        cache_control: str | None = None,
    ) -> None:
        """Write if the object is at version `expected` (None: absent), or raise WriteConflict."""

    def list(self, prefix: str) -> Iterator[StoredObject]:
        """Every object whose key starts with `prefix`, in key order."""

    def delete(self, keys: Iterable[str]) -> None:
        """Delete the objects, ignoring keys that do not exist."""


class ChunkReader(io.RawIOBase):
    """Reads an iterator of chunks as a file, on demand. An empty chunk ends the file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if count := self._chunk.readinto(buffer):
            return count
        self._chunk = io.BytesIO(next(self._chunks, b""))
        return self._chunk.readinto(buffer)
