"""Fits a backup's database to the cabinet that it is restored into."""

from dataclasses import dataclass
from enum import Enum, auto

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, select

from models.common.clock import now
from models.common.enums import LIVE, ChangeKind, JobKind, PublicationStatus, TaskKind
from models.database.connection import Database
from models.rules.reports import Release
from models.scores import refresh_worklists
from models.snapshot.schedule import LANE
from models.tables.catalog import BoardEntry, ReferenceBuild, ReferenceSheet
from models.tables.publishing import Job, Placement, ReleaseTask, SharedValue, SnapshotChange
from models.tables.runs import Run
from models.tables.snapshot import SnapshotObject

_MOVED = "The cabinet was restored onto other public hosts. Ask again to do this on the new ones."


class Move(Enum):
    """How the cabinet's public hosts differ from the backup's."""

    NONE = auto()
    TO_OTHER_HOSTS = auto()
    TO_THE_INTERNET = auto()


@dataclass(frozen=True)
class Restored:
    """`held` counts the runs whose publication now waits for an operator."""

    move: Move
    runs: int
    jobs: int
    held: int


def prepare_restored(db: Database, move: Move) -> Restored:
    """`db` is a private copy. Nothing stays queued for hosts that are new."""
    held: set[str] = set()
    with db.write() as session:
        _forget_snapshot(session)
        _release_leases(session)
        if move is not Move.NONE:
            held |= _stop_tasks(session)
            _delete_all(session, ReferenceBuild, ReferenceSheet)
        if move is Move.TO_THE_INTERNET:
            held |= _unpublish(session)
            _delete_all(session, BoardEntry, Placement)
        return Restored(move, _count(session, Run), _count(session, Job), len(held))


def _forget_snapshot(session: Session) -> None:
    """The ledger describes a bucket as it once was. A rebuild adopts what is really there."""
    _delete_all(session, SnapshotObject)
    session.exec(sa.delete(SharedValue).where(col(SharedValue.name).startswith("snapshot.")))
    session.exec(sa.delete(Job).filter_by(lane=LANE))
    session.add(SnapshotChange(kind=ChangeKind.EVERYTHING))


def _release_leases(session: Session) -> None:
    """No worker of this cabinet holds them, and no broker of it has the offers."""
    leased = sa.update(Job).where(col(Job.lease_token).is_not(None))
    session.exec(leased.values(lease_token=None, due_at=now(), attempts=Job.attempts - 1))
    session.exec(sa.update(Job).values(offer_at=Job.due_at))


def _stop_tasks(session: Session) -> set[str]:
    """Fail what was asked of the old hosts. Returns the runs that were to be published."""
    session.exec(sa.delete(Job).where(col(Job.kind) != JobKind.PREVIEW))
    live = select(ReleaseTask).where(
        col(ReleaseTask.status).in_(LIVE), ReleaseTask.kind != TaskKind.PREVIEW
    )
    tasks = session.exec(live).all()
    for task in tasks:
        _fail(task, session.get_one(Run, task.run_id))
    return {task.run_id for task in tasks if task.kind is TaskKind.PUBLISH}


def _unpublish(session: Session) -> set[str]:
    """Publishing on the embedded hosts was no consent to the internet, and its links are dead."""
    asked = (
        select(ReleaseTask.run_id, ReleaseTask.requested_by).join(Run).order_by(col(ReleaseTask.id))
    )
    asked = asked.where(col(Run.published), ReleaseTask.kind == TaskKind.PUBLISH)
    askers = dict(session.exec(asked).all())
    for run_id, asker in askers.items():
        run = session.get_one(Run, run_id)
        run.sqlmodel_update({"published": False, "published_at": None, **vars(Release())})
        task = ReleaseTask(kind=TaskKind.PUBLISH, run_id=run_id, requested_by=asker)
        _fail(task, run)
        session.add(task)
    return set(askers)


def _fail(task: ReleaseTask, run: Run) -> None:
    task.status, task.error, task.finished_at = PublicationStatus.FAILED, _MOVED, now()
    if task.kind is TaskKind.PUBLISH:
        run.publication_status = task.status
        refresh_worklists(run)


def _delete_all(session: Session, *tables: type[SQLModel]) -> None:
    for table in tables:
        session.exec(sa.delete(table))


def _count(session: Session, table: type[SQLModel]) -> int:
    return session.exec(select(sa.func.count()).select_from(table)).one()
