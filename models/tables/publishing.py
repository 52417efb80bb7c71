"""What operators asked the workers to do, and the work that is still to be done."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.common.clock import now
from models.common.enums import ChangeKind, JobKind, PublicationStatus, TaskKind
from models.rules.reports import ReleaseReport
from models.tables.columns import (
    IntegerId,
    JsonColumn,
    StoredText,
    Timestamp,
    column,
    enum_column,
    generated_key,
    partial_index,
)


class ReleaseTask(SQLModel, table=True):
    """A publication, a preview or a withdrawal. `error` is that of the latest attempt.

    A publication that `only_removes` stages a public run again, and adds no file to its release.
    One `must_restart` if the run has gained a secret since its attempt began.
    """

    __tablename__ = "release_task"
    __table_args__ = (
        sa.Index("release_task_by_run", "run_id", "kind", "id"),
        partial_index(
            "release_task_live",
            "run_id",
            "kind",
            where="status IN ('QUEUED', 'RUNNING')",
            unique=True,
        ),
    )

    id: int = generated_key()
    kind: TaskKind = column(enum_column(TaskKind))
    run_id: str = column(StoredText, foreign_key="run.id")
    requested_by: int = column(IntegerId, foreign_key="account.id")
    requested_at: datetime = column(Timestamp, default_factory=now)
    reason: str | None = column(StoredText, default=None)
    only_removes: bool = False
    must_restart: bool = False
    status: PublicationStatus = column(
        enum_column(PublicationStatus), default=PublicationStatus.QUEUED
    )
    step: str | None = column(StoredText, default=None)
    attempts: int = 0
    error: str | None = column(StoredText, default=None)
    finished_at: datetime | None = column(Timestamp, default=None)
    report: ReleaseReport | None = column(JsonColumn(ReleaseReport), default=None)


class Job(SQLModel, table=True):
    """Work that is not done yet. The jobs of one lane run one at a time, oldest first."""

    __table_args__ = (sa.Index("job_by_lane", "lane", "id"), {"sqlite_autoincrement": True})

    id: int = generated_key()
    kind: JobKind = column(enum_column(JobKind))
    lane: str = column(StoredText)
    task_id: int | None = column(IntegerId, default=None, foreign_key="release_task.id")
    created_at: datetime = column(Timestamp, default_factory=now)
    due_at: datetime = column(Timestamp, default_factory=now)
    offer_at: datetime = column(Timestamp, default_factory=now, index=True)
    attempts: int = 0
    lease_token: str | None = column(StoredText, default=None)


class Placement(SQLModel, table=True):
    """Where a run's release was sent. It outlives a failed publication and a withdrawal."""

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    repository: str | None = column(StoredText, default=None, index=True)
    deploying_since: datetime | None = column(Timestamp, default=None)


class SnapshotChange(SQLModel, table=True):
    """Something that the public snapshot does not show yet. `subject` is a run's id."""

    __tablename__ = "snapshot_change"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = generated_key()
    kind: ChangeKind = column(enum_column(ChangeKind))
    subject: str | None = column(StoredText, default=None)
    at: datetime = column(Timestamp, default_factory=now)


class SharedValue(SQLModel, table=True):
    """A small value that every process must agree on."""

    __tablename__ = "shared_value"

    name: str = column(StoredText, primary_key=True)
    value: str = column(StoredText)
