"""Builds and uploads the next snapshot: the runs and cases that changed, then the lists of them.

Each object is entered in the ledger before it is uploaded.
"""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from jobs.redaction.scrubber import Scrubber
from jobs.snapshot.documents import DocumentBuilder
from jobs.snapshot.files import RunFiles, stage_files
from jobs.snapshot.recovery import as_secrets, recover_from_snapshot
from models.cabinet import Cabinet
from models.common import limits
from models.common.clock import in_seconds, now
from models.common.digests import sha256
from models.common.limits import batched
from models.formats.media_types import media_type
from models.job_queue import Lease
from models.publishing.run_secrets import read_secrets, remember_secrets
from models.publishing.surfaces import read_cabinet_id
from models.rules.cases import version_order
from models.rules.publishing import STATISTIC_ONLY
from models.rules.reports import SELECTION_VERSION, ReleaseReport
from models.snapshot import documents as public
from models.snapshot.contents import CaseView, Changes, RunView, StandingsView, View
from models.snapshot.documents import (
    BRANCH_DIGITS,
    copy_fields,
    document_key,
    encode,
    shard_of,
    snapshot_id,
)
from models.snapshot.ledger import (
    BRANCH,
    CASE,
    MODEL_LIST,
    RUN,
    SHARD,
    STANDINGS,
    adopt_objects,
    case_slot,
    find_entries,
    find_slots,
    stage_objects,
)
from models.tables.snapshot import ObjectState, SnapshotObject

# Not for ever, though they never change: a cache must let go of a run that is withdrawn.
CACHE_CONTROL = "public, max-age=3600, immutable"

_BATCH_OBJECTS = 400
_BATCH_BYTES = 32 * limits.MIB
_UPLOADS_AT_ONCE = 8


RETRY_SECONDS = 600

_RUNS, _CASES, _CASE_LIST = "runs", "cases", "case-list"
_LISTS_AT_ONCE = 100

P = TypeVar("P", bound=public.SnapshotModel)


