"""Keeps the stored figures true. The caller holds the run's lock."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlmodel import Session, col, select

from models.operations.locks import lock_board
from models.rules import boards, scoring
from models.rules.checklists import Rubric
from models.rules.publishing import find_blocker, needs_review
from models.tables.catalog import BoardEntry
from models.tables.reviews import Review
from models.tables.runs import Run
from models.tables.work import LIVE, SnapshotChange
from models.vocabulary import ChangeKind, ReviewStanding

IS_COUNTED = col(Review.standing) == ReviewStanding.COUNTED


def grade_review(review: Review, rubric: Rubric) -> None:
    grade = scoring.grade(rubric, review.assessment)
    review.rating = grade.rating
    review.earned_weight = scoring.as_float(grade.earned_weight)
    review.exact_score = grade.score
    review.score = scoring.as_float(grade.score)


def refresh_run(session: Session, run: Run) -> None:
    """Recompute the run's aggregates from its counted reviews."""
    counted = select(col(Review.exact_score), col(Review.rating)).where(
        Review.run_id == run.id, IS_COUNTED
    )
    reviews = session.exec(counted).all()
    run.review_count = len(reviews)
    run.exact_score = scoring.mean(score for score, _ in reviews)
    run.score = scoring.as_float(run.exact_score)
    run.rating = scoring.worst_rating(rating for _, rating in reviews)
    refresh_worklists(run)


def refresh_worklists(run: Run) -> None:
    set_aside = run.dismissed or run.withdrawn
    run.wants_reviews = needs_review(run.state, run.test_type) and run.has_tree and not set_aside
    run.ready = not (
        run.published
        or set_aside
        or run.publication_status in LIVE
        or find_blocker(run.state, run.test_type, run.review_count, run.has_tree)
    )


def refresh_public(session: Session, run: Run, kind: ChangeKind = ChangeKind.RUN) -> None:
    """Carry a change of a run that is, or just was, published to its board and the snapshot."""
    if run.variant_id is not None:
        refresh_board(session, run.variant_id, [run.model_id])
    session.add(SnapshotChange(kind=kind, subject=run.id))


def refresh_board(session: Session, variant_id: int, model_ids: Iterable[str]) -> None:
    """Recompute these models' entries, and everybody's rank."""
    measure = lock_board(session, variant_id).measure
    on_board = select(BoardEntry).where(BoardEntry.variant_id == variant_id)
    entries = {entry.model_id: entry for entry in session.exec(on_board)}
    for model_id in model_ids:
        if results := _published_results(session, variant_id, model_id):
            if model_id not in entries:
                entries[model_id] = BoardEntry(variant_id=variant_id, model_id=model_id)
                session.add(entries[model_id])
            entries[model_id].sqlmodel_update(asdict(boards.standing(measure, results)))
        elif model_id in entries:
            session.delete(entries.pop(model_id))
    for model_id, rank in boards.ranks({key: each.merit for key, each in entries.items()}).items():
        entries[model_id].rank = rank


def _published_results(session: Session, variant_id: int, model_id: str) -> list[boards.Result]:
    columns = [getattr(Run, name) for name in boards.Result._fields]
    published = select(*columns).where(
        Run.variant_id == variant_id, Run.model_id == model_id, col(Run.published)
    )
    return [boards.Result(*row) for row in session.exec(published)]
