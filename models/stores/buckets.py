"""What the cabinet asks of an object store, be it a folder or S3."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Protocol

from models.common.limits import KIB

CHUNK_BYTES = 256 * KIB


class StoreError(Exception):
    """A store failed. The message says what to mend, and holds no credential."""


class MissingObject(StoreError):
    def __init__(self, key: str) -> None:
        super().__init__(f"The store has no object {key!r}.")


class SwapLost(StoreError):
    def __init__(self, key: str) -> None:
        super().__init__(f"Another writer changed {key!r} first.")


@dataclass(frozen=True, slots=True)
class StoredObject:
    key: str
    size: int
    modified_at: datetime


def is_key(key: str) -> bool:
    """Whether every store reads `key` alike: as names between slashes, leading only down."""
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
        """Raises MissingObject."""

    def exists(self, key: str) -> bool: ...

    def stream(self, key: str, start: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Up to `length` bytes from `start`, in chunks. Iterating raises MissingObject."""

    def local_file(self, key: str) -> AbstractContextManager[BinaryIO]:
        """The object as a file to read for the length of a `with`. Raises MissingObject."""

    def find_versioned(self, key: str) -> tuple[bytes, str] | None:
        """The object, and the version that `swap` expects."""

    def swap(
        self,
        key: str,
        data: bytes,
        *,
        expected: str | None,
        content_type: str,
        cache_control: str | None = None,
    ) -> None:
        """Write only if the object is at version `expected` (None: absent), or raise SwapLost."""

    def list(self, prefix: str) -> Iterator[StoredObject]:
        """Every object whose key starts with `prefix`, in key order."""

    def delete(self, keys: Iterable[str]) -> None:
        """Keys that name nothing are passed over."""
