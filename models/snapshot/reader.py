"""Reads a snapshot from a folder, a URL or a bucket, and checks each object against its digest."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from models.common import limits
from models.config.links import REFERENCES_PREFIX
from models.snapshot import documents as public
from models.snapshot.documents import INDEX_KEY, shard_of
from models.stores.buckets import MissingObject, StoreError, is_key
from models.stores.folder_bucket import FolderBucket

Fetch = Callable[[str], Iterator[bytes]]
D = TypeVar("D", bound=public.SnapshotDocument)


class BrokenSnapshot(Exception):
    """The object `key` is missing, unreadable, or not what the snapshot says it is."""

    def __init__(self, key: str, fault: str) -> None:
        super().__init__(f"{key}: {fault}")
        self.key = key


class MissingFromSnapshot(BrokenSnapshot):
    pass


class Snapshot:
    """The snapshot that was current when it was opened. `fetch` may be a bucket's `stream`."""

    def __init__(self, fetch: Fetch) -> None:
        self.fetch = fetch
        self.index = _parse(public.Index, INDEX_KEY, b"".join(self._chunks(INDEX_KEY, limits.MIB)))

    def reopen(self) -> "Snapshot":
        """Open the snapshot that is current now, in the same place."""
        return Snapshot(self.fetch)

    def cases(self) -> tuple[public.CaseEntry, ...]:
        return self.load(public.CaseList, self.index.cases).cases

    def case(self, entry: public.CaseEntry) -> public.CaseDocument:
        return self.load(public.CaseDocument, entry.document)

    def models(self) -> tuple[public.Ring, ...]:
        return self.load(public.ModelList, self.index.models).models

    def standings(self) -> tuple[public.GroupStandings, ...]:
        """Return the standings of all cases, then each group's. An older snapshot has none."""
        stored = self.index.standings
        return self.load(public.StandingsList, stored).groups if stored else ()

    def runs(self) -> list[public.RunEntry]:
        """Every run, the last to finish first."""
        return sorted(self._runs(""), key=lambda run: (run.finished_at, run.id), reverse=True)

    def find_run(self, run_id: str) -> public.RunEntry | None:
        return next((run for run in self._runs(shard_of(run_id)) if run.id == run_id), None)

    def run(self, entry: public.RunEntry) -> public.RunDocument:
        return self.load(public.RunDocument, entry.document)

    def find_reference_file(self, key: str) -> bytes | None:
        """Return a script reference's frame or log, which has no digest and may be gone."""
        if not (is_key(key) and key.startswith(REFERENCES_PREFIX)):
            raise BrokenSnapshot(key, "is not the key of a reference's file")
        try:
            return b"".join(self._chunks(key, limits.SNAPSHOT_DOCUMENT_BYTES))
        except MissingFromSnapshot:
            return None

    def load(self, kind: type[D], stored: public.Stored) -> D:
        if stored.size > limits.SNAPSHOT_DOCUMENT_BYTES:
            raise BrokenSnapshot(stored.key, f"is too large to read, at {stored.size:,} bytes")
        return _parse(kind, stored.key, self.read(stored))

    def read(self, stored: public.Stored) -> bytes:
        return b"".join(self.stream(stored))

    def stream(self, stored: public.Stored) -> Iterator[bytes]:
        """Yield the object in chunks, and raise after the last one if its digest is wrong."""
        digest, size = hashlib.sha256(), 0
        for chunk in self._chunks(stored.key, stored.size):
            digest.update(chunk)
            size += len(chunk)
            yield chunk
        if (digest.hexdigest(), size) != (stored.sha256, stored.size):
            raise BrokenSnapshot(stored.key, "does not have the digest and size given for it")
        if Path(stored.key).stem != stored.sha256:
            raise BrokenSnapshot(stored.key, "is not named by its digest")

    def _runs(self, shard: str) -> Iterator[public.RunEntry]:
        """Return the runs of one shard, or with an empty name those of all."""
        for branch in self.index.runs:
            if not shard or shard.startswith(branch.prefix):
                for part in self.load(public.Branch, branch.document).shards:
                    if shard in ("", part.prefix):
                        yield from self.load(public.Shard, part.document).runs

    def _chunks(self, key: str, most: int) -> Iterator[bytes]:
        left = most
        try:
            for chunk in self.fetch(key):
                if (left := left - len(chunk)) < 0:
                    raise BrokenSnapshot(key, f"is longer than {most:,} bytes")
                yield chunk
        except MissingObject:
            raise MissingFromSnapshot(key, "is missing") from None
        except (StoreError, httpx.HTTPError, httpx.InvalidURL) as error:
            raise BrokenSnapshot(key, f"could not be read: {error}") from None


@contextmanager
def open_snapshot(location: str | Path) -> Iterator[Snapshot]:
    """Open the snapshot at a folder or URL, or at the `index.json` in one."""
    root = str(location).removesuffix(INDEX_KEY)
    if not root.startswith(("http://", "https://")):
        yield Snapshot(FolderBucket(Path(root)).stream)
        return
    with httpx.Client(timeout=60, follow_redirects=True) as client:
        yield Snapshot(partial(_download, client, root.rstrip("/")))


def _download(client: httpx.Client, root: str, key: str) -> Iterator[bytes]:
    with client.stream("GET", f"{root}/{quote(key)}") as answer:
        if answer.status_code == httpx.codes.NOT_FOUND:
            raise MissingObject(key)
        if not answer.is_success:
            raise StoreError(f"HTTP {answer.status_code}")
        yield from answer.iter_bytes()


def _parse(kind: type[D], key: str, data: bytes) -> D:
    try:
        return kind.model_validate_json(data)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "its text"
        raise BrokenSnapshot(key, f"is not a {kind.__name__}: {where}: {fault['msg']}") from None
