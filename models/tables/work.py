"""What operators asked for, and the work that is still to be done."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.clock import now
from models.rules.reports import ReleaseReport
from models.tables.columns import (
    Document,
    Instant,
    Serial,
    Words,
    choice,
    column,
    partial_index,
    serial_key,
)
from models.vocabulary import ChangeKind, ErrandKind, JobKind, PublicationStatus


class Errand(SQLModel, table=True):
    """A publication, a preview or a withdrawal. `error` is that of the latest attempt.

    A publication that `only_removes` stages a public run again, and adds no file to its release.
    One `must_restart` if the run has gained a secret since its attempt began.
    """

    __table_args__ = (
        sa.Index("errand_by_run", "run_id", "kind", "id"),
        partial_index(
            "errand_live", "run_id", "kind", where="status IN ('QUEUED', 'RUNNING')", unique=True
        ),
    )

    id: int = serial_key()
    kind: ErrandKind = column(choice(ErrandKind))
    run_id: str = column(Words, foreign_key="run.id")
    requested_by: int = column(Serial, foreign_key="account.id")
    requested_at: datetime = column(Instant, default_factory=now)
    reason: str | None = column(Words, default=None)
    only_removes: bool = False
    must_restart: bool = False
    status: PublicationStatus = column(choice(PublicationStatus), default=PublicationStatus.QUEUED)
    step: str | None = column(Words, default=None)
    attempts: int = 0
    error: str | None = column(Words, default=None)
    finished_at: datetime | None = column(Instant, default=None)
    report: ReleaseReport | None = column(Document(ReleaseReport), default=None)


class Job(SQLModel, table=True):
    """Work that is not done yet. The jobs of one lane run one at a time, oldest first."""

    __table_args__ = (sa.Index("job_by_lane", "lane", "id"), {"sqlite_autoincrement": True})

    id: int = serial_key()
    kind: JobKind = column(choice(JobKind))
    lane: str = column(Words)
    errand_id: int | None = column(Serial, default=None, foreign_key="errand.id")
    created_at: datetime = column(Instant, default_factory=now)
    due_at: datetime = column(Instant, default_factory=now)
    offer_at: datetime = column(Instant, default_factory=now, index=True)
    attempts: int = 0
    lease_token: str | None = column(Words, default=None)


class Placement(SQLModel, table=True):
    """Where a run's release was sent. It outlives a failed publication and a withdrawal."""

    run_id: str = column(Words, primary_key=True, foreign_key="run.id")
    repository: str | None = column(Words, default=None, index=True)
    deploying_since: datetime | None = column(Instant, default=None)


class SnapshotChange(SQLModel, table=True):
    """Something that the public snapshot does not show yet. `subject` is a run's id."""

    __tablename__ = "snapshot_change"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = serial_key()
    kind: ChangeKind = column(choice(ChangeKind))
    subject: str | None = column(Words, default=None)
    at: datetime = column(Instant, default_factory=now)


class Fact(SQLModel, table=True):
    """A small value that every process must agree on."""

    name: str = column(Words, primary_key=True)
    value: str = column(Words)
