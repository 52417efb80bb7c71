"""What operators asked the workers to do, and the work that is still to be done."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.common.clock import now
from models.common.enums import (
    ChangeKind,
    JobKind,
    PublicationStatus,
    SurfaceKind,
    SurfaceState,
    TaskKind,
)
from models.rules.reports import Difference, ReleaseReport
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
    # The files that its latest attempt read.
    tree_digest: str | None = column(StoredText, default=None)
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
    """Work that is not done yet.

    The jobs of one lane run one at a time, oldest first, unless they are for different surfaces.
    """

    __table_args__ = (sa.Index("job_by_lane", "lane", "id"), {"sqlite_autoincrement": True})

    id: int = generated_key()
    kind: JobKind = column(enum_column(JobKind))
    lane: str = column(StoredText)
    run_id: str | None = column(StoredText, default=None)
    surface: SurfaceKind | None = column(enum_column(SurfaceKind), default=None)
    task_id: int | None = column(IntegerId, default=None, foreign_key="release_task.id")
    created_at: datetime = column(Timestamp, default_factory=now)
    due_at: datetime = column(Timestamp, default_factory=now)
    offer_at: datetime = column(Timestamp, default_factory=now, index=True)
    attempts: int = 0
    lease_token: str | None = column(StoredText, default=None)


class Surface(SQLModel, table=True):
    """A run's repository, build or part of the snapshot, which is or once was public.

    An untracked one may name a run that the cabinet does not have.
    """

    __table_args__ = (
        sa.UniqueConstraint("run_id", "kind", name="surface_of_run"),
        partial_index(
            "surface_unsettled",
            "changed_at",
            "id",
            where="state NOT IN ('PUBLIC', 'REMOVED') OR error IS NOT NULL",
        ),
    )

    id: int = generated_key()
    run_id: str = column(StoredText)
    kind: SurfaceKind = column(enum_column(SurfaceKind))
    state: SurfaceState = column(enum_column(SurfaceState), index=True)
    # The repository's name, once the host has said that it is the run's.
    name: str | None = column(StoredText, default=None, index=True)
    # The repository's id at its host. A name can change, or pass to somebody else's repository.
    host_id: str | None = column(StoredText, default=None)
    created_at: datetime = column(Timestamp, default_factory=now)
    changed_at: datetime = column(Timestamp, default_factory=now)

    deployed_at: datetime | None = column(Timestamp, default=None)
    deleted_links: tuple[str, ...] = column(JsonColumn(tuple[str, ...]), default=())
    needs_retiring: bool = False

    due_at: datetime | None = column(Timestamp, default=None, index=True)
    attempts: int = 0
    error: str | None = column(StoredText, default=None)
    stuck: bool = False

    def has_expired(self, retention: timedelta | None) -> bool:
        return bool(retention and self.deployed_at and self.deployed_at + retention <= now())


class Reconciliation(SQLModel, table=True):
    """One comparison of the hosts with the database. Only an operator's `restores`."""

    id: int = generated_key()
    dry_run: bool = False
    restores: bool = False
    status: PublicationStatus = column(
        enum_column(PublicationStatus), default=PublicationStatus.QUEUED
    )
    requested_at: datetime = column(Timestamp, default_factory=now)
    finished_at: datetime | None = column(Timestamp, default=None)
    differences: tuple[Difference, ...] = column(JsonColumn(tuple[Difference, ...]), default=())
    error: str | None = column(StoredText, default=None)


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
