"""The types for reviews, their revisions and their disagreements."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import strawberry

from models.common.enums import Outcome, Rating, ReviewStanding
from models.tables import accounts, reviews, runs
from resolvers.engine.fields import attribute, column, sql_field
from resolvers.engine.nodes import TableType
from resolvers.engine.sources import Row, Source, related
from resolvers.types.accounts import Account

if TYPE_CHECKING:
    from resolvers.types.runs import Run

LazyRun = Annotated["Run", strawberry.lazy("resolvers.types.runs")]


@strawberry.type(description="The tier that a review gives one domain.")
class DomainRating:
    domain: str = attribute("The domain's id.")
    rating: Rating = attribute("Its tier.")


@strawberry.type(description="The judgement of one checklist point.")
class Verdict:
    id: str = attribute("The checklist point, as a review's verdicts name it.", name="verdictId")
    outcome: Outcome = attribute("Whether the point is met.")
    note: str | None = attribute("What the reviewer saw, if they say.")


@strawberry.type
class _ReviewContent:
    revision: int = column("revision", "Counts from 1. Send it as `baseRevision` when editing.")
    reviewed_at: datetime = column("reviewed_at", "When this revision was submitted.")
    writeup: str = column("writeup", "Markdown, as the reviewer wrote it.", cost=5)
    ratings: list[DomainRating] = column("ratings", "One for each domain, in the case's order.")
    verdicts: list[Verdict] = column("verdicts", "One for each verdict id, in checklist order.")


@strawberry.type(description="A review as it was before its author replaced it.")
class ReviewRevision(_ReviewContent, TableType):
    table = reviews.ReviewRevision


@strawberry.type(description="One account's assessment of one run.")
class Review(_ReviewContent, TableType):
    table = reviews.Review

    rating: Rating = column("rating", "The worst of its domains' tiers.")
    earned_weight: float | None = column(
        "earned_weight", "The weight of the scored points that pass. Null with no checklist."
    )
    score: float | None = column(
        "score", "Earned over total weight, 0 to 1. Null with no checklist."
    )
    tree_digest: str | None = column(
        "tree_digest",
        "The `artifacts.digest` of the files that it judges. Null if it came before their upload, "
        "or was imported.",
    )
    standing: ReviewStanding = column("standing", "Whether it counts.")
    standing_reason: str | None = column("standing_reason", "Why it was retracted or excluded.")

    @sql_field("Its author.")
    def reviewer(review: Row) -> Source[Account]:
        return related(accounts.Account, id=review.account_id)

    @sql_field("The run that it assesses.")
    def run(review: Row) -> Source[LazyRun]:
        return related(runs.Run, id=review.run_id)

    @sql_field("The revisions that it replaced, latest first. They are never published.")
    def revisions(review: Row) -> Source[list[ReviewRevision]]:
        return related(reviews.ReviewRevision, "-id", review_id=review.id)


@strawberry.type(description="What one reviewer said.")
class Opinion:
    reviewer: str = attribute("Their username.")
    value: str = attribute("The tier or outcome, in lower case.")


@strawberry.type(description="A rating or a verdict on which a run's reviews differ.")
class Disagreement:
    subject: str = attribute("`rating` or `verdict`.")
    id: str = attribute("The domain's id, or the verdict id.", name="subjectId")
    title: str = attribute("For people.")
    opinions: list[Opinion] = attribute("One for each counted review.")
