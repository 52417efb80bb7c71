"""The review queue, and the drafts of reviews."""

import json
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common import limits
from models.common.clock import in_seconds, now
from models.common.refusals import InvalidInput, TooLarge
from models.database.connection import Database
from models.database.locks import lock_run
from models.formats.text_files import find_non_finite
from models.rules.access import Caller
from models.rules.reviewing import check_reviewable
from models.tables.reviews import Review, ReviewProgress
from models.tables.runs import Run

CLAIM_SECONDS = 15 * 60


def awaits_review_by(run: Any, account_id: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that `run` wants reviews, and has none by this account."""
    own = sa.exists().where(col(Review.run_id) == run.id, col(Review.account_id) == account_id)
    return sa.and_(run.wants_reviews, ~own)


def claim_next_run(db: Database, *, by: Caller, case_slug: str | None = None) -> str | None:
    """Reserve the run that most needs a review: fewest reviews, unpublished, then oldest.

    Asking again returns the same run until it is reviewed or skipped, or the claim lapses.
    """
    mine = col(ReviewProgress.account_id) == by.id
    claimed = col(ReviewProgress.claimed_until) > now()
    taken = sa.exists().where(
        col(ReviewProgress.run_id) == Run.id,
        (mine & col(ReviewProgress.skipped)) | (~mine & claimed),
    )
    free = select(Run.id).where(awaits_review_by(Run, by.id), ~taken)
    if case_slug is not None:
        free = free.where(Run.case_slug == case_slug)
    held = free.where(col(Run.id).in_(select(ReviewProgress.run_id).where(mine, claimed)))
    neediest = free.order_by(*map(col, (Run.review_count, Run.published, Run.finished_at, Run.id)))
    while True:
        # One transaction a try, since runs that are locked out of the order of ids can deadlock.
        with db.write() as session:
            run_id = session.scalar(held.limit(1)) or session.scalar(neediest.limit(1))
            if run_id is None:
                return None
            # Somebody may have claimed it while we waited for its lock.
            lock_run(session, run_id)
            if session.scalar(free.where(Run.id == run_id)):
                others = sa.update(ReviewProgress).where(
                    mine, col(ReviewProgress.run_id) != run_id, claimed
                )
                session.exec(others.values(claimed_until=None))
                _find_or_add_progress(session, run_id, by).claimed_until = in_seconds(CLAIM_SECONDS)
                return run_id


def skip_run(db: Database, run_id: str, *, by: Caller) -> None:
    """Free the run for others, and leave it out of the caller's queue."""
    with db.write() as session:
        progress = _find_or_add_progress(session, lock_run(session, run_id).id, by)
        progress.skipped, progress.claimed_until = True, None


def save_draft(db: Database, run_id: str, draft: object, *, by: Caller) -> None:
    """Store any JSON value as the draft, or discard it for None, and renew the claim."""
    if fault := next(find_non_finite({"draft": draft}, "draft"), None):
        raise InvalidInput("draft holds NaN or an infinity, which are not JSON.", [fault])
    text = None if draft is None else json.dumps(draft)
    if text and len(text) > limits.DRAFT_BYTES:
        raise TooLarge(f"draft is larger than {limits.DRAFT_BYTES:,} bytes.")
    with db.write() as session:
        check_reviewable(lock_run(session, run_id).test_type)
        progress = _find_or_add_progress(session, run_id, by)
        progress.draft = text
        if progress.claimed_until and progress.claimed_until > now():
            progress.claimed_until = in_seconds(CLAIM_SECONDS)


def _find_or_add_progress(session: Session, run_id: str, by: Caller) -> ReviewProgress:
    progress = session.get(ReviewProgress, (run_id, by.id)) or ReviewProgress(
        run_id=run_id, account_id=by.id
    )
    session.add(progress)
    return progress
