"""The job queue, which is a table. A broker's message only tells a worker which row to claim.

A job is offered, claimed under a lease, and deleted when it is done. An offer that nobody takes
and a lease that nobody renews both lapse, and the job is offered again.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from models.common.clock import in_seconds, now
from models.common.enums import JobKind, SurfaceKind
from models.database.connection import Database
from models.tables.publishing import Job

_OFFERS_PER_KIND = 64

_earlier = aliased(Job)
_FIRST_IN_LANE = ~sa.exists().where(
    col(_earlier.lane) == Job.lane,
    col(_earlier.id) < Job.id,
    sa.func.coalesce(col(_earlier.surface) == Job.surface, sa.true()),
)


class LeaseLost(Exception):
    """Another worker has taken the job over. Stop, and report nothing."""


@dataclass(frozen=True)
class Lease:
    """`attempt` counts from 1, and includes the attempts of workers that died."""

    job_id: int
    kind: JobKind
    task_id: int | None
    attempt: int
    token: str
    run_id: str | None = None
    surface: SurfaceKind | None = None


def offer_jobs(db: Database, *, lease_seconds: float) -> list[tuple[int, JobKind]]:
    """Pick the jobs that should be handed to the broker now.

    Only the head of each kind's queue is offered, so a backlog neither fills the broker with
    repeated offers nor hides the jobs of another kind.
    """
    lapsed = col(Job.offer_at) <= now()
    with db.read() as session:
        kinds = session.exec(select(Job.kind).where(lapsed).distinct()).all()
        heads = (select(Job.id).where(lapsed, col(Job.id).in_(_head(kind))) for kind in kinds)
        due = [job_id for head in heads for job_id in session.exec(head)]
    if not due:
        return []
    with db.write() as session:
        offer = sa.update(Job).where(_unlocked(col(Job.id).in_(due), lapsed))
        offer = offer.values(offer_at=in_seconds(lease_seconds))
        offered = session.exec(offer.returning(col(Job.id), col(Job.kind)))
        return sorted((job_id, kind) for job_id, kind in offered)


def offer_all_again(db: Database) -> None:
    """Have every waiting job offered again now, since a broker may have lost its messages."""
    with db.write() as session:
        offered = _unlocked(col(Job.offer_at) > col(Job.due_at))
        session.exec(sa.update(Job).where(offered).values(offer_at=Job.due_at))


def claim_job(db: Database, job_id: int, *, lease_seconds: float) -> Lease | None:
    """Take the job, unless it is done, not due, or leased. Safe on a repeated message."""
    with db.write() as session:
        free = select(Job).where(Job.id == job_id, col(Job.due_at) <= now(), _FIRST_IN_LANE)
        job = session.exec(free.with_for_update(of=Job)).first()
        if job is None:
            return None
        job.lease_token = secrets.token_hex(16)
        job.attempts += 1
        job.due_at = job.offer_at = in_seconds(lease_seconds)
        return Lease(
            job.id, job.kind, job.task_id, job.attempts, job.lease_token, job.run_id, job.surface
        )


def renew_lease(db: Database, lease: Lease, *, lease_seconds: float) -> None:
    with db.write() as session:
        job = lock_job(session, lease)
        job.due_at = job.offer_at = in_seconds(lease_seconds)


def lock_job(session: Session, lease: Lease) -> Job:
    """Lock the job for this transaction, so that what it writes is written under the lease."""
    job = session.get(Job, lease.job_id, with_for_update=True)
    if job is None or job.lease_token != lease.token:
        raise LeaseLost
    return job


def release_job(session: Session, lease: Lease, *, until: datetime, counted: bool) -> None:
    """Give the job up until `until`. An attempt that is not `counted` uses up no retry."""
    job = lock_job(session, lease)
    job.lease_token = None
    job.due_at = job.offer_at = until
    job.attempts -= not counted


def finish_job(session: Session, lease: Lease) -> None:
    session.delete(lock_job(session, lease))


def make_due_now(session: Session, lane: str) -> None:
    """Make the lane's jobs due now, except one that a worker holds."""
    waiting = _unlocked(col(Job.lane) == lane, col(Job.lease_token).is_(None))
    session.exec(sa.update(Job).where(waiting).values(due_at=now(), offer_at=now()))


def drop_waiting_jobs(session: Session, lane: str) -> list[int]:
    """Delete the lane's jobs, except those that a worker holds. Returns their tasks' ids."""
    waiting = _unlocked(col(Job.lane) == lane, col(Job.lease_token).is_(None))
    dropped = session.exec(sa.delete(Job).where(waiting).returning(col(Job.task_id)))
    return [task_id for (task_id,) in dropped if task_id]


def _head(kind: str) -> sa.Select[int]:
    waiting = select(Job.id).where(Job.kind == kind, col(Job.due_at) <= now(), _FIRST_IN_LANE)
    return waiting.order_by(col(Job.id)).limit(_OFFERS_PER_KIND).correlate(None)


def _unlocked(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """Passes over jobs that another transaction holds, so that a relay never waits for one."""
    free = select(Job.id).where(*conditions).with_for_update(skip_locked=True)
    return col(Job.id).in_(free.correlate(None))
