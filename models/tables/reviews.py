"""Reviews, the revisions that they replaced, and reviews in the making."""

from datetime import datetime
from fractions import Fraction

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.clock import now
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.tables.columns import Document, Instant, Serial, Words, choice, column, serial_key
from models.vocabulary import Rating, ReviewStanding


class _Judgement(SQLModel):
    revision: int = 1
    reviewed_at: datetime = column(Instant, default_factory=now)
    writeup: str = column(Words)
    ratings: tuple[DomainRating, ...] = column(Document(tuple[DomainRating, ...]))
    verdicts: tuple[Verdict, ...] = column(Document(tuple[Verdict, ...]))

    @property
    def assessment(self) -> Assessment:
        return Assessment(self.writeup, self.ratings, self.verdicts)


class Review(_Judgement, table=True):
    """Only a COUNTED review is shown, aggregated and published."""

    __table_args__ = (sa.UniqueConstraint("run_id", "account_id", name="review_per_account"),)

    id: int = serial_key()
    run_id: str = column(Words, foreign_key="run.id")
    account_id: int = column(Serial, foreign_key="account.id")
    rating: Rating = column(choice(Rating))
    earned_weight: float | None = column(sa.Double, default=None)
    exact_score: Fraction | None = column(Document(Fraction, recurs=True), default=None)
    score: float | None = column(sa.Double, default=None)
    standing: ReviewStanding = column(choice(ReviewStanding), default=ReviewStanding.COUNTED)
    standing_reason: str | None = column(Words, default=None)

    @property
    def is_counted(self) -> bool:
        return self.standing is ReviewStanding.COUNTED


class ReviewRevision(_Judgement, table=True):
    __tablename__ = "review_revision"

    id: int = serial_key()
    review_id: int = column(Serial, foreign_key="review.id", index=True)


class ReviewDesk(SQLModel, table=True):
    """What one account has in hand for one run, until it submits."""

    __tablename__ = "review_desk"

    run_id: str = column(Words, primary_key=True, foreign_key="run.id")
    account_id: int = column(Serial, primary_key=True, foreign_key="account.id", index=True)
    claimed_until: datetime | None = column(Instant, default=None)
    skipped: bool = False
    draft: str | None = column(Words, default=None)
