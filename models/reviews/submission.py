"""Changes a run's reviews: submits one, retracts or excludes it, and counts it again."""

from sqlmodel import select

from models.accounts.accounts import require_account
from models.accounts.audit import audit, without_secrets
from models.common.clock import now
from models.common.enums import LIVE, AuditAction, ChangeKind, ReviewStanding, Role
from models.common.refusals import Conflict, NotFound
from models.database.connection import Database
from models.database.locks import lock_run
from models.figures.scores import grade_columns, refresh_reviewed
from models.reviews.drafts import clear_draft
from models.reviews.progress import find_or_add_progress, require_judged_files
from models.rules.access import Caller, require_role
from models.rules.checklists import Assessment
from models.rules.publishing import needs_review
from models.rules.reviewing import (
    check_assessment,
    check_prose,
    check_reviewable,
    check_revision,
    in_rubric_order,
)
from models.tables.catalog import Variant
from models.tables.reviews import Review, ReviewRevision

_ACTIONS = {
    ReviewStanding.COUNTED: AuditAction.REVIEW_RESTORED,
    ReviewStanding.RETRACTED: AuditAction.REVIEW_RETRACTED,
    ReviewStanding.EXCLUDED: AuditAction.REVIEW_EXCLUDED,
}


def submit_review(
    db: Database,
    run_id: str,
    assessment: Assessment,
    base_revision: int | None = None,
    *,
    by: Caller,
    tree_digest: str | None = None,
    draft_revision: int | None = None,
) -> int:
    """Store the caller's review, keep the one that it replaces as a revision, and return its id.

    `base_revision` is the revision that the reviewer was editing, or 0 for none, and
    `draft_revision` that of the draft which this clears. Without it, a guarded draft stays.
    Submitting the same review again makes no new revision.
    """
    with db.write() as session:
        run = lock_run(session, run_id)
        check_reviewable(run.test_type)
        rubric = session.get_one(Variant, run.variant_id).rubric
        check_assessment(rubric, assessment)
        assessment = in_rubric_order(rubric, assessment)
        judged = require_judged_files(session, run, tree_digest)
        review = session.exec(select(Review).filter_by(run_id=run.id, account_id=by.id)).first()
        progress = find_or_add_progress(session, run.id, by)
        if progress.draft is not None:
            check_revision("draft", draft_revision, progress.draft_revision)
        if draft_revision is not None or not progress.draft_is_guarded:
            clear_draft(progress)
        progress.claimed_until, progress.skipped = None, False
        if review and judged:
            review.tree_digest = judged
        # Submitting again takes back a retraction, but not an operator's exclusion.
        if review and review.standing is ReviewStanding.RETRACTED:
            review.standing, review.standing_reason = ReviewStanding.COUNTED, None
        elif review and review.assessment == assessment:
            return review.id
        revision = review.revision if review else 0
        check_revision("review", base_revision, revision)
        if review:
            session.add(_as_revision(review))
        columns = vars(assessment) | grade_columns(rubric, assessment)
        review = review or Review(run_id=run.id, account_id=by.id, tree_digest=judged, **columns)
        review.sqlmodel_update(columns)
        review.revision, review.reviewed_at = revision + 1, now()
        session.add(review)
        detail = f"revision {review.revision}"
        audit(session, AuditAction.REVIEW_SUBMITTED, by=by, run_id=run.id, detail=detail)
        refresh_reviewed(session, run)
        return review.id


def _as_revision(review: Review) -> ReviewRevision:
    return ReviewRevision(
        review_id=review.id,
        revision=review.revision,
        reviewed_at=review.reviewed_at,
        **vars(review.assessment),
    )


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
        lacks_files = run.has_tree and not (review.tree_digest or run.imported)
        if standing is ReviewStanding.COUNTED and lacks_files:
            raise Conflict(
                "This review was submitted before the run's files were uploaded. Its author must "
                "try them and submit it again."
            )
        public = run.published or run.publication_status in LIVE
        is_last = review.is_counted and run.review_count == 1
        if public and is_last and needs_review(run.state, run.test_type):
            raise Conflict("This is the last review of a published run. Withdraw the run first.")
        reason = without_secrets(session, run.id, reason)
        review.standing, review.standing_reason = standing, reason
        detail = f"{account.username}: {reason}" if reason else account.username
        audit(session, _ACTIONS[standing], by=by, run_id=run.id, detail=detail)
        kind = ChangeKind.RUN if review.is_counted else ChangeKind.PURGE
        refresh_reviewed(session, run, kind=kind)
        return review.id


def _check_may_change(review: Review, standing: ReviewStanding, by: Caller) -> None:
    involved = (review.standing, standing)
    own = review.account_id == by.id
    if ReviewStanding.EXCLUDED in involved or not own:
        require_role(by, Role.OPERATOR)
    if ReviewStanding.RETRACTED in involved and not own:
        raise Conflict("This review was retracted, which only its author can undo.")
