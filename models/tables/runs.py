"""The tables of runs. Large values have tables of their own, so that `run` is quick to list."""

from datetime import datetime
from fractions import Fraction
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from models.common.clock import now
from models.common.enums import CaseType, PublicationStatus, Rating, RunState, Visibility
from models.formats.media import Media
from models.stores.listing import Dropped, TreeNotes
from models.tables.columns import (
    IntegerId,
    JsonColumn,
    LargeText,
    StoredText,
    Timestamp,
    column,
    enum_column,
    generated_key,
    partial_index,
)


class Model(SQLModel, table=True):
    """A model that at least one run counts for."""

    id: str = column(StoredText, primary_key=True)


def _sort_key(expression: str) -> Any:
    """Declare a computed column by which lists of runs are sorted.

    It is never null, and its greatest value comes first, so one index finds the page at any cursor.
    """
    computed = sa.Computed(expression, persisted=True)
    return Field(default=None, sa_column=sa.Column(sa.Double, computed, nullable=False))


class Run(SQLModel, table=True):
    __table_args__ = (
        *(
            sa.Index(f"run_by_{'_'.join((*scope, key))}", *scope, key, "id")
            for scope in ((), ("case_slug",), ("model_id",), ("harness",))
            for key in ("finished_at", "score_key", "cost_key")
        ),
        sa.Index("run_by_visibility", "visibility", "finished_at", "id"),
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

    id: str = column(StoredText, primary_key=True)
    state: RunState = column(enum_column(RunState))
    case_slug: str = column(StoredText)
    case_version: str = column(StoredText)
    variant_slug: str = column(StoredText)
    # The model that it counts for. That is the one that its record names, unless that is an alias.
    model_id: str = column(StoredText, foreign_key="model.id")
    reported_model_id: str = column(StoredText)
    harness: str = column(StoredText)
    started_at: datetime = column(Timestamp)
    finished_at: datetime = column(Timestamp)
    run_time_seconds: float | None = column(sa.Double, default=None)
    cost: float | None = column(sa.Double, default=None)
    output_tokens: int | None = column(sa.BigInteger, default=None)
    correct: bool | None = None
    fuel: int | None = column(sa.BigInteger, default=None)

    # An account's id. Null where the audit log did not say, which leaves the run to operators.
    reported_by: int | None = column(IntegerId, default=None)

    # Null until the run's variant is ingested.
    variant_id: int | None = column(IntegerId, default=None, foreign_key="variant.id")
    test_type: CaseType | None = column(enum_column(CaseType), default=None)

    has_tree: bool = False
    has_build: bool = False
    # The files were replaced after its latest preview began.
    preview_outdated: bool = False
    # Its tree has nothing in `implementation/`, so only a statistic can be published of it.
    lacks_source: bool = False

    review_count: int = 0
    exact_score: Fraction | None = column(JsonColumn(Fraction, cached=True), default=None)
    score: float | None = column(sa.Double, default=None)
    rating: Rating | None = column(enum_column(Rating), default=None)

    score_key: float = _sort_key("coalesce(score, -1)")
    cost_key: float = _sort_key("coalesce(-cost, -1.7976931348623e308)")

    # The worklists, kept by `models.figures.scores.refresh_worklists`.
    wants_reviews: bool = False
    ready: bool = False

    publication_status: PublicationStatus | None = column(
        enum_column(PublicationStatus), default=None
    )
    visibility: Visibility = column(enum_column(Visibility), default=Visibility.PRIVATE)
    published: bool = False
    published_at: datetime | None = column(Timestamp, default=None)
    source_repo: str | None = column(StoredText, default=None)
    playable_build: str | None = column(StoredText, default=None)
    commit_id: str | None = column(StoredText, default=None)
    build_digest: str | None = column(StoredText, default=None)
    # The version of the redaction policy that the public release passed.
    policy_version: int | None = None
    # It is public with the links and files of its `RunImport`, and none of the above is ours.
    imported: bool = False
    # An operator asked for this. `visibility` says whether it has been done.
    withdrawn: bool = False
    dismissed: bool = False
    dismissal_reason: str | None = column(StoredText, default=None)


class RunReport(SQLModel, table=True):
    """The record as reported, its build's unguessable name, and the secret that signs its URLs."""

    __tablename__ = "run_report"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    reported_at: datetime = column(Timestamp, default_factory=now)
    digest: str = column(StoredText)
    build_label: str = column(StoredText, unique=True, index=True)
    access_key: str = column(StoredText)
    record: str = column(LargeText)


class RunAmendment(SQLModel, table=True):
    """One replacement of a run's record. The reason is published, and the earlier record is not."""

    __tablename__ = "run_amendment"

    id: int = generated_key()
    run_id: str = column(StoredText, foreign_key="run.id", index=True)
    amended_at: datetime = column(Timestamp, default_factory=now)
    account_id: int = column(IntegerId, foreign_key="account.id")
    reason: str = column(StoredText)
    earlier_digest: str = column(StoredText)
    earlier_record: str = column(LargeText)


class RunSecret(SQLModel, table=True):
    """A value that must never leave with its run. Nothing but the scrubber is given it."""

    __tablename__ = "run_secret"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    digest: str = column(StoredText, primary_key=True)
    value: str = column(StoredText, repr=False)
    kind: str = column(StoredText)


class RunTree(SQLModel, table=True):
    """The uploaded run directory. `key` names it in the artifact bucket.

    Until an imported run gets an upload, this is the `imported` tree of its events and media.
    """

    __tablename__ = "run_tree"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    uploaded_at: datetime = column(Timestamp, default_factory=now)
    key: str = column(StoredText)
    digest: str = column(StoredText)
    file_count: int
    size: int = column(sa.BigInteger)
    build_root: str | None = column(StoredText, default=None)
    # Whether any of it has been served, and whether a reviewer may have judged an earlier upload.
    opened: bool = False
    replaces_opened: bool = False
    dropped: tuple[Dropped, ...] = column(JsonColumn(tuple[Dropped, ...]))
    media: tuple[Media, ...] = column(JsonColumn(tuple[Media, ...]))
    # Null until a tree from before these notes has been inspected.
    notes: TreeNotes | None = column(JsonColumn(TreeNotes), default=None)
    imported: bool = False


class RunImport(SQLModel, table=True):
    """What a run had in the snapshot that it was imported from.

    Its links are kept apart from the run's own, so no worker can take one for a surface of ours.
    `digest` covers the record and the reviews. `tree_key` is None once the files are pruned.
    """

    __tablename__ = "run_import"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    imported_at: datetime = column(Timestamp, default_factory=now)
    digest: str = column(StoredText)
    published_at: datetime = column(Timestamp)
    source_repo: str | None = column(StoredText, default=None)
    playable_build: str | None = column(StoredText, default=None)
    tree_key: str | None = column(StoredText, default=None, index=True)
    tree_digest: str = column(StoredText)
    media: tuple[Media, ...] = column(JsonColumn(tuple[Media, ...]))

    @property
    def links(self) -> list[str]:
        return [link for link in (self.source_repo, self.playable_build) if link]

    def shown_tree(self) -> RunTree:
        """Name the imported files, which stay public after an upload until that is published."""
        assert self.tree_key, "A run cannot be pruned while it is public."
        named: dict[str, Any] = {"key": self.tree_key, "digest": self.tree_digest}
        return RunTree(run_id=self.run_id, **named, media=self.media, dropped=(), imported=True)
