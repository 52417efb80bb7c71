"""Stores a batch of runs from the original's snapshot, as runs that are already published.

A batch is a tar that holds, for each run N from 0, its document `N.json` and its files `N.tar`.
The files are stored first, and then one transaction adds every run that can be taken. So an import
that is cut short leaves whole runs only, and the next one passes over them.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache
from typing import Any, BinaryIO

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, select

from models.accounts.authors import add_author, find_authors
from models.cabinet import Cabinet
from models.common import limits
from models.common.clock import now
from models.common.enums import (
    AuditAction,
    ChangeKind,
    PublicationStatus,
    SurfaceKind,
    SurfaceState,
    TaskKind,
    Visibility,
)
from models.common.refusals import (
    CaseUnknown,
    Conflict,
    InvalidInput,
    NeverPublishable,
    Refusal,
    TooLarge,
    quoted,
)
from models.database.connection import Database, insert_rows
from models.database.locks import lock_catalog
from models.figures.scores import grade_columns, refresh_public, set_figures
from models.formats.media import list_imported_media
from models.formats.original_snapshot import ImportedRun, parse_run
from models.formats.records import RunRecord
from models.formats.text_files import load_object
from models.rules.access import Caller
from models.rules.checklists import Rubric
from models.rules.publishing import check_publishable
from models.rules.reports import SELECTION_VERSION, ReleaseReport
from models.rules.reviewing import check_assessment, check_reviewable, in_rubric_order
from models.runs.reporting import derive_columns, find_variant, new_report, record_columns
from models.runs.uploads import keep_trees, reserve_trees
from models.stores.local_tree import LocalTree
from models.stores.trees import StoredTree, store_files, unpack_tree
from models.tables.accounts import AuditEntry
from models.tables.catalog import Variant
from models.tables.publishing import ReleaseTask, SnapshotChange, Surface
from models.tables.reviews import Review
from models.tables.runs import Run, RunImport, RunTree

_TREES_AT_ONCE = 8
_NOTHING_SENT = "This run was imported. Nothing was sent to a host."
_UNSETTLED = (
    "An earlier release of this run may still be at this cabinet's hosts. Import it again once "
    "`tcab withdraw` has taken that down."
)


class ImportOutcome(StrEnum):
    IMPORTED = auto()
    UNCHANGED = auto()
    REFUSED = auto()


@dataclass
class BatchEntry:
    """One run of a batch. It counts as imported until it is refused, or found to be here."""

    number: int
    outcome: ImportOutcome = ImportOutcome.IMPORTED
    refusal: Refusal | None = None

    def refuse(self, refusal: Refusal) -> None:
        self.outcome, self.refusal = ImportOutcome.REFUSED, refusal


@dataclass(frozen=True)
class NewAuthor:
    """`username` is None in a dry run, which makes no account."""

    author: str
    display_name: str
    username: str | None


@dataclass(frozen=True)
class BatchResult:
    entries: list[BatchEntry]
    authors: list[NewAuthor]


@dataclass
class _Candidate:
    entry: BatchEntry
    run: ImportedRun
    rubric: Rubric = field(init=False)
    tree: StoredTree = field(init=False)


def import_batch(
    cabinet: Cabinet,
    source: BinaryIO,
    *,
    by: Caller,
    dry_run: bool,
    holds_secret: Callable[[str], bool],
    policy_version: int,
) -> BatchResult:
    """`holds_secret` and `policy_version` are those of the scrubber that the runs will pass."""
    with unpack_tree(source) as batch:
        entries = [BatchEntry(number) for number in range(_count_documents(batch))]
        with cabinet.db.read() as session:
            candidates = _admit(session, list(_read(batch, entries, holds_secret)))
            if dry_run or not candidates:
                authors = _list_new_authors(session, candidates).items()
                return BatchResult(entries, [NewAuthor(*each, None) for each in authors])
        with reserve_trees(cabinet, len(candidates)) as keys:
            _store_trees(cabinet, batch, candidates, keys)
            with cabinet.db.write() as session:
                # Checked again, since an ingest, a driver or another import may have come between.
                lock_catalog(session)
                candidates = _admit(session, candidates)
                added = [
                    NewAuthor(author, name, add_author(session, author, name, by=by).username)
                    for author, name in _list_new_authors(session, candidates).items()
                ]
                _add_runs(session, candidates, by, policy_version)
                keep_trees(session, [each.tree.key for each in candidates])
    return BatchResult(entries, added)


def finish_import(db: Database) -> None:
    """Have the snapshot show the imported runs now, since no further batch is to be waited for."""
    with db.write() as session:
        waiting = sa.update(SnapshotChange).filter_by(kind=ChangeKind.IMPORT)
        session.exec(waiting.values(kind=ChangeKind.RUN))


def _count_documents(batch: LocalTree) -> int:
    sizes = {name: entry.size for name, entry in batch.files.items() if name.endswith(".json")}
    limits.check_batch("The import", sizes)
    if sizes.keys() != {f"{number}.json" for number in range(len(sizes))}:
        raise InvalidInput("An import's documents must be named 0.json, 1.json and so on.")
    if sum(sizes.values()) > limits.IMPORT_DOCUMENT_BYTES:
        raise TooLarge(f"The documents total more than {limits.IMPORT_DOCUMENT_BYTES:,} bytes.")
    return len(sizes)


def _read(
    batch: LocalTree, entries: list[BatchEntry], holds_secret: Callable[[str], bool]
) -> Iterator[_Candidate]:
    for entry in entries:
        try:
            with batch.open(f"{entry.number}.json") as file:
                run = parse_run(load_object(file.read(), "The run's document"))
            if holds_secret(run.record.id):
                raise NeverPublishable("The run's id looks like a key, and it would be public.")
            yield _Candidate(entry, run)
        except Refusal as refusal:
            entry.refuse(refusal)


def _admit(session: Session, candidates: list[_Candidate]) -> list[_Candidate]:
    """Return the runs that are new and can be taken, and note the outcome of the others."""
    stored = select(Run.id, RunImport.digest).outerjoin(RunImport)
    ids = [each.run.record.id for each in candidates]
    digests: dict[str, str | None] = dict(session.exec(stored.where(col(Run.id).in_(ids))).all())
    # After a restore, the hosts may have something of a run that the cabinet lacks.
    hosted = select(Surface.run_id).where(Surface.state != SurfaceState.REMOVED)
    unsettled = set(session.exec(hosted.where(col(Surface.run_id).in_(ids))))
    variants: dict[tuple[str, ...], Any] = {}
    find_rubric = cache(lambda variant_id: session.get_one(Variant, variant_id).rubric)
    admitted = []
    for candidate in candidates:
        run, record = candidate.run, candidate.run.record
        if candidate.entry.refusal:
            continue
        try:
            if record.id in digests:
                _check_same(run, digests[record.id])
                candidate.entry.outcome = ImportOutcome.UNCHANGED
                continue
            if record.id in unsettled:
                raise Conflict(_UNSETTLED)
            if (named := _variant_of(record)) not in variants:
                variants[named] = find_variant(session, record)
            variant_id, test_type = variants[named]
            if variant_id is None:
                raise CaseUnknown(
                    f"The catalog has no {' '.join(named)}. Add it to the backend's checkout, "
                    "run `tcab ingest`, and import again."
                )
            check_publishable(record.state, test_type, reviews=len(run.reviews), has_tree=True)
            candidate.rubric = find_rubric(variant_id)
            if run.reviews:
                check_reviewable(test_type)
                _check_reviews(run, candidate.rubric)
        except Refusal as refusal:
            candidate.entry.refuse(refusal)
        else:
            digests[record.id] = run.digest
            admitted.append(candidate)
    return admitted


def _variant_of(record: RunRecord) -> tuple[str, ...]:
    return record.case_slug, record.case_version, record.variant


def _check_same(run: ImportedRun, imported_digest: str | None) -> None:
    if imported_digest is None:
        raise Conflict("A run with this id was reported here, and stays as it is.")
    if imported_digest != run.digest:
        raise Conflict(
            "A run with this id was imported with another record or other reviews, "
            "and stays as it is."
        )


def _check_reviews(run: ImportedRun, rubric: Rubric) -> None:
    written = Counter(review.author for review in run.reviews)
    for review in run.reviews:
        if written[review.author] > 1:
            raise InvalidInput(f"The run has more than one review by {quoted(review.reviewer)}.")
        try:
            check_assessment(rubric, review.assessment)
        except Refusal as refusal:
            message = f"Review by {quoted(review.reviewer)}: {refusal.message}"
            raise type(refusal)(message, refusal.details) from None


def _list_new_authors(session: Session, candidates: list[_Candidate]) -> dict[str, str]:
    """Return the display name of each author who has no account yet."""
    names = _list_authors(candidates)
    known = find_authors(session, names)
    return {author: name for author, name in names.items() if author not in known}


def _list_authors(candidates: list[_Candidate]) -> dict[str, str]:
    return {review.author: review.reviewer for each in candidates for review in each.run.reviews}


def _store_trees(
    cabinet: Cabinet, batch: LocalTree, candidates: list[_Candidate], keys: list[str]
) -> None:
    def store(candidate: _Candidate, key: str) -> None:
        try:
            if (name := f"{candidate.entry.number}.tar") not in batch.files:
                raise InvalidInput(f"The import lacks {name}.")
            with batch.open(name) as files:
                candidate.tree = store_files(cabinet.artifacts, files, key)
        except Refusal as refusal:
            candidate.entry.refuse(refusal)

    with ThreadPoolExecutor(_TREES_AT_ONCE) as pool:
        list(pool.map(store, candidates, keys))


def _add_runs(
    session: Session, candidates: list[_Candidate], by: Caller, policy_version: int
) -> None:
    accounts = find_authors(session, _list_authors(candidates))
    derived: dict[tuple[str, ...], dict[str, Any]] = {}
    runs: list[Run] = []
    rows: list[SQLModel] = []
    for candidate in candidates:
        record = candidate.run.record
        if (named := (*_variant_of(record), record.model_id)) not in derived:
            derived[named] = derive_columns(session, record)
        run = Run(
            id=record.id,
            **derived[named] | record_columns(record),
            has_tree=True,
            publication_status=PublicationStatus.SUCCEEDED,
            visibility=Visibility.PUBLIC,
            published=True,
            published_at=candidate.run.published_at,
            policy_version=policy_version,
            imported=True,
        )
        reviews = list(_make_reviews(candidate, accounts))
        set_figures(run, [(review.exact_score, review.rating) for review in reviews])
        runs.append(run)
        rows += new_report(record), *reviews, *_make_files(candidate), *_make_history(candidate, by)
    removed = sa.delete(Surface).filter_by(kind=SurfaceKind.SNAPSHOT)
    session.exec(removed.where(col(Surface.run_id).in_([run.id for run in runs])))
    insert_rows(session, [*runs, *rows])
    refresh_public(session, *runs, kind=ChangeKind.IMPORT)


def _make_reviews(candidate: _Candidate, accounts: dict[str, int]) -> Iterator[Review]:
    for review in sorted(candidate.run.reviews, key=lambda review: review.reviewed_at):
        assessment = in_rubric_order(candidate.rubric, review.assessment)
        yield Review(
            run_id=candidate.run.record.id,
            account_id=accounts[review.author],
            reviewed_at=review.reviewed_at,
            **vars(assessment) | grade_columns(candidate.rubric, assessment),
        )


def _make_files(candidate: _Candidate) -> Iterator[SQLModel]:
    run, tree = candidate.run, candidate.tree
    media = tuple(list_imported_media(json.loads(run.record.text), tree.paths))
    yield RunTree.model_construct(
        run_id=run.record.id,
        key=tree.key,
        digest=tree.digest,
        file_count=tree.file_count,
        size=tree.size,
        dropped=tree.dropped,
        notes=tree.notes,
        media=media,
        imported=True,
    )
    yield RunImport.model_construct(
        run_id=run.record.id,
        digest=run.digest,
        published_at=run.published_at,
        source_repo=run.source_repo,
        playable_build=run.playable_build,
        tree_key=tree.key,
        tree_digest=tree.digest,
        media=media,
    )


def _make_history(candidate: _Candidate, by: Caller) -> Iterator[SQLModel]:
    """Yield what a publication leaves behind. The snapshot is the run's one surface."""
    run_id = candidate.run.record.id
    yield Surface.model_construct(
        run_id=run_id, kind=SurfaceKind.SNAPSHOT, state=SurfaceState.PUBLIC
    )
    yield ReleaseTask.model_construct(
        kind=TaskKind.PUBLISH,
        run_id=run_id,
        requested_by=by.id,
        status=PublicationStatus.SUCCEEDED,
        finished_at=now(),
        report=ReleaseReport(notes=(_NOTHING_SENT,), selection_version=SELECTION_VERSION),
    )
    yield AuditEntry.model_construct(
        action=AuditAction.RUN_IMPORTED, account_id=by.id, run_id=run_id
    )
