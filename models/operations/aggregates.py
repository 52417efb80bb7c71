"""Keeps the stored figures true. The caller holds the run's lock."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.bulk import BulkDelete, BulkInsert, BulkUpdate
from models.clock import now
from models.operations.locks import lock_board
from models.rules import boards, scoring
from models.rules.checklists import Assessment, Rubric
from models.rules.publishing import find_blocker, needs_review
from models.tables import table_of
from models.tables.catalog import BoardEntry
from models.tables.reviews import Review
from models.tables.runs import Run
from models.tables.work import SnapshotChange
from models.vocabulary import LIVE, ChangeKind, Rating, ReviewStanding

IS_COUNTED = col(Review.standing) == ReviewStanding.COUNTED

_SAVE_ENTRIES = BulkInsert(
    BoardEntry, table_of(BoardEntry).c.keys(), key=["variant_id", "model_id"]
)
_SAVE_RANKS = BulkUpdate(BoardEntry, ["rank"], key=["variant_id", "model_id"])
_DELETE_ENTRIES = BulkDelete(BoardEntry, key=["variant_id", "model_id"])
_SAVE_CHANGES = BulkInsert(SnapshotChange, ["kind", "subject", "at"])
_MERITS = select(BoardEntry.model_id, BoardEntry.merit, BoardEntry.rank).where(
    col(BoardEntry.variant_id) == sa.bindparam("variant_id")
)
_PUBLISHED_RESULTS = select(*(getattr(Run, name) for name in boards.Result._fields)).where(
    col(Run.variant_id) == sa.bindparam("variant_id"),
    col(Run.model_id) == sa.bindparam("model_id"),
    col(Run.published),
)


def graded(rubric: Rubric, assessment: Assessment) -> dict[str, Any]:
    """The columns of a review that follow from its rubric."""
    grade = scoring.grade(rubric, assessment)
    return {
        "rating": grade.rating,
        "earned_weight": scoring.as_float(grade.earned_weight),
        "exact_score": grade.score,
        "score": scoring.as_float(grade.score),
    }


def refresh_run(session: Session, run: Run) -> None:
    counted = select(col(Review.exact_score), col(Review.rating))
    aggregate(run, session.exec(counted.where(Review.run_id == run.id, IS_COUNTED)).all())


def aggregate(run: Run, reviews: Sequence[tuple[Fraction | None, Rating]]) -> None:
    """Set the run's figures from the score and rating of each of its counted reviews."""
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


def refresh_public(session: Session, *runs: Run, kind: ChangeKind = ChangeKind.RUN) -> None:
    """Carry changes of runs that are, or just were, published to their boards and the snapshot."""
    changed: defaultdict[int, set[str]] = defaultdict(set)
    for run in runs:
        if run.variant_id is not None:
            changed[run.variant_id].add(run.model_id)
    for variant_id in sorted(changed):
        refresh_board(session, variant_id, changed[variant_id])
    _SAVE_CHANGES(session, [{"kind": kind, "subject": run.id, "at": now()} for run in runs])


def refresh_board(session: Session, variant_id: int, model_ids: Iterable[str]) -> None:
    """Recompute these models' entries, and everybody's rank."""
    session.flush()
    measure, execute = lock_board(session, variant_id), session.connection().execute
    board = {"variant_id": variant_id}
    stored = execute(_MERITS, board).all()
    merits = {model_id: merit for model_id, merit, _ in stored}
    standings: dict[str, dict[str, Any]] = {}
    gone = []
    for model_id in model_ids:
        entry = {**board, "model_id": model_id}
        if results := list(map(boards.Result._make, execute(_PUBLISHED_RESULTS, entry).all())):
            standings[model_id] = entry | vars(boards.standing(measure, results))
            merits[model_id] = standings[model_id]["merit"]
        else:
            gone.append(entry)
            merits.pop(model_id, None)
    ranks = boards.ranks(merits)
    moved = [model_id for model_id, _, rank in stored if ranks.get(model_id, rank) != rank]
    _SAVE_ENTRIES(session, [row | {"rank": ranks[key]} for key, row in standings.items()])
    _SAVE_RANKS(session, [{**board, "model_id": key, "rank": ranks[key]} for key in moved])
    _DELETE_ENTRIES(session, gone)
