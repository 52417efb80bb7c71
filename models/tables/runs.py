"""Runs. What lists read is in `run`; large values lie beside it."""

from datetime import datetime
from fractions import Fraction
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from models.clock import now
from models.formats.media import Media
from models.stores.packing import Dropped
from models.tables.columns import Document, Instant, Serial, Words, choice, column, partial_index
from models.vocabulary import CaseType, PublicationStatus, Rating, RunState


class Model(SQLModel, table=True):
    id: str = column(Words, primary_key=True)


def _sort_key(expression: str) -> Any:
    """A never-null column in which greater comes first, so that one index serves a keyset."""
    computed = sa.Computed(expression, persisted=True)
    return Field(default=None, sa_column=sa.Column(sa.Double, computed, nullable=False))


class Run(SQLModel, table=True):
    __table_args__ = (
        *(
            sa.Index(f"run_by_{'_'.join((*scope, key))}", *scope, key, "id")
            for scope in ((), ("case_slug",), ("model_id",), ("harness",))
            for key in ("finished_at", "score_key", "cost_key")
        ),
        sa.Index("run_by_variant", "variant_id", "model_id"),
        sa.Index("run_by_reporter", "reported_by", "finished_at", "id"),
        partial_index("run_ready", "finished_at", "id", where="ready"),
        partial_index("run_dismissed", "finished_at", "id", where="dismissed"),
        partial_index("run_unfinished", "state", where="state <> 'COMPLETED'"),
        partial_index("run_unfinished_by_score", "score_key", "id", where="state <> 'COMPLETED'"),
        partial_index(
            "run_queue", "review_count", "published", "finished_at", "id", where="wants_reviews"
        ),
        partial_index("run_by_policy", "policy_version", "id", where="published"),
        partial_index("run_failed", "finished_at", "id", where="publication_status = 'FAILED'"),
    )

    id: str = column(Words, primary_key=True)
    state: RunState = column(choice(RunState))
    case_slug: str = column(Words)
    case_version: str = column(Words)
    variant_slug: str = column(Words)
    model_id: str = column(Words, foreign_key="model.id")
    harness: str = column(Words)
    started_at: datetime = column(Instant)
    finished_at: datetime = column(Instant)
    run_time_seconds: float | None = column(sa.Double, default=None)
    cost: float | None = column(sa.Double, default=None)
    output_tokens: int | None = column(sa.BigInteger, default=None)
    correct: bool | None = None
    fuel: int | None = column(sa.BigInteger, default=None)

    # An account's id. Null where the audit log did not say, which leaves the run to operators.
    reported_by: int | None = column(Serial, default=None)

    # Null until the run's variant is ingested.
    variant_id: int | None = column(Serial, default=None, foreign_key="variant.id")
    test_type: CaseType | None = column(choice(CaseType), default=None)

    has_tree: bool = False
    has_build: bool = False

    review_count: int = 0
    exact_score: Fraction | None = column(Document(Fraction, recurs=True), default=None)
    score: float | None = column(sa.Double, default=None)
    rating: Rating | None = column(choice(Rating), default=None)

    score_key: float = _sort_key("coalesce(score, -1)")
    cost_key: float = _sort_key("coalesce(-cost, -1.7976931348623e308)")

    # The worklists, kept by `models.operations.aggregates.refresh_worklists`.
    wants_reviews: bool = False
    ready: bool = False

    publication_status: PublicationStatus | None = column(choice(PublicationStatus), default=None)
    published: bool = False
    published_at: datetime | None = column(Instant, default=None)
    source_repo: str | None = column(Words, default=None)
    playable_build: str | None = column(Words, default=None)
    commit_id: str | None = column(Words, default=None)
    build_digest: str | None = column(Words, default=None)
    # The version of the redaction policy that the public release passed.
    policy_version: int | None = None
    withdrawn: bool = False
    dismissed: bool = False
    dismissal_reason: str | None = column(Words, default=None)


class RunReport(SQLModel, table=True):
    """The record as reported, its build's unguessable name, and the secret that signs its URLs."""

    __tablename__ = "run_report"

    run_id: str = column(Words, primary_key=True, foreign_key="run.id")
    reported_at: datetime = column(Instant, default_factory=now)
    digest: str = column(Words)
    build_label: str = column(Words, unique=True, index=True)
    access_key: str = column(Words)
    record: str = column(Words)


class RunSecret(SQLModel, table=True):
    """A value that must never leave with its run. Nothing but the scrubber is given it."""

    __tablename__ = "run_secret"

    run_id: str = column(Words, primary_key=True, foreign_key="run.id")
    digest: str = column(Words, primary_key=True)
    value: str = column(Words, repr=False)
    kind: str = column(Words)


class RunTree(SQLModel, table=True):
    """The uploaded run directory. `key` names it in the artifact bucket."""

    __tablename__ = "run_tree"

    run_id: str = column(Words, primary_key=True, foreign_key="run.id")
    uploaded_at: datetime = column(Instant, default_factory=now)
    key: str = column(Words)
    digest: str = column(Words)
    file_count: int
    size: int = column(sa.BigInteger)
    build_root: str | None = column(Words, default=None)
    dropped: tuple[Dropped, ...] = column(Document(tuple[Dropped, ...]))
    media: tuple[Media, ...] = column(Document(tuple[Media, ...]))
