"""Records where a run's release was sent, and which hosts are limiting our rate."""

from datetime import datetime

from sqlmodel import Session, col, select

from models.common.clock import now
from models.database.connection import Database
from models.database.shared_values import find_shared_value, set_shared_value
from models.job_queue import Lease, lock_job
from models.tables.publishing import Placement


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
    lock_job(session, lease)
    placement = session.get(Placement, run_id) or Placement(run_id=run_id)
    session.add(placement)
    return placement


def note_rate_limit(db: Database, host: str, *, until: datetime) -> datetime:
    """Return when the hold ends."""
    until = max(until, find_rate_limit(db, host) or until)
    with db.write() as session:
        set_shared_value(session, f"rate-limit:{host}", until.isoformat())
    return until


def find_rate_limit(db: Database, host: str) -> datetime | None:
    with db.read() as session:
        noted = find_shared_value(session, f"rate-limit:{host}")
    until = datetime.fromisoformat(noted) if noted else None
    return until if until and until > now() else None
