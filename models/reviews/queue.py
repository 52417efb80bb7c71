"""The review queue, which gives each reviewer a run that nobody else is working on."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from models.common.clock import in_seconds, now
from models.common.enums import ReviewStanding
from models.database.connection import Database
from models.database.locks import lock_run
from models.names import select_case_slug
from models.reviews.progress import find_or_add_progress
from models.rules.access import Caller
from models.rules.cases import case_key
from models.tables.reviews import Review, ReviewProgress
from models.tables.runs import Run

CLAIM_SECONDS = 15 * 60


def awaits_review_by(run: Any, account_id: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that `run` wants reviews, and has none by this account.

    A review that was retracted because it came before the run's files is as good as none.
    """
    own = sa.exists().where(
        col(Review.run_id) == run.id,
        col(Review.account_id) == account_id,
        (col(Review.standing) != ReviewStanding.RETRACTED) | col(Review.tree_digest).is_not(None),
    )
    return sa.and_(run.wants_reviews, ~own)


def count_queue(session: Session, by: Caller, case_slug: str | None, *, up_to: int) -> int:
    """Count the runs that `claim_next_run` would hand to this caller, one after another."""
    return len(session.exec(_available(by.id, case_slug).limit(up_to)).all())


def claim_next_run(db: Database, *, by: Caller, case_slug: str | None = None) -> str | None:
    """Reserve the run that most needs a review: fewest reviews, unpublished, then oldest.

    Asking again returns the same run until it is reviewed or skipped, or the claim lapses.
    """
    free = _available(by.id, case_slug)
    held = free.where(col(Run.id).in_(select(ReviewProgress.run_id).where(_held_by(by.id))))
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
                    _held_by(by.id), col(ReviewProgress.run_id) != run_id
                )
                session.exec(others.values(claimed_until=now()))
                find_or_add_progress(session, run_id, by).claimed_until = in_seconds(CLAIM_SECONDS)
                return run_id


def renew_claim(session: Session, progress: ReviewProgress) -> None:
    """Extend a claim on a locked run, even one that lapsed, unless somebody else has it now."""
    is_free = _available(progress.account_id).where(Run.id == progress.run_id)
    if progress.claimed_until and session.scalar(is_free):
        progress.claimed_until = in_seconds(CLAIM_SECONDS)


def skip_run(db: Database, run_id: str, *, by: Caller) -> None:
    """Free the run for others, and leave it out of the caller's queue."""
    with db.write() as session:
        progress = find_or_add_progress(session, lock_run(session, run_id).id, by)
        progress.skipped, progress.claimed_until = True, None


def _held_by(account_id: int) -> sa.ColumnElement[bool]:
    mine = col(ReviewProgress.account_id) == account_id
    return mine & (col(ReviewProgress.claimed_until) > now())


def _available(account_id: int, case_slug: str | None = None) -> SelectOfScalar[str]:
    """Select the runs that await this account, but for those it skipped or that others hold."""
    mine = col(ReviewProgress.account_id) == account_id
    claimed = col(ReviewProgress.claimed_until) > now()
    taken = sa.exists().where(
        col(ReviewProgress.run_id) == Run.id,
        (mine & col(ReviewProgress.skipped)) | (~mine & claimed),
    )
    free = select(Run.id).where(awaits_review_by(Run, account_id), ~taken)
    if case_slug is None:
        return free
    return free.where(Run.case_slug == select_case_slug(case_key(case_slug)))
