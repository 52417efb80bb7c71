"""The tables of reviews, their revisions and tallies, and each reviewer's unfinished work."""

from datetime import datetime
from fractions import Fraction

import sqlalchemy as sa
from sqlmodel import SQLModel, col

from models.common.clock import now
from models.common.enums import Rating, ReviewStanding
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.rules.statistics.agreement import PointTally
from models.tables.columns import (
    IntegerId,
    JsonColumn,
    LargeText,
    StoredText,
    Timestamp,
    column,
    enum_column,
    generated_key,
)


class _Judgement(SQLModel):
    """The columns that a review shares with its earlier revisions."""

    revision: int = 1
    reviewed_at: datetime = column(Timestamp, default_factory=now)
    writeup: str = column(StoredText)
    ratings: tuple[DomainRating, ...] = column(JsonColumn(tuple[DomainRating, ...]))
    verdicts: tuple[Verdict, ...] = column(JsonColumn(tuple[Verdict, ...]))

    @property
    def assessment(self) -> Assessment:
        return Assessment(self.writeup, self.ratings, self.verdicts)


class Review(_Judgement, table=True):
    """One account's latest review of a run. It is shown and scored only while it is COUNTED."""

    __table_args__ = (sa.UniqueConstraint("run_id", "account_id", name="review_per_account"),)

    id: int = generated_key()
    run_id: str = column(StoredText, foreign_key="run.id")
    account_id: int = column(IntegerId, foreign_key="account.id")
    # Null if the run had no files when the review was submitted.
    tree_digest: str | None = column(StoredText, default=None)
    rating: Rating = column(enum_column(Rating))
    earned_weight: float | None = column(sa.Double, default=None)
    exact_score: Fraction | None = column(JsonColumn(Fraction, cached=True), default=None)
    score: float | None = column(sa.Double, default=None)
    standing: ReviewStanding = column(enum_column(ReviewStanding), default=ReviewStanding.COUNTED)
    standing_reason: str | None = column(StoredText, default=None)

    @property
    def is_counted(self) -> bool:
        return self.standing is ReviewStanding.COUNTED


IS_COUNTED = col(Review.standing) == ReviewStanding.COUNTED


class ReviewRevision(_Judgement, table=True):
    __tablename__ = "review_revision"

    id: int = generated_key()
    review_id: int = column(IntegerId, foreign_key="review.id", index=True)


class ReviewProgress(SQLModel, table=True):
    """One account's claim, skip and draft for one run. Submitting a review clears them.

    `draft_revision` counts every save and every clearing, and never starts again. A draft that was
    saved with a revision is guarded: a client that names none can neither replace nor clear it.
    """

    __tablename__ = "review_progress"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    account_id: int = column(IntegerId, primary_key=True, foreign_key="account.id", index=True)
    claimed_until: datetime | None = column(Timestamp, default=None)
    skipped: bool = False
    draft: str | None = column(LargeText, default=None)
    draft_revision: int = 0
    draft_is_guarded: bool = False
    draft_saved_at: datetime | None = column(Timestamp, default=None)
    draft_tree_digest: str | None = column(StoredText, default=None)


class ModelTally(SQLModel, table=True):
    """The sum of the tallies of a model's runs of a variant.

    Each account that reported some has a row of its own, since a driver may be allowed to see only
    those. `reported_by` is 0 for runs whose reporter is not known.
    """

    __tablename__ = "model_tally"

    variant_id: int = column(IntegerId, primary_key=True, foreign_key="variant.id")
    model_id: str = column(StoredText, primary_key=True)
    reported_by: int = column(IntegerId, primary_key=True)
    tally: PointTally = column(JsonColumn(PointTally))


class RunTally(SQLModel, table=True):
    """What one run has added to a `ModelTally`, and to which."""

    __tablename__ = "run_tally"

    run_id: str = column(StoredText, primary_key=True, foreign_key="run.id")
    variant_id: int = column(IntegerId)
    model_id: str = column(StoredText)
    reported_by: int = column(IntegerId)
    tally: PointTally = column(JsonColumn(PointTally))
