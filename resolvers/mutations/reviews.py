"""Reviewing."""

from typing import Any

import strawberry
from strawberry.scalars import JSON

from models.common.enums import Outcome, Rating, ReviewStanding, Role
from models.reviews import queue, submission
from models.reviews.exclusion import set_review_standing
from models.rules.checklists import Assessment, DomainRating, Verdict
from resolvers.engine.context import Info
from resolvers.engine.fields import Write, plain, resolves, writes
from resolvers.engine.nodes import node, node_with
from resolvers.types.reviews import Review
from resolvers.types.runs import Run


@strawberry.input(description="The tier of one domain.")
class DomainRatingInput:
    domain: str = plain("The domain's id.")
    rating: Rating = plain("Its tier.")


@strawberry.input(description="The judgement of one checklist point.")
class VerdictInput:
    id: str = plain("One of the checklist's `verdictIds`.")
    outcome: Outcome = plain("Whether the point is met.")
    note: str | None = strawberry.field(default=None, description="What you saw. It is published.")


@strawberry.input(description="A whole review.")
class ReviewInput:
    writeup: str = plain("Markdown, which must not be empty.")
    ratings: list[DomainRatingInput] = plain("Exactly one for each of the variant's domains.")
    verdicts: list[VerdictInput] = strawberry.field(
        default_factory=list, description="Exactly one for each of the variant's verdict ids."
    )

    def assessment(self) -> Assessment:
        return Assessment(
            self.writeup,
            tuple(DomainRating(each.domain, each.rating) for each in self.ratings),
            tuple(Verdict(each.id, each.outcome, each.note) for each in self.verdicts),
        )


@strawberry.type
class ReviewMutations:
    @writes(
        "Store your review in place of your earlier one, which is kept as a revision. "
        "Give the `revision` that you began from (0 for none) as `baseRevision`, and a newer one "
        "is not overwritten. For reviewers. Refusals: NOT_FOUND, CASE_UNKNOWN, NOT_REVIEWABLE, "
        "INVALID_INPUT, TOO_LARGE, REVIEW_INCOMPLETE, CONFLICT.",
        role=Role.REVIEWER,
        operation=submission.submit_reviews,
    )
    def submit_review(
        by: Any, run_id: strawberry.ID, review: ReviewInput, base_revision: int | None = None
    ) -> Write[Review]:
        given = submission.Submission(run_id, review.assessment(), by, base_revision)
        return Write(given, run_id, node_with(Review, run_id=run_id, account_id=by.id))

    @resolves(
        "Take your own review out of every figure, until you restore or replace it. "
        "Refusals: NOT_FOUND, CONFLICT (it is a published run's last)."
    )
    def retract_review(self, info: Info, run_id: strawberry.ID, reason: str) -> Review:
        return _set_standing(info, Role.REVIEWER, run_id, None, ReviewStanding.RETRACTED, reason)

    @resolves(
        "Take somebody's review out of every figure, until it is restored. "
        "For operators. Refusals: NOT_FOUND, CONFLICT (it is a published run's last)."
    )
    def exclude_review(
        self, info: Info, run_id: strawberry.ID, reviewer: str, reason: str
    ) -> Review:
        return _set_standing(info, Role.OPERATOR, run_id, reviewer, ReviewStanding.EXCLUDED, reason)

    @resolves(
        "Count a review again: your own that you retracted or, for an operator, "
        "the excluded one of `reviewer`. Refusals: NOT_FOUND, FORBIDDEN, CONFLICT."
    )
    def restore_review(
        self, info: Info, run_id: strawberry.ID, reviewer: str | None = None
    ) -> Review:
        return _set_standing(info, Role.REVIEWER, run_id, reviewer, ReviewStanding.COUNTED, None)

    @resolves(
        "Reserve for 15 minutes the run that most needs your review: fewest reviews, "
        "unpublished, then oldest. Asking again returns the same run until you review or skip it. "
        "Null when none is left. For reviewers."
    )
    def next_run_to_review(self, info: Info, case_slug: str | None = None) -> Run | None:
        reviewer = info.context.act_as(Role.REVIEWER)
        run_id = queue.claim_next_run(info.context.db, by=reviewer, case_slug=case_slug)
        return None if run_id is None else node(Run, run_id)

    @resolves(
        "Free a run for others, and leave it out of your queue. You can still review "
        "it. For reviewers. Refusal: NOT_FOUND."
    )
    def skip_run(self, info: Info, run_id: strawberry.ID) -> Run:
        queue.skip_run(info.context.db, run_id, by=info.context.act_as(Role.REVIEWER))
        return node(Run, run_id)

    @resolves(
        "Keep your unfinished review, in any form; null discards it. It renews your "
        "reservation. For reviewers. Refusals: NOT_FOUND, CASE_UNKNOWN, NOT_REVIEWABLE, TOO_LARGE."
    )
    def save_draft(self, info: Info, run_id: strawberry.ID, draft: JSON | None = None) -> Run:
        queue.save_draft(info.context.db, run_id, draft, by=info.context.act_as(Role.REVIEWER))
        return node(Run, run_id)


def _set_standing(
    info: Info,
    role: Role,
    run_id: str,
    reviewer: str | None,
    standing: ReviewStanding,
    reason: str | None,
) -> Review:
    caller = info.context.act_as(role)
    author = caller.username if reviewer is None else reviewer
    return node(
        Review, set_review_standing(info.context.db, run_id, author, standing, reason, by=caller)
    )
