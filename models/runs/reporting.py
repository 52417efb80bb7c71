"""Stores what a driver reports, which is a record and then a tree, and reads it back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.common.enums import (
    LIVE,
    AuditAction,
    CaseType,
    ChangeKind,
    PublicationStatus,
    ReviewStanding,
    TaskKind,
)
from models.common.refusals import Conflict
from models.database.connection import Database, upsert
from models.database.locks import hold_catalog, lock_run, no_such_run
from models.figures.scores import refresh_reviewed, refresh_worklists
from models.formats.records import RunRecord, parse_record
from models.names import add_model, find_model_id
from models.publishing.run_secrets import FROM_DRIVER, add_given_secrets
from models.rules.access import Caller, may_report
from models.stores.tree_media import list_tree_media
from models.stores.trees import StoredTree
from models.tables.accounts import Account
from models.tables.catalog import CaseVersion, Variant
from models.tables.publishing import ReleaseTask
from models.tables.reviews import IS_COUNTED, Review, ReviewProgress
from models.tables.runs import Run, RunAmendment, RunImport, RunReport, RunTree


class FilesAreFinal(Conflict):
    pass


@dataclass(frozen=True)
class RunFiles:
    """How a run's private files are found and guarded. `tree` is None before the upload."""

    run_id: str
    access_key: str
    reported_by: int | None
    tree: RunTree | None


def report_run(db: Database, reported: object, secrets: Sequence[str] = (), *, by: Caller) -> str:
    """Store a record privately, even if its case is unknown.

    The same record again, from the same account or an operator, only adds `secrets`. So does
    one that an amendment has replaced, which stays replaced.
    """
    record = parse_record(reported)
    with db.write() as session:
        if not _insert_run(session, record, by):
            if not may_report(by, reported_by=session.get_one(Run, record.id).reported_by):
                raise Conflict(f"Another account has already reported a run {record.id}.")
            if not _is_known_record(session, record):
                raise Conflict(
                    f"Another record is already stored as run {record.id}. "
                    "An operator can replace it with `tcab amend`."
                )
            add_given_secrets(session, lock_run(session, record.id), secrets, FROM_DRIVER)
            return record.id
        session.add(new_report(record))
        run = lock_run(session, record.id)
        refresh_worklists(run)
        add_given_secrets(session, run, secrets, FROM_DRIVER)
        audit(session, AuditAction.RUN_REPORTED, by=by, run_id=run.id)
    return record.id


def new_report(record: RunRecord) -> RunReport:
    return RunReport(
        run_id=record.id,
        digest=record.digest,
        record=record.text,
        build_label=_new_build_label(),
        access_key=token_hex(16),
    )


def _new_build_label() -> str:
    return "r" + token_hex(12)


def derive_columns(session: Session, record: RunRecord) -> dict[str, Any]:
    """Return the columns of a run that follow from its record and the catalog, by their names.

    The run's model gets its row, and no ingest can change the answer before the transaction ends.
    """
    hold_catalog(session)
    model_id = find_model_id(session, record.model_id)
    add_model(session, model_id)
    variant_id, test_type = find_variant(session, record)
    of_catalog = {"variant_id": variant_id, "test_type": test_type, "model_id": model_id}
    return record_columns(record) | of_catalog


def record_columns(record: RunRecord) -> dict[str, Any]:
    """Return the columns of a run that follow from its record alone."""
    return {
        "state": record.state,
        "case_slug": record.case_slug,
        "case_version": record.case_version,
        "variant_slug": record.variant,
        "reported_model_id": record.model_id,
        "harness": record.harness,
        **record.measurements,
    }


def find_variant(session: Session, record: RunRecord) -> tuple[int, CaseType] | tuple[None, None]:
    """Return the id of the record's variant and its case's type, if the catalog has them."""
    declared = select(Variant.id, col(CaseVersion.test_type)).join(CaseVersion)
    named = declared.where(
        Variant.case_slug == record.case_slug,
        Variant.case_version == record.case_version,
        Variant.slug == record.variant,
    )
    return session.exec(named).first() or (None, None)


def _is_known_record(session: Session, record: RunRecord) -> bool:
    """Tell whether the run has this record, or had it before an amendment."""
    report = session.get_one(RunReport, record.id)
    amendments = session.exec(select(RunAmendment).filter_by(run_id=record.id)).all()
    if session.get(RunImport, record.id):
        # What was imported is a redacted copy with links, so only the checked fields can agree.
        texts = (report.record, *(each.earlier_record for each in amendments))
        known = (record_columns(parse_record(json.loads(text))) for text in texts)
        return record_columns(record) in known
    return record.digest in (report.digest, *(each.earlier_digest for each in amendments))


