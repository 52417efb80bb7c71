"""Retracts or excludes a review, and counts it again."""

from sqlmodel import select

from models.accounts.accounts import require_account
from models.accounts.audit import audit, without_secrets
from models.common.enums import LIVE, AuditAction, ReviewStanding, Role
from models.common.refusals import Conflict, NotFound
from models.database.connection import Database
from models.database.locks import lock_run
from models.rules.access import Caller, require_role
from models.rules.reviewing import check_prose
from models.scores import refresh_public, refresh_run
from models.tables.reviews import Review

_ACTIONS = {
    ReviewStanding.COUNTED: AuditAction.REVIEW_RESTORED,
    ReviewStanding.RETRACTED: AuditAction.REVIEW_RETRACTED,
    ReviewStanding.EXCLUDED: AuditAction.REVIEW_EXCLUDED,
}


def set_review_standing(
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
        review = session.exec(
            select(Review).filter_by(run_id=run.id, account_id=account.id)
        ).first()
        if review is None:
            raise NotFound(f"{account.username} has not reviewed run {run.id}.")
        _check_may_change(review, standing, by)
        if review.standing is standing:
            return review.id
        public = run.published or run.publication_status in LIVE
        if public and review.standing is ReviewStanding.COUNTED and run.review_count == 1:
            raise Conflict("This is the last review of a published run. Withdraw the run first.")
        reason = without_secrets(session, run.id, reason)
        review.standing, review.standing_reason = standing, reason
        detail = f"{account.username}: {reason}" if reason else account.username
        audit(session, _ACTIONS[standing], by=by, run_id=run.id, detail=detail)
        refresh_run(session, run)
        if run.published:
            refresh_public(session, run)
        return review.id


def _check_may_change(review: Review, standing: ReviewStanding, by: Caller) -> None:
    involved = (review.standing, standing)
    own = review.account_id == by.id
    if ReviewStanding.EXCLUDED in involved or not own:
        require_role(by, Role.OPERATOR)
    if ReviewStanding.RETRACTED in involved and not own:
        raise Conflict("This review was retracted, which only its author can undo.")
