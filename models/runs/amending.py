"""Replaces a run's record with a corrected one, and keeps the earlier record."""

import json
from collections.abc import Iterator
from typing import Any

from sqlmodel import Session, select

from models.accounts.audit import audit, without_secrets
from models.cabinet import Cabinet
from models.common.clock import now
from models.common.enums import LIVE, AuditAction, ChangeKind, SurfaceKind, SurfaceState, Visibility
from models.common.refusals import FAULTS_IN_MESSAGE, Conflict, InvalidInput, Location, dotted
from models.database.connection import Database
from models.database.locks import lock_catalog, lock_run
from models.figures.scores import refresh_board, refresh_public, refresh_worklists
from models.figures.tallies import refresh_tallies
from models.formats.records import RunRecord, parse_record
from models.names import delete_unused_models
from models.publishing.requests import release_again
from models.publishing.run_secrets import find_secrets, is_in_names
from models.publishing.surfaces import lock_surfaces
from models.rules.access import Caller
from models.rules.amendments import Identity, check_amendable
from models.rules.reviewing import check_prose
from models.runs.reporting import derive_columns, find_run_files
from models.stores.listing import Listing
from models.stores.tree_media import list_tree_media
from models.stores.trees import Tree
from models.tables.publishing import SnapshotChange
from models.tables.reviews import Review
from models.tables.runs import Run, RunAmendment, RunReport, RunTree

_HIDDEN = (Visibility.PRIVATE, Visibility.WITHDRAWN)
_ABSENT = object()


def amend_run(cabinet: Cabinet, corrected: object, reason: str, *, by: Caller) -> str:
    """Replace the record of the run with the same id, and return that id.

    The record that the run already has changes nothing.
    """
    record = parse_record(corrected)
    check_prose("reason", reason)
    files = find_run_files(cabinet.db, record.id)
    upload = files.tree if files and files.tree and not files.tree.imported else None
    listing = Tree.open(cabinet.artifacts, upload.key).listing if upload else Listing({})
    with cabinet.db.write() as session:
        # A run that changes its model or its variant moves between rows that no run's lock covers.
        lock_catalog(session)
        run = lock_run(session, record.id)
        report = session.get_one(RunReport, run.id)
        if report.digest == record.digest:
            return run.id
        variant_id, model_id = run.variant_id, run.model_id
        _replace_columns(session, run, record)
        _relist_media(session, run, record, upload, listing)
        _replace_record(session, report, record, reason, by)
        refresh_tallies(session, [run.id])
        if run.published and variant_id is not None:
            refresh_board(session, variant_id, [model_id])
            _refresh_release(session, run, has_moved=run.variant_id != variant_id)
        if run.publication_status in LIVE:
            release_again(session, run)
        delete_unused_models(session)
    return record.id


def find_earlier_records(db: Database, run_id: str) -> list[RunRecord]:
    earlier = select(RunAmendment.earlier_record).filter_by(run_id=run_id)
    with db.read() as session:
        return [parse_record(json.loads(text)) for text in session.exec(earlier)]


def _replace_columns(session: Session, run: Run, record: RunRecord) -> None:
    columns = derive_columns(session, record)
    check_amendable(
        Identity._make(getattr(run, name) for name in Identity._fields),
        Identity._make(columns[name] for name in Identity._fields),
        # One that is set aside counts too, since it can be restored.
        is_reviewed=session.exec(select(Review.id).filter_by(run_id=run.id)).first() is not None,
        is_released=run.visibility not in _HIDDEN,
    )
    run.sqlmodel_update(columns)
    if any(is_in_names(run, secret) for secret in find_secrets(session, [run.id])[run.id]):
        raise InvalidInput(
            "The record's case, harness or model holds one of the run's secrets, and those names "
            "are always public."
        )
    refresh_worklists(run)


def _relist_media(
    session: Session, run: Run, record: RunRecord, upload: RunTree | None, listing: Listing
) -> None:
    """List the media of the uploaded tree again, since the record names them."""
    tree = session.get(RunTree, run.id) if run.has_tree else None
    if tree and not tree.imported:
        if upload is None or upload.key != tree.key:
            raise Conflict(f"The files of run {run.id} were replaced meanwhile. Amend it again.")
        tree.media = list_tree_media(json.loads(record.text), listing, run.test_type)


def _replace_record(
    session: Session, report: RunReport, record: RunRecord, reason: str, by: Caller
) -> None:
    reason = without_secrets(session, record.id, reason)
    session.add(
        RunAmendment(
            run_id=record.id,
            account_id=by.id,
            reason=reason,
            earlier_digest=report.digest,
            earlier_record=report.record,
        )
    )
    changed = list(map(dotted, _find_changes(json.loads(report.record), json.loads(record.text))))
    more = " and more" if len(changed) > FAULTS_IN_MESSAGE else ""
    fields = without_secrets(session, record.id, ", ".join(changed[:FAULTS_IN_MESSAGE]) + more)
    audit(session, AuditAction.RUN_AMENDED, by=by, run_id=record.id, detail=f"{fields}: {reason}")
    report.digest, report.record = record.digest, record.text


def _find_changes(old: Any, new: Any, at: Location = ()) -> Iterator[Location]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _find_changes(old.get(key, _ABSENT), new.get(key, _ABSENT), (*at, key))
    elif old != new:
        yield at


def _refresh_release(session: Session, run: Run, *, has_moved: bool) -> None:
    # A purge, so that no object with the earlier record waits out a grace period.
    refresh_public(session, run, kind=ChangeKind.PURGE)
    if has_moved:
        session.add(SnapshotChange(kind=ChangeKind.CATALOG))
    # Its description names the case, the model and the harness.
    repository = lock_surfaces(session, run.id).get(SurfaceKind.REPOSITORY)
    if repository and repository.state is SurfaceState.PUBLIC:
        repository.due_at = now()
