"""Where a run's release was sent, noted as it goes, so that a later errand can find it again."""

from datetime import datetime

from sqlmodel import Session, col, select

from models.clock import now
from models.database import Database
from models.operations.leases import Lease, hold_job
from models.tables.work import Placement


def find_placement(db: Database, run_id: str) -> Placement:
    with db.read() as session:
        return session.get(Placement, run_id) or Placement(run_id=run_id)


def find_free_names(db: Database, run_id: str, names: list[str]) -> list[str]:
    """Those of `names` that no other run's repository has or had, with this run's own first."""
    placed = select(Placement.repository, Placement.run_id)
    with db.read() as session:
        owners = dict(session.exec(placed.where(col(Placement.repository).in_(names))).all())
    free = [name for name in names if owners.get(name, run_id) == run_id]
    return sorted(free, key=lambda name: name not in owners)


def note_repository(db: Database, lease: Lease, run_id: str, name: str) -> None:
    with db.write() as session:
        _hold(session, lease, run_id).repository = name


def note_deploying(db: Database, lease: Lease, run_id: str) -> datetime:
    """Return a time from before the run's first deployment."""
    with db.write() as session:
        placement = _hold(session, lease, run_id)
        placement.deploying_since = placement.deploying_since or now()
        return placement.deploying_since


def _hold(session: Session, lease: Lease, run_id: str) -> Placement:
    hold_job(session, lease)
    placement = session.get(Placement, run_id) or Placement(run_id=run_id)
    session.add(placement)
    return placement
