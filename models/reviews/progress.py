"""Finds a reviewer's progress on a run, and checks that they saw the run's current files."""

from sqlmodel import Session

from models.rules.access import Caller
from models.rules.reviewing import check_same_files
from models.tables.reviews import ReviewProgress
from models.tables.runs import Run, RunTree


def find_or_add_progress(session: Session, run_id: str, by: Caller) -> ReviewProgress:
    progress = session.get(ReviewProgress, (run_id, by.id)) or ReviewProgress(
        run_id=run_id, account_id=by.id
    )
    session.add(progress)
    return progress


def require_judged_files(session: Session, run: Run, named: str | None) -> str | None:
    """Return the digest of a locked run's files. Refuse if the caller may have judged others."""
    tree = session.get_one(RunTree, run.id) if run.has_tree else None
    digest = tree.digest if tree else None
    check_same_files(named, digest, must_name=bool(tree and tree.replaces_opened))
    return digest
