"""Stores and reads a run's uploaded files, which together are called its tree.

A tree is two objects in a bucket. The *pack* holds the bytes of all its files one after another,
and the *manifest* says where in the pack each path lies.

Each upload gets a key of its own and never changes. So a run switches trees by changing one
column, and the paths that a model chose never meet a file system.
"""

import io
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, Self

import orjson
from cachetools import LRUCache, cached

from models.common import limits
from models.common.digests import listing_sha256
from models.stores.buckets import Bucket, StoreError
from models.stores.packing import Dropped, Entry, Packer

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

TREES_PREFIX = "trees/"


@dataclass(frozen=True, slots=True)
class StoredTree:
    key: str
    digest: str
    """The SHA-256 of the paths and their bytes. It ignores the tar's order, times and modes."""
    file_count: int
    size: int
    paths: tuple[str, ...]
    dropped: tuple[Dropped, ...]


def store_tree(
    bucket: Bucket, source: BinaryIO, *, before_storing: Callable[[str], None] | None = None
) -> StoredTree:
    """Store the plain or gzip tar that `source` yields. A refused one leaves nothing behind.

    `before_storing` is given the tree's key before the first byte goes to the bucket.
    """
    key = TREES_PREFIX + uuid.uuid4().hex
    pack_key, manifest_key = tree_objects(key)
    with _temporary_pack() as pack:
        packer = Packer(source, pack)
        packer.run()
        pack.flush()
        files = packer.files
        manifest = orjson.dumps({"files": files}, default=tuple)
        if before_storing:
            before_storing(key)
        try:
            bucket.put_stream(pack_key, pack, content_type="application/octet-stream")
            bucket.put(manifest_key, manifest, content_type="application/json")
        except StoreError:
            with suppress(StoreError):
                delete_tree(bucket, key)
            raise
    size = sum(entry.size for entry in files.values())
    digest = listing_sha256({path: entry.sha256 for path, entry in files.items()})
    return StoredTree(key, digest, len(files), size, tuple(files), tuple(packer.dropped))


@contextmanager
def _temporary_pack() -> Iterator[BinaryIO]:
    try:
        # The file has no name, so a process that is killed leaves no unscrubbed tree behind.
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        raise StoreError(
            f"Could not unpack an upload in {tempfile.gettempdir()}: {error}"
        ) from error


def tree_objects(key: str) -> tuple[str, str]:
    """Return the keys of a tree's pack and manifest, in the order in which to copy them."""
    return f"{key}.pack", f"{key}.json"


def delete_tree(bucket: Bucket, key: str) -> None:
    bucket.delete(reversed(tree_objects(key)))
    with _manifests_lock:
        _manifests.pop((bucket, key), None)


# The cache's size is counted in files, and it has room for one tree of the largest size.
_manifests: LRUCache[object, Mapping[str, Entry]] = LRUCache(
    maxsize=limits.TREE_FILES + 1, getsizeof=lambda files: len(files) + 1
)
_manifests_lock = threading.Lock()


@cached(_manifests, key=lambda bucket, key: (bucket, key), lock=_manifests_lock)
def _read_manifest(bucket: Bucket, key: str) -> Mapping[str, Entry]:
    manifest = orjson.loads(bucket.read(tree_objects(key)[1]))
    return {path: Entry(*fields) for path, fields in manifest["files"].items()}


@dataclass(frozen=True, slots=True)
class Tree:
    """A stored tree. Asking for a path that is not in `files` raises KeyError."""

    bucket: Bucket
    key: str
    files: Mapping[str, Entry]
    """Each file's entry, under its path within the run's folder. The paths are sorted."""

    @classmethod
    def open(cls, bucket: Bucket, key: str) -> Self:
        return cls(bucket, key, _read_manifest(bucket, key))

    def stream(self, path: str, start: int = 0, length: int | None = None) -> Iterator[bytes]:
        entry = self.files[path]
        left = entry.size - start if length is None else min(length, entry.size - start)
        if left <= 0:
            return
        for chunk in self.bucket.stream(tree_objects(self.key)[0], entry.offset + start, left):
            left -= len(chunk)
            yield chunk
        if left:
            raise _cut_short(self.key)

    @contextmanager
    def local(self) -> Iterator["LocalTree"]:
        """Open the tree for reading many files, which downloads it once if it is on S3."""
        with self.bucket.local_file(tree_objects(self.key)[0]) as pack:
            ends = (entry.offset + entry.size for entry in self.files.values())
            if os.fstat(pack.fileno()).st_size < max(ends, default=0):
                raise _cut_short(self.key)
            yield LocalTree(self.files, pack)


def _cut_short(key: str) -> StoreError:
    return StoreError(f"The stored tree {key} is cut short. Restore it from a backup.")


@dataclass(frozen=True, slots=True)
class LocalTree:
    files: Mapping[str, Entry]
    _pack: BinaryIO

    def open(self, path: str) -> BinaryIO:
        """Open a seekable file. Each has its own position, so threads may read side by side."""
        return io.BufferedReader(_PackedFile(self._pack, self.files[path]))


class _PackedFile(io.RawIOBase):
    def __init__(self, pack: BinaryIO, entry: Entry) -> None:
        self._pack = pack
        self._entry = entry
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._entry.size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)[: self._left]
        count = os.preadv(self._pack.fileno(), [view], self._entry.offset + self._position)
        self._position += count
        return count

    def readall(self) -> bytes:
        # The inherited method would read 8 KiB at a time.
        chunks = []
        while chunk := os.pread(
            self._pack.fileno(), min(self._left, limits.GIB), self._entry.offset + self._position
        ):
            self._position += len(chunk)
            chunks.append(chunk)
        return b"".join(chunks)

    @property
    def _left(self) -> int:
        return max(0, self._entry.size - self._position)
