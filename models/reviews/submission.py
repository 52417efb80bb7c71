"""Stores a reviewer's review of a run."""

import sqlalchemy as sa
from sqlmodel import select

from models.accounts.audit import audit
from models.common.clock import now
from models.common.enums import AuditAction, ReviewStanding
from models.common.refusals import Conflict
from models.database.connection import Database
from models.database.locks import lock_run
from models.rules.access import Caller
from models.rules.checklists import Assessment
from models.rules.reviewing import check_assessment, check_reviewable, in_rubric_order
from models.scores import graded, refresh_public, refresh_run
from models.tables.catalog import Variant
from models.tables.reviews import Review, ReviewProgress, ReviewRevision


def submit_review(
    db: Database,
    run_id: str,
    assessment: Assessment,
    base_revision: int | None = None,
    *,
    by: Caller,
) -> int:
    """Store the caller's review, keep the one that it replaces as a revision, and return its id.

    `base_revision` is the revision that the reviewer was editing, or 0 for none. Submitting the
    same review again changes nothing.
    """
    with db.write() as session:
        run = lock_run(session, run_id)
        check_reviewable(run.test_type)
        rubric = session.get_one(Variant, run.variant_id).rubric
        check_assessment(rubric, assessment)
        assessment = in_rubric_order(rubric, assessment)
        own = {"run_id": run.id, "account_id": by.id}
        session.exec(sa.delete(ReviewProgress).filter_by(**own))
        review = session.exec(select(Review).filter_by(**own)).first()
        # Submitting again takes back a retraction, but not an operator's exclusion.
        if review and review.standing is ReviewStanding.RETRACTED:
            review.standing, review.standing_reason = ReviewStanding.COUNTED, None
        elif review and review.assessment == assessment:
            return review.id
        revision = review.revision if review else 0
        _check_base_revision(base_revision, revision)
        if review:
            session.add(_as_revision(review))
        columns = vars(assessment) | graded(rubric, assessment)
        review = review or Review(run_id=run.id, account_id=by.id, **columns)
        review.sqlmodel_update(columns)
        review.revision, review.reviewed_at = revision + 1, now()
        session.add(review)
        detail = f"revision {review.revision}"
        audit(session, AuditAction.REVIEW_SUBMITTED, by=by, run_id=run.id, detail=detail)
        refresh_run(session, run)
        if run.published:
            refresh_public(session, run)
        return review.id


def _check_base_revision(base_revision: int | None, revision: int) -> None:
    if base_revision not in (None, revision):
        raise Conflict(
            f"Your review is at revision {revision}, but this edit began from revision "
            f"{base_revision}. Look at the newer one before you replace it."
        )


def _as_revision(review: Review) -> ReviewRevision:
    return ReviewRevision(
        review_id=review.id,
        revision=review.revision,
        reviewed_at=review.reviewed_at,
        **vars(review.assessment),
    )
