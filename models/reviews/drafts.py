"""Keeps each reviewer's unfinished review of a run."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import col, select

from models.common import limits
from models.common.clock import now
from models.common.refusals import Conflict, InvalidInput
from models.database.connection import Database
from models.database.locks import lock_run
from models.formats.text_files import dump_limited, find_non_finite
from models.reviews.progress import find_or_add_progress, require_judged_files
from models.reviews.queue import renew_claim
from models.rules.access import Caller
from models.rules.reviewing import check_reviewable, check_revision
from models.tables.reviews import ReviewProgress


def has_draft_by(run: Any, account_id: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that this account has a draft for `run`."""
    drafted = select(ReviewProgress.run_id).where(
        col(ReviewProgress.account_id) == account_id, col(ReviewProgress.draft).is_not(None)
    )
    return sa.and_(run.id.in_(drafted))


def save_draft(
    db: Database,
    run_id: str,
    draft: object,
    *,
    by: Caller,
    base_revision: int | None = None,
    tree_digest: str | None = None,
) -> None:
    """Store any JSON value as the draft and renew the claim, or discard the draft for None."""
    named, levels = {"draft": draft}, 1 + limits.RECORD_DEPTH
    if fault := next(find_non_finite(named, "draft", levels=levels), None):
        raise InvalidInput("draft holds NaN or an infinity, which are not JSON.", [fault])
    text = None if draft is None else dump_limited(draft, "draft", limits.DRAFT_BYTES)
    with db.write() as session:
        run = lock_run(session, run_id)
        check_reviewable(run.test_type)
        progress = find_or_add_progress(session, run_id, by)
        if base_revision is None and progress.draft_is_guarded:
            raise Conflict(
                "You have a draft of this review that was saved elsewhere. Look at it, and give "
                f"its revision, {progress.draft_revision}, as `baseRevision` to replace it."
            )
        check_revision("draft", base_revision, progress.draft_revision)
        if text is None:
            clear_draft(progress)
            return
        progress.draft_tree_digest = require_judged_files(session, run, tree_digest)
        progress.draft, progress.draft_saved_at = text, now()
        progress.draft_revision += 1
        progress.draft_is_guarded = base_revision is not None
        renew_claim(session, progress)


def clear_draft(progress: ReviewProgress) -> None:
    """Drop the draft. Its revision moves on, so that a save which arrives late is refused."""
    progress.draft = progress.draft_saved_at = progress.draft_tree_digest = None
    progress.draft_is_guarded = False
    progress.draft_revision += 1
