"""Computes and stores what follows from records and reviews: scores, worklists and leaderboards.

The *worklists* are the runs that want reviews and the runs that are ready to be published.
A function that takes a run expects the caller to hold that run's lock.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.digests import source_digest
from models.common.enums import LIVE, ChangeKind, Rating, ReviewStanding
from models.common.refusals import Refusal
from models.database.connection import Database
from models.database.locks import lock_board, lock_catalog
from models.database.shared_values import find_shared_value, set_shared_value
from models.figures import tallies
from models.figures.standings import find_cells
from models.formats import records
from models.rules import checklists, publishing, scoring
from models.rules.checklists import Assessment, Rubric
from models.rules.publishing import find_blocker, needs_review
from models.rules.statistics import agreement, boards, cells, intervals, rankings
from models.rules.statistics.cells import Cell
from models.tables.catalog import BoardEntry, CaseVersion, CellList, Variant
from models.tables.publishing import SharedValue, SnapshotChange
from models.tables.reviews import IS_COUNTED, Review
from models.tables.runs import Run, RunReport

_COMPUTED_BY = "figures.computed_by"
_RUNS_AT_ONCE = 500


def grade_columns(rubric: Rubric, assessment: Assessment) -> dict[str, Any]:
    """Grade a review against its rubric, and return the results by the name of their column."""
    grade = scoring.grade(rubric, assessment)
    return {
        "rating": grade.rating,
        "earned_weight": scoring.as_float(grade.earned_weight),
        "exact_score": grade.score,
        "score": scoring.as_float(grade.score),
    }


def refresh_reviewed(session: Session, run: Run, *, kind: ChangeKind = ChangeKind.RUN) -> None:
    """Recompute all that follows from the run's reviews, after one of them has changed."""
    refresh_run(session, run)
    if run.published:
        refresh_public(session, run, kind=kind)
    else:
        tallies.refresh_tallies(session, [run.id])


def refresh_run(session: Session, run: Run) -> None:
    """Recompute the run's score, rating and worklist flags from its counted reviews."""
    counted = select(col(Review.exact_score), col(Review.rating))
    set_figures(run, session.exec(counted.where(Review.run_id == run.id, IS_COUNTED)).all())


def set_figures(run: Run, reviews: Sequence[tuple[Fraction | None, Rating]]) -> None:
    """Set the run's figures from the score and rating of each of its counted reviews."""
    run.review_count = len(reviews)
    run.exact_score = scoring.mean(score for score, _ in reviews)
    run.score = scoring.as_float(run.exact_score)
    run.rating = scoring.worst_rating(rating for _, rating in reviews)
    refresh_worklists(run)


def refresh_worklists(run: Run) -> None:
    """Set whether the run wants reviews, and whether it is ready to be published."""
    set_aside = run.dismissed or run.withdrawn
    has_files = run.has_tree and not run.lacks_source
    run.wants_reviews = needs_review(run.state, run.test_type) and has_files and not set_aside
    run.ready = not (
        run.published
        or set_aside
        or run.publication_status in LIVE
        or run.preview_outdated
        or find_blocker(run.state, run.test_type, run.review_count, has_files)
    )


def refresh_public(session: Session, *runs: Run, kind: ChangeKind = ChangeKind.RUN) -> None:
    """Recompute these runs' tallies and boards, and note that the snapshot must be written again.

    Call it after a change to runs that are published, or were until this transaction.
    """
    tallies.refresh_tallies(session, [run.id for run in runs])
    changed: defaultdict[int, set[str]] = defaultdict(set)
    for run in runs:
        if run.variant_id is not None:
            changed[run.variant_id].add(run.model_id)
    for variant_id in sorted(changed):
        refresh_board(session, variant_id, changed[variant_id])
    session.add_all(SnapshotChange(kind=kind, subject=run.id) for run in runs)


