"""Decides when a snapshot is written, and tells whether a change has reached it."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.cabinet import Cabinet
from models.common.clock import format_timestamp, now
from models.common.digests import source_digest
from models.common.enums import ChangeKind, JobKind
from models.config.links import EMBEDDED_BUILD, EMBEDDED_SOURCE
from models.database.connection import Database
from models.database.shared_values import find_shared_value, set_shared_value
from models.rules.statistics import difficulty, groups, intervals, standings
from models.snapshot import documents
from models.snapshot.documents import INDEX_KEY
from models.stores.buckets import StoreError
from models.tables.publishing import Job, SharedValue, SnapshotChange
from models.tables.snapshot import ObjectState, SnapshotObject

LANE = "snapshot"

BASIS = "snapshot.basis"
HOOK_DUE_AT = "snapshot.hook_due_at"
SWITCHED_AT = "snapshot.switched_at"
_SCHEDULED_AT = "snapshot.scheduled_at"

# Writing the snapshot after each batch would take most of an embedded server's time from an import.
# So it waits for the last batch, or until none has come for this long.
_IMPORT_WAIT = timedelta(minutes=1)

_HAS_JOB = sa.exists().where(col(Job.lane) == LANE)
_LATEST_CHANGE = select(SnapshotChange.at).order_by(col(SnapshotChange.id).desc()).limit(1)
_NOW: sa.BindParameter[datetime] = sa.bindparam("now")
_IS_WANTED = sa.select(
    ~_HAS_JOB
    & (
        sa.exists().where(col(SnapshotChange.kind) != ChangeKind.IMPORT)
        | (_LATEST_CHANGE.scalar_subquery() <= sa.bindparam("imported_before"))
        | sa.exists().where(
            col(SnapshotObject.state).in_((ObjectState.LIVE, ObjectState.RETIRED)),
            col(SnapshotObject.due_at) <= _NOW,
        )
        | sa.exists().where(
            col(SharedValue.name) == HOOK_DUE_AT, col(SharedValue.value) <= sa.bindparam("stamp")
        )
    )
)


def schedule_snapshot(db: Database, *, coalesce_seconds: float) -> None:
    """Add the snapshot's one job if there are changes, or a clean-up or a retry is due."""
    with db.read() as session:
        if not _is_wanted(session):
            return
    with db.write() as session:
        # This row is the lock: of two workers, the second sees the job that the first added.
        set_shared_value(session, _SCHEDULED_AT, format_timestamp(now()))
        if _is_wanted(session):
            due = now()
            if switched := find_shared_value(session, SWITCHED_AT):
                pause = timedelta(seconds=coalesce_seconds)
                due = max(due, min(due, datetime.fromisoformat(switched)) + pause)
            session.add(Job(kind=JobKind.SNAPSHOT, lane=LANE, due_at=due, offer_at=due))


def find_snapshot_job(db: Database) -> Job | None:
    with db.read() as session:
        return session.exec(select(Job).where(Job.lane == LANE)).first()


def awaits_snapshot(db: Database, run_id: str) -> bool:
    pending = select(SnapshotChange.id).where(SnapshotChange.subject == run_id).limit(1)
    with db.read() as session:
        return session.exec(pending).first() is not None


def awaits_catalog(db: Database) -> bool:
    """Return whether the snapshot may still link to references that an ingest has replaced."""
    pending = select(SnapshotChange.id).where(col(SnapshotChange.subject).is_(None)).limit(1)
    with db.read() as session:
        return session.exec(pending).first() is not None


def awaits_purge(db: Database, run_id: str) -> bool:
    """Tell whether the public bucket may still hold something of a run that was withdrawn."""
    purges = select(SnapshotChange.id).filter_by(kind=ChangeKind.PURGE, subject=run_id)
    with db.read() as session:
        return session.exec(purges).first() is not None


def request_rebuild(db: Database) -> int:
    """Have every document written afresh. Returns the change's id."""
    with db.write() as session:
        change = SnapshotChange(kind=ChangeKind.EVERYTHING)
        session.add(change)
    return change.id


def is_change_pending(db: Database, change_id: int) -> bool:
    with db.read() as session:
        return session.get(SnapshotChange, change_id) is not None


def queue_snapshot_if_outdated(cabinet: Cabinet) -> None:
    """Queue a snapshot if there is none, or if its format or its links' hosts have changed."""
    with cabinet.db.read() as session:
        is_current = find_shared_value(session, BASIS) == snapshot_basis(cabinet)
    try:
        is_current = is_current and any(cabinet.public.list(INDEX_KEY))
    except StoreError:
        is_current = False
    if not is_current:
        # The writer looks again, and rebuilds only if it finds the same.
        with cabinet.db.write() as session:
            session.add(SnapshotChange(kind=ChangeKind.CATALOG))


def snapshot_basis(cabinet: Cabinet) -> str:
    """Return what the snapshot depends on besides the database: its code and its links' hosts.

    A writer that finds another basis than that of the last snapshot writes every document again.
    """
    embedded = f"{cabinet.links.public(EMBEDDED_SOURCE)} {cabinet.links.public(EMBEDDED_BUILD)}"
    hosts = "outside" if cabinet.settings.uses_outside_hosts else embedded
    return f"{source_digest(documents, standings, difficulty, intervals, groups)} {hosts}"


def _is_wanted(session: Session) -> bool:
    at = now()
    times = {"now": at, "stamp": format_timestamp(at), "imported_before": at - _IMPORT_WAIT}
    return bool(session.scalar(_IS_WANTED, times))
