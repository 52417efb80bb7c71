"""The mutations that submit, retract, exclude and restore reviews, and those of the queue."""

import strawberry
from strawberry.scalars import JSON

from models.common.enums import Outcome, Rating, ReviewStanding, Role
from models.database.connection import Database
from models.reviews import drafts, queue, submission
from models.reviews.submission import set_review_standing
from models.rules.access import Caller
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.rules.reviewing import check_author
from resolvers.engine.fields import attribute, mutation
from resolvers.engine.nodes import node
from resolvers.types.reviews import Review
from resolvers.types.runs import Run

_FILES = (
    "Give the `artifacts.digest` of the files that you played as `treeDigest`, or an empty one if "
    "there were none. It is needed once files that somebody opened have been replaced."
)
_AUTHOR = "If `author` is given, it must be your username."


@strawberry.input(description="The tier of one domain.")
class DomainRatingInput:
    domain: str = attribute("The domain's id.")
    rating: Rating = attribute("Its tier.")


@strawberry.input(description="The judgement of one checklist point.")
class VerdictInput:
    id: str = attribute("One of the checklist's `verdictIds`.")
    outcome: Outcome = attribute("Whether the point is met.")
    note: str | None = strawberry.field(default=None, description="What you saw. It is published.")


@strawberry.input(description="A whole review.")
class ReviewInput:
    writeup: str = attribute("Markdown, which must not be empty.")
    ratings: list[DomainRatingInput] = attribute("Exactly one for each of the variant's domains.")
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
    @mutation(
        "Store your review in place of your earlier one, which is kept as a revision. "
        "Give the `revision` that you began from (0 for none) as `baseRevision`, and a newer one "
        "is not overwritten. Give `myDraftRevision` as `draftRevision`, and a newer draft is not "
        "cleared. Without it, a draft that was saved with a `baseRevision` stays. "
        f"{_FILES} {_AUTHOR} Refusals: NOT_FOUND, CASE_UNKNOWN, NOT_REVIEWABLE, "
        "INVALID_INPUT, TOO_LARGE, REVIEW_INCOMPLETE, CONFLICT.",
        role=Role.REVIEWER,
    )
    def submit_review(
        self,
        db: Database,
        by: Caller,
        run_id: strawberry.ID,
        review: ReviewInput,
        base_revision: int | None = None,
        draft_revision: int | None = None,
        tree_digest: str | None = None,
        author: str | None = None,
    ) -> Review:
        check_author(author, by.username)
        review_id = submission.submit_review(
            db,
            run_id,
            review.assessment(),
            base_revision,
            by=by,
            tree_digest=tree_digest,
            draft_revision=draft_revision,
        )
        return node(Review, review_id)

    @mutation(
        "Take your own review out of every figure, until you restore or replace it. "
        f"{_AUTHOR} Refusals: NOT_FOUND, CONFLICT (it is the last of a published run that needs "
        "one).",
        role=Role.REVIEWER,
    )
    def retract_review(
        self,
        db: Database,
        by: Caller,
        run_id: strawberry.ID,
        reason: str,
        author: str | None = None,
    ) -> Review:
        check_author(author, by.username)
        standing = ReviewStanding.RETRACTED
        return node(Review, set_review_standing(db, run_id, by.username, standing, reason, by=by))

    @mutation(
        "Take somebody's review out of every figure, until it is restored. Refusals: NOT_FOUND, "
        "CONFLICT (it is the last of a published run that needs one).",
        role=Role.OPERATOR,
    )
    def exclude_review(
        self, db: Database, by: Caller, run_id: strawberry.ID, reviewer: str, reason: str
    ) -> Review:
        standing = ReviewStanding.EXCLUDED
        return node(Review, set_review_standing(db, run_id, reviewer, standing, reason, by=by))

    @mutation(
        "Count a review again: your own that you retracted or, for an operator, the excluded one "
        "of `reviewer`. Refusals: NOT_FOUND, FORBIDDEN, CONFLICT.",
        role=Role.REVIEWER,
    )
    def restore_review(
        self, db: Database, by: Caller, run_id: strawberry.ID, reviewer: str | None = None
    ) -> Review:
        author = by.username if reviewer is None else reviewer
        standing = ReviewStanding.COUNTED
        return node(Review, set_review_standing(db, run_id, author, standing, None, by=by))

    @mutation(
        "Reserve for 15 minutes the run that most needs your review: fewest reviews, unpublished, "
        "then oldest. Asking again returns the same run until you review or skip it. Null when "
        "none is left.",
        role=Role.REVIEWER,
    )
    def next_run_to_review(
        self, db: Database, by: Caller, case_slug: str | None = None
    ) -> Run | None:
        run_id = queue.claim_next_run(db, by=by, case_slug=case_slug)
        return None if run_id is None else node(Run, run_id)

    @mutation(
        "Free a run for others, and leave it out of your queue. You can still review it. "
        f"{_AUTHOR} Refusals: NOT_FOUND, CONFLICT.",
        role=Role.REVIEWER,
    )
    def skip_run(
        self, db: Database, by: Caller, run_id: strawberry.ID, author: str | None = None
    ) -> Run:
        check_author(author, by.username)
        queue.skip_run(db, run_id, by=by)
        return node(Run, run_id)

    @mutation(
        "Keep your unfinished review, in any form; null discards it. It renews your reservation, "
        "even a lapsed one, unless somebody else has the run. Give the `myDraftRevision` that you "
        "began from as `baseRevision`, and a newer draft is not overwritten. It is needed to "
        f"replace a draft that was saved with one. {_FILES} {_AUTHOR} "
        "Refusals: NOT_FOUND, CASE_UNKNOWN, NOT_REVIEWABLE, TOO_LARGE, CONFLICT.",
        role=Role.REVIEWER,
    )
    def save_draft(
        self,
        db: Database,
        by: Caller,
        run_id: strawberry.ID,
        draft: JSON | None = None,
        base_revision: int | None = None,
        tree_digest: str | None = None,
        author: str | None = None,
    ) -> Run:
        check_author(author, by.username)
        drafts.save_draft(
            db, run_id, draft, by=by, base_revision=base_revision, tree_digest=tree_digest
        )
        return node(Run, run_id)
