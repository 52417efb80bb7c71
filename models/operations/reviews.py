"""Submitting reviews, and setting them aside."""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.clock import now
from models.database import Database
from models.operations.accounts import require_account
from models.operations.aggregates import grade_review, refresh_public, refresh_run
from models.operations.audit import audit
from models.operations.locks import lock_run
from models.refusals import Conflict, NotFound
from models.rules.checklists import Assessment
from models.rules.reviewing import check_assessment, check_prose, check_reviewable, in_rubric_order
from models.rules.roles import Caller, require_role
from models.tables.catalog import Variant
from models.tables.reviews import Review, ReviewDesk, ReviewRevision
from models.tables.runs import Run
from models.tables.work import LIVE
from models.vocabulary import AuditAction, ReviewStanding, Role

_ACTIONS = {
    ReviewStanding.COUNTED: AuditAction.REVIEW_RESTORED,
    ReviewStanding.RETRACTED: AuditAction.REVIEW_RETRACTED,
    ReviewStanding.EXCLUDED: AuditAction.REVIEW_EXCLUDED,
}


def submit_review(
    db: Database, run_id: str, given: Assessment, *, by: Caller, base_revision: int | None = None
) -> int:
    """Store the caller's review in place of their earlier one, which is kept as a revision.

    `base_revision` is the revision that the caller was editing, 0 for none.
    """
    with db.write() as session:
        run = lock_run(session, run_id)
        check_reviewable(run.test_type)
        rubric = session.get_one(Variant, run.variant_id).rubric
        check_assessment(rubric, given)
        assessment = in_rubric_order(rubric, given)
        review = _find_review(session, run.id, by.id)
        desk = sa.delete(ReviewDesk).filter_by(run_id=run.id, account_id=by.id)
        session.exec(desk)
        retracted = review and review.standing is ReviewStanding.RETRACTED
        if review and review.assessment == assessment and not retracted:
            return review.id
        _check_not_stale(review, base_revision)

        if review:
            _keep_revision(session, review)
        else:
            review = Review(run_id=run.id, account_id=by.id)
        # Submitting again takes back a retraction, but not an operator's exclusion.
        if retracted:
            review.standing, review.standing_reason = ReviewStanding.COUNTED, None
        review.sqlmodel_update({**vars(assessment), "reviewed_at": now()})
        grade_review(review, rubric)
        session.add(review)
        detail = f"revision {review.revision}"
        audit(session, AuditAction.REVIEW_SUBMITTED, by=by, run_id=run.id, detail=detail)
        _refresh(session, run)
        return review.id


def set_standing(
    db: Database,
    run_id: str,
    reviewer: str,
    standing: ReviewStanding,
    reason: str | None,
    *,
    by: Caller,
) -> int:
    """Retract, exclude or restore a review. Only its author undoes a retraction."""
    if reason is not None:
        check_prose("reason", reason)
    with db.write() as session:
        run = lock_run(session, run_id)
        account = require_account(session, reviewer)
        review = _find_review(session, run.id, account.id)
        if review is None:
            raise NotFound(f"{account.username} has not reviewed run {run.id}.")
        _check_may_change(review, standing, by)
        if review.standing is standing:
            return review.id
        public = run.published or run.publication_status in LIVE
        if public and review.standing is ReviewStanding.COUNTED and run.review_count == 1:
            raise Conflict("This is the last review of a published run. Withdraw the run first.")
        review.standing, review.standing_reason = standing, reason
        detail = f"{account.username}: {reason}" if reason else account.username
        audit(session, _ACTIONS[standing], by=by, run_id=run.id, detail=detail)
        _refresh(session, run)
        return review.id


def _check_may_change(review: Review, standing: ReviewStanding, by: Caller) -> None:
    involved = (review.standing, standing)
    own = review.account_id == by.id
    if ReviewStanding.EXCLUDED in involved or not own:
        require_role(by, Role.OPERATOR)
    if ReviewStanding.RETRACTED in involved and not own:
        raise Conflict("This review was retracted, which only its author can undo.")


def _check_not_stale(review: Review | None, base_revision: int | None) -> None:
    current = review.revision if review else 0
    if base_revision not in (None, current):
        raise Conflict(
            f"Your review is at revision {current}, but this edit began from revision "
            f"{base_revision}. Look at the newer one before you replace it."
        )


def _keep_revision(session: Session, review: Review) -> None:
    session.add(
        ReviewRevision(
            review_id=review.id,
            revision=review.revision,
            reviewed_at=review.reviewed_at,
            **vars(review.assessment),
        )
    )
    review.revision += 1


def _find_review(session: Session, run_id: str, account_id: int) -> Review | None:
    own = select(Review).where(col(Review.run_id) == run_id, col(Review.account_id) == account_id)
    return session.exec(own).first()


def _refresh(session: Session, run: Run) -> None:
    refresh_run(session, run)
    if run.published:
        refresh_public(session, run)