class Uploader:
    """Uploads objects in batches. With `overwrite`, it also sends those that the bucket has."""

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
        """Make a temporary folder for the files of the next call of `fill`."""
        folder = tempfile.TemporaryDirectory(dir=self._scratch)
        return Path(self._folders.enter_context(folder))

    def pack(self, folder: str, document: public.SnapshotDocument) -> public.Stored:
        """Encode a document and return its key. Pass that to the next call of `fill`."""
        data = encode(document.model_dump(mode="json"))
        digest = sha256(data)
        stored = public.Stored(key=document_key(folder, digest), sha256=digest, size=len(data))
        self._contents[stored.key] = data
        self._bytes += len(data)
        return stored

    def fill(
        self,
        slot: str,
        document: public.Stored,
        *,
        parent: str,
        entry: public.SnapshotModel,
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
        self.retire_old(slot)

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

    def retire_old(self, slot: str) -> None:
        """Retire the slot's objects, except those that `fill` has just given it."""
        self._slots.add(slot)
        if len(self._slots) + len(self._rows) >= _BATCH_OBJECTS or self._bytes >= _BATCH_BYTES:
            self.send()

    def _upload(self, key: str) -> None:
        content, bucket = self._contents[key], self._cabinet.public
        if isinstance(content, Path):
            bucket.put_file(key, content, content_type=media_type(key), cache_control=CACHE_CONTROL)
        else:
            bucket.put(key, content, content_type=media_type(key), cache_control=CACHE_CONTROL)


class SnapshotBuilder:
    def __init__(self, cabinet: Cabinet, scrubber: Scrubber, uploader: Uploader) -> None:
        self._cabinet = cabinet
        self._scrubber = scrubber
        self._documents = DocumentBuilder(scrubber, cabinet.links)
        self._uploader = uploader

    def stage(self, changes: Changes, views: Iterable[View]) -> None:
        """Upload the runs and cases, then the shards that list them, and then the branches."""
        db = self._cabinet.db
        runs = {RUN + run_id for run_id in changes.run_ids}
        runs |= find_slots(db, RUN) if changes.everything else set()
        cases = find_slots(db, CASE) if changes.catalog else set()
        seen = {self._stage_view(view) for view in views}
        for slot in (runs | cases) - seen:
            self._uploader.retire_old(slot)
        self._uploader.send()

        shards = {shard_of(slot.removeprefix(RUN)) for slot in runs | seen if slot.startswith(RUN)}
        if changes.everything:
            shards |= {slot.removeprefix(SHARD) for slot in find_slots(db, SHARD)}
        self._stage_case_list()
        self._stage_shards(shards)
        self._uploader.send()

        branches = {shard[:BRANCH_DIGITS] for shard in shards}
        if changes.everything:
            branches |= {slot.removeprefix(BRANCH) for slot in find_slots(db, BRANCH)}
        self._stage_branches(branches)
        self._uploader.send()

    def index(self) -> public.Index:
        entries = find_entries(self._cabinet.db, (_RUNS, _CASE_LIST, MODEL_LIST, STANDINGS))
        branches = _by_prefix(map(public.Slice.model_validate_json, entries[_RUNS]))
        index = public.Index(
            snapshot_id="",
            generated_at=now(),
            cabinet=read_cabinet_id(self._cabinet.db),
            run_count=sum(branch.run_count for branch in branches),
            runs=branches,
            cases=public.Stored.model_validate_json(entries[_CASE_LIST][0]),
            models=public.Stored.model_validate_json(entries[MODEL_LIST][0]),
            standings=public.Stored.model_validate_json(entries[STANDINGS][0]),
            methods=public.METHODS,
        )
        return copy_fields(index, public.Index, snapshot_id=snapshot_id(index))

    def _stage_view(self, view: View) -> str:
        if isinstance(view, RunView):
            return self._stage_run(view)
        if isinstance(view, CaseView):
            return self._stage_case(view)
        if isinstance(view, StandingsView):
            self._stage_list(STANDINGS, self._documents.standings(view))
            return STANDINGS
        self._stage_list(MODEL_LIST, self._documents.models(view))
        return MODEL_LIST

    def _stage_run(self, view: RunView) -> str:
        document, files = self._scrub_run(view)
        stored = self._uploader.pack("runs", document)
        self._uploader.fill(
            RUN + view.run.id,
            stored,
            parent=SHARD + shard_of(view.run.id),
            entry=copy_fields(document, public.RunEntry, document=stored),
            files=files.copies,
            retry_at=in_seconds(RETRY_SECONDS) if files.retry else None,
        )
        return RUN + view.run.id

    def _scrub_run(self, view: RunView) -> tuple[public.RunDocument, RunFiles]:
        """Scrub a run's document and files, and start again whenever a new secret is found."""
        db, run, secrets = self._cabinet.db, view.run, view.secrets
        if run.policy_version == 0:
            record, reviews = json.loads(view.report.record), dict(view.reviews)
            values = recover_from_snapshot(self._cabinet, run.id, record, reviews, view.tree)
            if recovered := as_secrets(values, self._scrubber):
                remember_secrets(db, run.id, recovered, is_staging=False)
                secrets = read_secrets(db, run.id)
        while True:
            scrubber, files = self._scrubber.knowing(secrets), RunFiles()
            if view.tree and run.state not in STATISTIC_ONLY:
                released = view.released or ReleaseReport(selection_version=SELECTION_VERSION)
                folder = self._uploader.make_folder()
                files = stage_files(
                    self._cabinet.artifacts,
                    scrubber,
                    view.tree,
                    folder,
                    released.withheld,
                    released.selection_version,
                )
            document = self._documents.run(view, files, scrubber)
            if scrubber.found.keys() <= secrets.keys():
                return document, files
            remember_secrets(db, run.id, scrubber.found, is_staging=False)
            if secrets == (secrets := read_secrets(db, run.id)):
                return document, files

    def _stage_case(self, view: CaseView) -> str:
        slot = case_slot(view.version.slug, view.version.version)
        document = self._documents.case(view)
        if document.experimental and not document.run_count:
            self._uploader.retire_old(slot)
        else:
            stored = self._uploader.pack("cases", document)
            entry = copy_fields(document, public.CaseEntry, document=stored)
            self._uploader.fill(slot, stored, parent=_CASES, entry=entry)
        return slot

    def _stage_case_list(self) -> None:
        [(_, cases)] = self._listed(public.CaseEntry, "", [_CASES])
        cases.sort(key=lambda case: (case.slug, version_order(case.version), case.version))
        self._stage_list(_CASE_LIST, public.CaseList(cases=tuple(cases)))

    def _stage_list(self, slot: str, document: public.SnapshotDocument) -> None:
        stored = self._uploader.pack("lists", document)
        self._uploader.fill(slot, stored, parent=slot, entry=stored)

    def _stage_shards(self, prefixes: set[str]) -> None:
        for prefix, runs in self._listed(public.RunEntry, SHARD, prefixes):
            runs.sort(key=lambda run: (run.finished_at, run.id), reverse=True)
            parent = BRANCH + prefix[:BRANCH_DIGITS]
            self._stage_slice(SHARD, prefix, public.Shard(runs=tuple(runs)), len(runs), parent)

    def _stage_branches(self, prefixes: set[str]) -> None:
        for prefix, shards in self._listed(public.Slice, BRANCH, prefixes):
            count = sum(shard.run_count for shard in shards)
            self._stage_slice(
                BRANCH, prefix, public.Branch(shards=_by_prefix(shards)), count, _RUNS
            )

    def _stage_slice(
        self, kind: str, prefix: str, document: public.SnapshotDocument, run_count: int, parent: str
    ) -> None:
        if not run_count:
            self._uploader.retire_old(kind + prefix)
            return
        stored = self._uploader.pack("lists", document)
        entry = public.Slice(prefix=prefix, run_count=run_count, document=stored)
        self._uploader.fill(kind + prefix, stored, parent=parent, entry=entry)

    def _listed(
        self, entry: type[P], kind: str, names: Iterable[str]
    ) -> Iterator[tuple[str, list[P]]]:
        for batch in batched(sorted(names), _LISTS_AT_ONCE):
            entries = find_entries(self._cabinet.db, [kind + name for name in batch])
            for name in batch:
                yield name, list(map(entry.model_validate_json, entries[kind + name]))


def _by_prefix(slices: Iterable[public.Slice]) -> tuple[public.Slice, ...]:
    return tuple(sorted(slices, key=lambda each: each.prefix))
