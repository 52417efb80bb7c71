"""Takes objects to the public bucket in batches, each entered in the ledger before it leaves."""

import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from models.cabinet import Cabinet
from models.common import limits
from models.common.digests import sha256
from models.formats.media_types import media_type
from models.job_queue import Lease
from models.snapshot.documents import Document, Part, Stored, document_key, encode
from models.snapshot.ledger import adopt_objects, stage_objects
from models.tables.snapshot import ObjectState, SnapshotObject

# Not for ever, though they never change: a cache must let go of a run that is withdrawn.
CACHE_CONTROL = "public, max-age=3600, immutable"

_BATCH_OBJECTS = 400
_BATCH_BYTES = 32 * limits.MIB
_UPLOADS_AT_ONCE = 8


class Uploader:
    """With `overwrite`, an object is sent even if the ledger says that the bucket has it."""

    def __init__(self, cabinet: Cabinet, lease: Lease, scratch: Path, *, overwrite: bool) -> None:
        self._overwrite = overwrite
        self._scratch = scratch
        self._cabinet = cabinet
        self._lease = lease
        self._slots: set[str] = set()
        self._rows: dict[str, SnapshotObject] = {}
        self._contents: dict[str, bytes | Path] = {}
        self._bytes = 0
        self._folders = ExitStack()
        self._last_sent: list[str] = []

    def __enter__(self) -> "Uploader":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._folders.close()
        # They may have arrived after the next writer had cleaned up for us. A writer that wakes
        # from a freeze can meet a timeout before it learns that its lease is gone.
        if error:
            adopt_objects(self._cabinet.db, self._last_sent, abandoned=True)

    def make_folder(self) -> Path:
        """A place for the files of the next slot that is filled."""
        folder = tempfile.TemporaryDirectory(dir=self._scratch)
        return Path(self._folders.enter_context(folder))

    def pack(self, folder: str, document: Document) -> Stored:
        """Name a document, which must go into the next slot that is filled."""
        data = encode(document.model_dump(mode="json"))
        digest = sha256(data)
        stored = Stored(key=document_key(folder, digest), sha256=digest, size=len(data))
        self._contents[stored.key] = data
        self._bytes += len(data)
        return stored

    def fill(
        self,
        slot: str,
        document: Stored,
        *,
        parent: str,
        entry: Part,
        files: Mapping[str, Path] | None = None,
        retry_at: datetime | None = None,
    ) -> None:
        for key, path in (files or {}).items():
            self._rows[key] = SnapshotObject(key=key, slot=slot, state=ObjectState.STAGED)
            self._contents[key] = path
            self._bytes += path.stat().st_size
        self._rows[document.key] = SnapshotObject(
            key=document.key,
            slot=slot,
            state=ObjectState.STAGED,
            parent=parent,
            entry=entry.model_dump_json(),
            due_at=retry_at,
        )
        self._add(slot)

    def empty(self, slot: str) -> None:
        self._add(slot)

    def send(self) -> None:
        if not self._slots:
            return
        live = stage_objects(self._cabinet.db, self._lease, self._slots, list(self._rows.values()))
        self._last_sent = [key for key in self._rows if self._overwrite or key not in live]
        pool = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
        try:
            list(pool.map(self._upload, self._last_sent))
        finally:
            pool.shutdown(cancel_futures=True)
        self._folders.close()
        self._slots, self._rows, self._contents, self._bytes = set(), {}, {}, 0

    def _add(self, slot: str) -> None:
        self._slots.add(slot)
        if len(self._slots) + len(self._rows) >= _BATCH_OBJECTS or self._bytes >= _BATCH_BYTES:
            self.send()

    def _upload(self, key: str) -> None:
        content, bucket = self._contents[key], self._cabinet.public
        if isinstance(content, Path):
            bucket.put_file(key, content, content_type=media_type(key), cache_control=CACHE_CONTROL)
        else:
            bucket.put(key, content, content_type=media_type(key), cache_control=CACHE_CONTROL)