def refresh_board(session: Session, variant_id: int, model_ids: Iterable[str]) -> None:
    """Recompute these models' entries and cells, and everybody's rank and interval."""
    measure = lock_board(session, variant_id)
    stored = select(BoardEntry).filter_by(variant_id=variant_id)
    entries = {each.model_id: each for each in session.exec(stored)}
    published = select(*(getattr(Run, name) for name in boards.Result._fields)).where(Run.published)
    changed = set(model_ids)
    kept = [cell for cell in find_cells(session, variant_id) if cell.model_id not in changed]
    # An entry from before cells were stored has none, and is computed again too.
    for model_id in sorted(changed | (entries.keys() - {cell.model_id for cell in kept})):
        found = session.exec(published.filter_by(variant_id=variant_id, model_id=model_id))
        if results := [boards.Result(*row) for row in found]:
            statistics = vars(boards.entry_statistics(measure, results))
            new = BoardEntry(variant_id=variant_id, model_id=model_id, **statistics)
            session.add(entries.setdefault(model_id, new).sqlmodel_update(statistics))
            kept += boards.model_cells(measure, model_id, results)
        elif model_id in entries:
            session.delete(entries.pop(model_id))
    ranks = boards.ranks({model_id: entry.merit for model_id, entry in entries.items()})
    _store_cells(session, variant_id, kept)
    ends = rankings.interval_ends(measure, kept)
    for model_id, entry in entries.items():
        entry.sqlmodel_update(ends[model_id] | {"rank": ranks[model_id]})


def _store_cells(session: Session, variant_id: int, all_cells: Sequence[Cell]) -> None:
    session.exec(sa.delete(CellList).filter_by(variant_id=variant_id))
    for by_harness in (False, True):
        if shown := cells.shown_cells(all_cells, cells.Switches(by_harness=by_harness)):
            row = {"variant_id": variant_id, "by_harness": by_harness}
            session.exec(sa.insert(CellList).values(**row, cells=cells.in_cell_order(shown)))


def recompute_outdated(db: Database) -> None:
    """Recompute every stored figure if the code that computes them has changed, as in an upgrade.

    It goes in short transactions that record their progress. Processes that start together share
    the work, none returns before it is done, and an interrupted start is continued by the next.
    """
    rules = (checklists, scoring, publishing, boards, cells, intervals, rankings, agreement)
    code_digest = source_digest(records, *rules, tallies, sys.modules[__name__])
    progress = f"figures.last_run.{code_digest}"
    with db.read() as session:
        if find_shared_value(session, _COMPUTED_BY) == code_digest:
            return
    while True:
        with db.write() as session:
            lock_catalog(session)
            if find_shared_value(session, _COMPUTED_BY) == code_digest:
                return
            done = find_shared_value(session, progress)
            if done is None:
                tallies.forget_tallies(session)
            if last_run := _recompute_runs(session, after=done or ""):
                set_shared_value(session, progress, last_run)
            else:
                _recompute_boards(session)
                session.exec(
                    sa.delete(SharedValue).where(
                        col(SharedValue.name).startswith("figures.last_run.")
                    )
                )
                set_shared_value(session, _COMPUTED_BY, code_digest)


def _recompute_runs(session: Session, *, after: str) -> str | None:
    """Recompute the next runs and their reviews. Return the last id, or None if none was left."""
    following = select(Run).where(Run.id > after).order_by(Run.id).limit(_RUNS_AT_ONCE)
    runs = {run.id: run for run in session.exec(following)}
    counted = defaultdict(list)
    with session.no_autoflush:
        reviews = select(Review, col(Variant.rubric)).select_from(Review).join(Run).join(Variant)
        for review, rubric in session.exec(reviews.where(col(Review.run_id).in_(runs))):
            review.sqlmodel_update(grade_columns(rubric, review.assessment))
            if review.standing is ReviewStanding.COUNTED:
                counted[review.run_id].append((review.exact_score, review.rating))
        for run in runs.values():
            set_figures(run, counted[run.id])
        reports = select(RunReport.run_id, RunReport.record).where(col(RunReport.run_id).in_(runs))
        # A few at a time, since a record may be large.
        for run_id, text in session.exec(reports.execution_options(yield_per=20)):
            # A record that an earlier version accepted, and this one would not, keeps its figures.
            with suppress(Refusal):
                runs[run_id].sqlmodel_update(records.parse_record(json.loads(text)).measurements)
    tallies.refresh_tallies(session, runs)
    return next(reversed(runs), None)


def _recompute_boards(session: Session) -> None:
    """Recompute every board, and have the snapshot written again if it shows any run."""
    published = select(Run.variant_id, Run.model_id).where(col(Run.published)).distinct()
    models = defaultdict(list)
    for variant_id, model_id in session.exec(published):
        models[variant_id].append(model_id)
    variants = select(Variant, col(CaseVersion.test_type)).join(CaseVersion)
    for variant, test_type in session.exec(variants).all():
        variant.measure = boards.board_measure(test_type, variant.rubric)
        variant.total_weight = float(variant.rubric.total_weight)
        if variant.id in models:
            refresh_board(session, variant.id, models[variant.id])
    if models:
        session.add(SnapshotChange(kind=ChangeKind.EVERYTHING))