def attach_tree(
    db: Database,
    run_id: str,
    stored: StoredTree,
    *,
    by: Caller,
    changes_source: bool = False,
    on_attach: Callable[[Session, str | None], None] | None = None,
) -> str | None:
    """Make `stored` the run's tree. Return the key of the tree that is now unused, if any.

    After a refusal `stored` is unused too. `on_attach` is called in the transaction that switches
    trees, with the key of the one that is replaced. `changes_source` says that its links or its
    tracked files are not the earlier tree's, which the digest does not tell.
    """
    record = find_record(db, run_id)
    tree = RunTree(
        run_id=run_id,
        key=stored.key,
        digest=stored.digest,
        file_count=stored.file_count,
        size=stored.size,
        build_root=stored.listing.build_root,
        dropped=stored.dropped,
        notes=stored.notes,
    )
    with db.write() as session:
        run = lock_run(session, run_id)
        # Imported files are no upload, and their `RunImport` still holds them.
        earlier = session.exec(select(RunTree).filter_by(run_id=run_id, imported=False)).first()
        unused = earlier.key if earlier and run.has_tree else None
        if earlier and (earlier.digest != stored.digest or changes_source):
            _check_replaceable(session, run, earlier)
            tree.replaces_opened = _may_have_been_judged(session, earlier)
            run.preview_outdated = _has_begun_preview(session, run)
        elif unused:
            return stored.key
        elif earlier:
            tree.opened, tree.replaces_opened = earlier.opened, earlier.replaces_opened
        if on_attach:
            on_attach(session, unused)
        tree.media = list_tree_media(record, stored.listing, run.test_type)
        session.merge(tree)
        # A browser keeps a build's service worker, caches and saved games by its origin.
        session.get_one(RunReport, run_id).build_label = _new_build_label()
        run.has_tree, run.has_build = True, tree.build_root is not None
        run.lacks_source = not stored.listing.has_source
        refresh_worklists(run)
        detail = f"{stored.file_count} files, {stored.size} bytes"
        audit(session, AuditAction.TREE_UPLOADED, by=by, run_id=run_id, detail=detail)
        if not run.imported:
            _retract_reviews_of_no_files(session, run, by)
        return unused


def find_record(db: Database, run_id: str) -> dict[str, object]:
    with db.read() as session:
        text = session.exec(select(RunReport.record).where(RunReport.run_id == run_id)).first()
    if text is None:
        raise no_such_run(run_id)
    record: dict[str, object] = json.loads(text)
    return record


def find_run_files(db: Database, run_id: str) -> RunFiles | None:
    return _find_files(db, RunReport.run_id == run_id)


def find_build_files(db: Database, build_label: str) -> RunFiles | None:
    return _find_files(db, RunReport.build_label == build_label)


def note_opened(db: Database, tree: RunTree) -> None:
    """Record, before any of a tree is served, that somebody may judge the run by it."""
    if tree.opened:
        return
    with db.write() as session:
        lock_run(session, tree.run_id)
        current = session.get_one(RunTree, tree.run_id)
        if current.key == tree.key:
            current.opened = True
        else:
            current.replaces_opened = True


def _find_files(db: Database, which: bool) -> RunFiles | None:
    query = (
        select(RunReport.run_id, RunReport.access_key, col(Run.reported_by), RunTree)
        .join(Run, col(Run.id) == RunReport.run_id)
        .outerjoin(RunTree, (col(RunTree.run_id) == Run.id) & col(Run.has_tree))
    )
    with db.read() as session:
        row = session.exec(query.where(which)).first()
    return RunFiles(*row) if row else None


def _insert_run(session: Session, record: RunRecord, by: Caller) -> bool:
    run = Run(id=record.id, reported_by=by.id, **derive_columns(session, record))
    insert = upsert(session, Run).on_conflict_do_nothing().returning(col(Run.id))
    values = run.model_dump(exclude={"score_key", "cost_key"})
    return session.connection().execute(insert, values).first() is not None


def _check_replaceable(session: Session, run: Run, tree: RunTree) -> None:
    reviews = select(Review.id).where(Review.run_id == run.id)
    publications = select(ReleaseTask.id).where(
        ReleaseTask.run_id == run.id, ReleaseTask.kind == TaskKind.PUBLISH
    )
    if run.imported:
        # The reviews and the publication that it came with were not of this upload.
        reviews = reviews.where(Review.tree_digest == tree.digest)
        publications = publications.where(col(ReleaseTask.status).in_(LIVE))
    if session.exec(reviews).first() or session.exec(publications).first():
        raise FilesAreFinal(
            f"Run {run.id} has a review or a publication, so its files can no longer change. "
            "Report the new files under a new run id."
        )


def _retract_reviews_of_no_files(session: Session, run: Run, by: Caller) -> None:
    """Keep the reviews that came before the run's files from scoring them."""
    counted = select(Review, Account.username).join(Account).where(IS_COUNTED)
    early = counted.where(Review.run_id == run.id, col(Review.tree_digest).is_(None))
    reviews = session.exec(early).all()
    reason = "It was submitted before the run's files were uploaded."
    for review, username in reviews:
        review.standing, review.standing_reason = ReviewStanding.RETRACTED, reason
        detail = f"{username}: {reason}"
        audit(session, AuditAction.REVIEW_RETRACTED, by=by, run_id=run.id, detail=detail)
    if reviews:
        refresh_reviewed(session, run, kind=ChangeKind.PURGE)


def _may_have_been_judged(session: Session, tree: RunTree) -> bool:
    """Tell whether it or a tree before it was opened, or a reviewer has begun on its run."""
    begun = select(ReviewProgress.run_id).where(ReviewProgress.run_id == tree.run_id)
    return tree.opened or tree.replaces_opened or session.exec(begun).first() is not None


def _has_begun_preview(session: Session, run: Run) -> bool:
    previews = select(ReleaseTask.id).filter_by(run_id=run.id, kind=TaskKind.PREVIEW)
    begun = previews.where(ReleaseTask.status != PublicationStatus.QUEUED)
    return session.exec(begun).first() is not None
