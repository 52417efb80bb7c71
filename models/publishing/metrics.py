"""How the queue and the surfaces stand. No figure's cost grows with the number of runs."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.clock import now
from models.common.enums import LIVE, JobKind, PublicationStatus, SurfaceKind, SurfaceState
from models.database.connection import Database
from models.publishing.surfaces import is_unsettled
from models.rules.publishing import STUCK_AFTER
from models.tables import table_of
from models.tables.catalog import BoardEntry
from models.tables.publishing import Job, ReleaseTask, SnapshotChange, Surface
from models.tables.runs import Run

JOB_STATES = ("waiting", "running", "delayed")

# Spelt as in the partial index `run_failed`, which a bound value would keep from being used.
_HAS_FAILED = sa.text("publication_status = 'FAILED'")


class Backlog(NamedTuple):
    size: int = 0
    age_seconds: float = 0


@dataclass(frozen=True)
class SurfaceMetrics:
    """How many surfaces of each kind are unsettled. `removing` includes those that are `stuck`."""

    removing: Counter[SurfaceKind]
    stuck: Counter[SurfaceKind]
    missing: Counter[SurfaceKind]
    untracked: Counter[SurfaceKind]
    failing_renewals: Counter[SurfaceKind]


@dataclass(frozen=True)
class QueueMetrics:
    jobs: dict[tuple[JobKind, str], Backlog]
    snapshot: Backlog
    publications: dict[PublicationStatus, int]
    published_runs: int
    surfaces: SurfaceMetrics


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
            surfaces=_count_surfaces(session),
        )


def list_stuck_removals(db: Database) -> list[Surface]:
    """Return the surfaces whose removal is stuck, oldest first."""
    stuck = select(Surface).where(is_unsettled(table_of(Surface).c), _is_stuck())
    with db.read() as session:
        return list(session.exec(stuck.order_by(col(Surface.changed_at), col(Surface.id))))


def _is_stuck() -> sa.ColumnElement[bool]:
    """Only a worker sets `stuck`, so a removal that none has tried is judged by its age."""
    is_late = col(Surface.stuck) | (col(Surface.changed_at) < now() - STUCK_AFTER)
    return (col(Surface.state) == SurfaceState.REMOVING) & is_late


def _count_surfaces(session: Session) -> SurfaceMetrics:
    columns = select(Surface.kind, Surface.state, _is_stuck())
    rows = session.exec(columns.where(is_unsettled(table_of(Surface).c))).all()

    def count(*states: SurfaceState) -> Counter[SurfaceKind]:
        return Counter(SurfaceKind(kind) for kind, state, _ in rows if state in states)

    return SurfaceMetrics(
        removing=count(SurfaceState.REMOVING),
        stuck=Counter(SurfaceKind(kind) for kind, _, is_stuck in rows if is_stuck),
        missing=count(SurfaceState.MISSING, SurfaceState.RESTORING),
        untracked=count(SurfaceState.UNTRACKED),
        failing_renewals=count(SurfaceState.PUBLIC),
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
