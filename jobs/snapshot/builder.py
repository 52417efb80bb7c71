"""Stages the next snapshot: the runs and cases that changed, then each list that leads to them."""

import json
from collections.abc import Iterable, Iterator
from typing import TypeVar

from jobs.redaction.scrubber import Scrubber
from jobs.snapshot.documents import DocumentBuilder
from jobs.snapshot.files import RunFiles, stage_files
from jobs.snapshot.recovery import as_secrets, recover_from_snapshot
from jobs.snapshot.uploader import Uploader
from models.cabinet import Cabinet
from models.common.batching import batched
from models.common.clock import in_seconds, now
from models.publishing.run_secrets import read_secrets, remember_secrets
from models.rules.cases import version_order
from models.rules.publishing import STATISTIC_ONLY
from models.snapshot import documents as public
from models.snapshot.contents import CaseView, Changes, RunView, View
from models.snapshot.documents import BRANCH_DIGITS, narrowed, shard_of, snapshot_id
from models.snapshot.ledger import BRANCH, CASE, RUN, SHARD, find_entries, find_slots

RETRY_SECONDS = 600

_RUNS, _CASES, _CASE_LIST, _MODEL_LIST = "runs", "cases", "case-list", "model-list"
_LISTS_AT_ONCE = 100

P = TypeVar("P", bound=public.Part)


class SnapshotBuilder:
    def __init__(self, cabinet: Cabinet, scrubber: Scrubber, uploader: Uploader) -> None:
        self._cabinet = cabinet
        self._scrubber = scrubber
        self._documents = DocumentBuilder(scrubber, cabinet.links)
        self._uploader = uploader

    def stage(self, changes: Changes, views: Iterable[View]) -> None:
        """Each level is in the ledger before the level above it is made from the ledger."""
        db = self._cabinet.db
        runs = {RUN + run_id for run_id in changes.run_ids}
        runs |= find_slots(db, RUN) if changes.everything else set()
        cases = find_slots(db, CASE) if changes.catalog else set()
        seen = {self._stage_view(view) for view in views}
        for slot in (runs | cases) - seen:
            self._uploader.empty(slot)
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
        entries = find_entries(self._cabinet.db, (_RUNS, _CASE_LIST, _MODEL_LIST))
        branches = _by_prefix(map(public.Slice.model_validate_json, entries[_RUNS]))
        index = public.Index(
            snapshot_id="",
            generated_at=now(),
            run_count=sum(branch.run_count for branch in branches),
            runs=branches,
            cases=public.Stored.model_validate_json(entries[_CASE_LIST][0]),
            models=public.Stored.model_validate_json(entries[_MODEL_LIST][0]),
        )
        return narrowed(index, public.Index, snapshot_id=snapshot_id(index))

    def _stage_view(self, view: View) -> str:
        if isinstance(view, RunView):
            return self._stage_run(view)
        if isinstance(view, CaseView):
            return self._stage_case(view)
        self._stage_list(_MODEL_LIST, self._documents.models(view))
        return _MODEL_LIST

    def _stage_run(self, view: RunView) -> str:
        document, files = self._scrub_run(view)
        stored = self._uploader.pack("runs", document)
        self._uploader.fill(
            RUN + view.run.id,
            stored,
            parent=SHARD + shard_of(view.run.id),
            entry=narrowed(document, public.RunEntry, document=stored),
            files=files.copies,
            retry_at=in_seconds(RETRY_SECONDS) if files.retry else None,
        )
        return RUN + view.run.id

    def _scrub_run(self, view: RunView) -> tuple[public.RunDocument, RunFiles]:
        """A secret that turns up here, as in a new review, has the whole run released again."""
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
                withheld = view.released.withheld if view.released else ()
                folder = self._uploader.make_folder()
                files = stage_files(self._cabinet.artifacts, scrubber, view.tree, folder, withheld)
            document = self._documents.run(view, files, scrubber)
            if scrubber.found.keys() <= secrets.keys():
                return document, files
            remember_secrets(db, run.id, scrubber.found, is_staging=False)
            if secrets == (secrets := read_secrets(db, run.id)):
                return document, files

    def _stage_case(self, view: CaseView) -> str:
        slot = f"{CASE}{view.version.slug}/{view.version.version}"
        document = self._documents.case(view)
        if document.experimental and not document.run_count:
            self._uploader.empty(slot)
        else:
            stored = self._uploader.pack("cases", document)
            entry = narrowed(document, public.CaseEntry, document=stored)
            self._uploader.fill(slot, stored, parent=_CASES, entry=entry)
        return slot

    def _stage_case_list(self) -> None:
        [(_, cases)] = self._listed(public.CaseEntry, "", [_CASES])
        cases.sort(key=lambda case: (case.slug, version_order(case.version), case.version))
        self._stage_list(_CASE_LIST, public.CaseList(cases=tuple(cases)))

    def _stage_list(self, slot: str, document: public.Document) -> None:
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
        self, kind: str, prefix: str, document: public.Document, run_count: int, parent: str
    ) -> None:
        if not run_count:
            self._uploader.empty(kind + prefix)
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
