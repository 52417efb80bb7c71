"""Fits a backup's database to the cabinet that it is restored into."""

from dataclasses import dataclass
from enum import Enum, auto

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, select

from models.clock import now
from models.database import Database
from models.operations.aggregates import refresh_worklists
from models.operations.snapshots import LANE
from models.rules.reports import Release
from models.tables.catalog import BoardEntry, ReferenceBuild, ReferenceSheet
from models.tables.runs import Run
from models.tables.snapshot import SnapshotObject
from models.tables.work import Errand, Fact, Job, Placement, SnapshotChange
from models.vocabulary import LIVE, ChangeKind, ErrandKind, JobKind, PublicationStatus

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
            held |= _stop_errands(session)
            _delete_all(session, ReferenceBuild, ReferenceSheet)
        if move is Move.TO_THE_INTERNET:
            held |= _unpublish(session)
            _delete_all(session, BoardEntry, Placement)
        return Restored(move, _count(session, Run), _count(session, Job), len(held))


def _forget_snapshot(session: Session) -> None:
    """The ledger describes a bucket as it once was. A rebuild adopts what is really there."""
    _delete_all(session, SnapshotObject)
    session.exec(sa.delete(Fact).where(col(Fact.name).startswith("snapshot.")))
    session.exec(sa.delete(Job).filter_by(lane=LANE))
    session.add(SnapshotChange(kind=ChangeKind.EVERYTHING))


def _release_leases(session: Session) -> None:
    """No worker of this cabinet holds them, and no broker of it has the offers."""
    leased = sa.update(Job).where(col(Job.lease_token).is_not(None))
    session.exec(leased.values(lease_token=None, due_at=now(), attempts=Job.attempts - 1))
    session.exec(sa.update(Job).values(offer_at=Job.due_at))


def _stop_errands(session: Session) -> set[str]:
    """Fail what was asked of the old hosts. Returns the runs that were to be published."""
    session.exec(sa.delete(Job).where(col(Job.kind) != JobKind.PREVIEW))
    live = select(Errand).where(col(Errand.status).in_(LIVE), Errand.kind != ErrandKind.PREVIEW)
    errands = session.exec(live).all()
    for errand in errands:
        _fail(errand, session.get_one(Run, errand.run_id))
    return {errand.run_id for errand in errands if errand.kind is ErrandKind.PUBLISH}


def _unpublish(session: Session) -> set[str]:
    """Publishing on the embedded hosts was no consent to the internet, and its links are dead."""
    asked = select(Errand.run_id, Errand.requested_by).join(Run).order_by(col(Errand.id))
    asked = asked.where(col(Run.published), Errand.kind == ErrandKind.PUBLISH)
    askers = dict(session.exec(asked).all())
    for run_id, asker in askers.items():
        run = session.get_one(Run, run_id)
        run.sqlmodel_update({"published": False, "published_at": None, **vars(Release())})
        errand = Errand(kind=ErrandKind.PUBLISH, run_id=run_id, requested_by=asker)
        _fail(errand, run)
        session.add(errand)
    return set(askers)


def _fail(errand: Errand, run: Run) -> None:
    errand.status, errand.error, errand.finished_at = PublicationStatus.FAILED, _MOVED, now()
    if errand.kind is ErrandKind.PUBLISH:
        run.publication_status = errand.status
        refresh_worklists(run)


def _delete_all(session: Session, *tables: type[SQLModel]) -> None:
    for table in tables:
        session.exec(sa.delete(table))


def _count(session: Session, table: type[SQLModel]) -> int:
    return session.exec(select(sa.func.count()).select_from(table)).one()
