"""How the queue stands. Each figure costs as much as the work that waits, not as the runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.clock import now
from models.common.enums import LIVE, JobKind, PublicationStatus
from models.database.connection import Database
from models.tables import table_of
from models.tables.catalog import BoardEntry
from models.tables.publishing import Job, ReleaseTask, SnapshotChange
from models.tables.runs import Run

JOB_STATES = ("waiting", "running", "delayed")

# Spelt as in the partial index `run_failed`, which a bound value would keep from being used.
_HAS_FAILED = sa.text("publication_status = 'FAILED'")


class Backlog(NamedTuple):
    size: int = 0
    age_seconds: float = 0


@dataclass(frozen=True)
class QueueMetrics:
    jobs: dict[tuple[JobKind, str], Backlog]
    snapshot: Backlog
    publications: dict[PublicationStatus, int]
    published_runs: int


def read_queue_metrics(db: Database) -> QueueMetrics:
    with db.read() as session:
        changes = session.exec(select(sa.func.count(), sa.func.min(SnapshotChange.at))).one()
        entry = table_of(BoardEntry).c
        published = select(sa.func.sum(entry.completed + entry.failures))
        return QueueMetrics(
            jobs=_read_jobs(session),
            snapshot=_backlog(*changes),
            publications=_count_publications(session),
            published_runs=session.scalar(published) or 0,
        )


def _read_jobs(session: Session) -> dict[tuple[JobKind, str], Backlog]:
    """A job whose lease has lapsed is waiting again. A delayed one sits out a backoff."""
    state = sa.case(
        (col(Job.due_at) <= now(), "waiting"),
        (col(Job.lease_token).is_(None), "delayed"),
        else_="running",
    ).label("state")
    query = select(Job.kind, state, sa.func.count(), sa.func.min(Job.created_at))
    jobs = {(kind, name): Backlog() for kind in JobKind for name in JOB_STATES}
    for kind, name, size, oldest in session.exec(query.group_by(Job.kind, "state")):
        jobs[JobKind(kind), name] = _backlog(size, oldest)
    return jobs


def _count_publications(session: Session) -> dict[PublicationStatus, int]:
    status = select(ReleaseTask.status).where(ReleaseTask.id == Job.task_id).scalar_subquery()
    live = select(status.label("status"), sa.func.count()).where(Job.kind == JobKind.PUBLISH)
    counts = dict.fromkeys(LIVE, 0) | dict(session.exec(live.group_by("status")).all())
    failed = session.exec(select(sa.func.count()).select_from(Run).where(_HAS_FAILED)).one()
    return counts | {PublicationStatus.FAILED: failed}


def _backlog(size: int, oldest: datetime | None) -> Backlog:
    return Backlog(size, max(0, (now() - oldest).total_seconds()) if oldest else 0)
