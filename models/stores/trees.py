"""Stores and reads a run's uploaded files, which together are called its tree.

A tree is two objects in a bucket. The *pack* holds the bytes of all its files one after another,
and the *manifest* holds its `Listing`, which says where in the pack each path lies.

Each upload gets a key of its own and never changes. So a run switches trees by changing one
column, and the paths that a model chose never meet a file system.
"""

import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from cachetools import LRUCache, cached

from models.common import limits
from models.stores.buckets import Bucket, StoreError
from models.stores.inspection import FateFinder, inspect_tree
from models.stores.listing import Dropped, Entry, Listing, TreeNotes
from models.stores.local_tree import LocalTree
from models.stores.packing import Packer

TREES_PREFIX = "trees/"


@dataclass(frozen=True, slots=True)
class StoredTree:
    key: str
    listing: Listing
    dropped: tuple[Dropped, ...]
    notes: TreeNotes

    @property
    def digest(self) -> str:
        return self.listing.digest

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.listing.files)

    @property
    def file_count(self) -> int:
        return len(self.listing.files)

    @property
    def size(self) -> int:
        return self.listing.size


def new_tree_key() -> str:
    return TREES_PREFIX + uuid.uuid4().hex


def store_tree(
    bucket: Bucket,
    source: BinaryIO,
    *,
    find_fate: FateFinder | None = None,
    before_storing: Callable[[StoredTree], None] | None = None,
) -> StoredTree:
    """Store the plain or gzip tar that `source` yields. A refused one leaves nothing behind.

    `before_storing` is called before the first byte goes to the bucket, and may refuse the tree.
    """
    with _temporary_pack() as pack:
        packed = Packer(source, pack).run()
        notes = inspect_tree(packed.tree, packed.dropped, find_fate)
        notes = replace(notes, upload=packed.notes + notes.upload)
        stored = StoredTree(new_tree_key(), packed.tree.listing, packed.dropped, notes)
        if before_storing:
            before_storing(stored)
        _put_tree(bucket, stored, pack)
    return stored


def store_files(bucket: Bucket, source: BinaryIO, key: str) -> StoredTree:
    """Store a tar that is no run's directory, and so is not inspected, under a reserved key."""
    with _temporary_pack() as pack:
        packed = Packer(source, pack).run()
        stored = StoredTree(key, packed.tree.listing, packed.dropped, TreeNotes())
        _put_tree(bucket, stored, pack)
    return stored


def _put_tree(bucket: Bucket, stored: StoredTree, pack: BinaryIO) -> None:
    pack_key, manifest_key = tree_objects(stored.key)
    try:
        bucket.put_stream(pack_key, pack, content_type="application/octet-stream")
        bucket.put(manifest_key, stored.listing.encode(), content_type="application/json")
    except StoreError:
        with suppress(StoreError):
            delete_tree(bucket, stored.key)
        raise


@contextmanager
def unpack_tree(source: BinaryIO) -> Iterator[LocalTree]:
    """Open a tar's files for the length of the block, without storing them."""
    with _temporary_pack() as pack:
        yield Packer(source, pack).run().tree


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
_manifests: LRUCache[object, Listing] = LRUCache(
    maxsize=limits.TREE_FILES + 1, getsizeof=lambda listing: len(listing.files) + 1
)
_manifests_lock = threading.Lock()


@cached(_manifests, key=lambda bucket, key: (bucket, key), lock=_manifests_lock)
def _read_manifest(bucket: Bucket, key: str) -> Listing:
    return Listing.decode(bucket.read(tree_objects(key)[1]))


@dataclass(frozen=True, slots=True)
class Tree:
    """A stored tree. Asking for a path that is not in `files` raises KeyError."""

    bucket: Bucket
    key: str
    listing: Listing

    @property
    def files(self) -> Mapping[str, Entry]:
        return self.listing.files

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
    def local(self) -> Iterator[LocalTree]:
        """Open the tree for reading many files, which downloads it once if it is on S3."""
        with self.bucket.local_file(tree_objects(self.key)[0]) as pack:
            ends = (entry.offset + entry.size for entry in self.files.values())
            if os.fstat(pack.fileno()).st_size < max(ends, default=0):
                raise _cut_short(self.key)
            yield LocalTree(self.listing, pack)


def _cut_short(key: str) -> StoreError:
    return StoreError(f"The stored tree {key} is cut short. Restore it from a backup.")
