"""Submitting reviews. Those that arrive together share a transaction, and so one commit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import sqlalchemy as sa
from sqlmodel import Session

from models.accounts import audit
from models.common.clock import now
from models.common.enums import AuditAction, ReviewStanding
from models.common.refusals import Conflict
from models.database.bulk import BulkDelete, BulkInsert, BulkUpdate, Together
from models.database.connection import Database
from models.database.locks import no_such_run
from models.rules.access import Caller
from models.rules.checklists import Assessment, Rubric
from models.rules.reviewing import check_assessment, check_reviewable, in_rubric_order
from models.scores import aggregate, graded, refresh_public
from models.tables import table_of
from models.tables.catalog import Variant
from models.tables.reviews import Review, ReviewProgress, ReviewRevision
from models.tables.runs import Run

Row = dict[str, Any]

_run, _review, _variant = table_of(Run).c, table_of(Review).c, table_of(Variant).c
_RUN_FIGURES = ("review_count", "exact_score", "score", "rating", "wants_reviews", "ready")
_RUN_FACTS = ("id", "state", "test_type", "variant_id", "model_id", "has_tree")
_RUN_STANDING = ("published", "publication_status", "withdrawn", "dismissed")
_RUN_IDS = sa.bindparam("run_ids", type_=_run.id.type, expanding=True)

_LOCK_RUNS = (
    sa.select(*_run[*_RUN_FACTS, *_RUN_STANDING], _variant.rubric)
    .select_from(sa.outerjoin(Run, Variant))
    .where(_run.id.in_(_RUN_IDS))
    .order_by(_run.id)
    .with_for_update(key_share=True, of=_run.id)
)
_GRADES = sa.select(
    *_review["id", "run_id", "account_id", "standing", "exact_score", "rating"]
).where(_review.run_id.in_(_RUN_IDS))
_WHOLE_REVIEWS = sa.select(*_review).where(_review.id.in_(sa.bindparam("ids", expanding=True)))
_SAVE = Together(
    BulkDelete(ReviewProgress, key=["run_id", "account_id"]),
    BulkInsert(
        ReviewRevision, ["review_id", "revision", "reviewed_at", "writeup", "ratings", "verdicts"]
    ),
    BulkInsert(
        Review, [each.name for each in _review if each.name != "id"], key=["run_id", "account_id"]
    ),
    BulkUpdate(Run, _RUN_FIGURES, key=["id"]),
    audit.SAVE_ENTRIES,
)


@dataclass(frozen=True)
class Submission:
    """`base_revision` is the revision that the reviewer was editing, 0 for none."""

    run_id: str
    assessment: Assessment
    by: Caller
    base_revision: int | None = None


def submit_reviews(db: Database, submissions: Sequence[Submission]) -> None:
    """Store each review in place of its author's earlier one, which is kept as a revision.

    The submissions are of different runs. One refusal stores none.
    """
    with db.write() as session:
        execute, ids = session.connection().execute, {"run_ids": [s.run_id for s in submissions]}
        # Plain objects, since making a Run costs more than all the rest of a review.
        runs = {row.id: SimpleNamespace(**row._asdict()) for row in execute(_LOCK_RUNS, ids)}
        grades: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        for row in execute(_GRADES, ids):
            grades[row.run_id][row.account_id] = row
        own = [mine.id for s in submissions if (mine := grades[s.run_id].get(s.by.id))]
        found = execute(_WHOLE_REVIEWS, {"ids": own}) if own else ()
        earlier = {row.run_id: row._asdict() for row in found}

        changed = []
        for submission in submissions:
            if (run := runs.get(submission.run_id)) is None:
                raise no_such_run(submission.run_id)
            check_reviewable(run.test_type)
            if review := _revise(submission, run.rubric, earlier.get(run.id)):
                changed.append(review)
                grades[run.id][submission.by.id] = SimpleNamespace(**review)
                counted = [
                    r for r in grades[run.id].values() if r.standing is ReviewStanding.COUNTED
                ]
                aggregate(cast(Run, run), [(each.exact_score, each.rating) for each in counted])
        revised = [cast(Run, runs[each["run_id"]]) for each in changed]
        _save(session, submissions, changed, earlier, revised)


def _revise(submission: Submission, rubric: Rubric, earlier: Row | None) -> Row | None:
    """The review's new row, or None where it would be the same."""
    check_assessment(rubric, submission.assessment)
    assessment = in_rubric_order(rubric, submission.assessment)
    before = earlier or {"revision": 0, "standing": None}
    retracted = before["standing"] is ReviewStanding.RETRACTED
    if not retracted and vars(assessment).items() <= before.items():
        return None
    if submission.base_revision not in (None, before["revision"]):
        raise Conflict(
            f"Your review is at revision {before['revision']}, but this edit began from revision "
            f"{submission.base_revision}. Look at the newer one before you replace it."
        )
    # Submitting again takes back a retraction, but not an operator's exclusion.
    excluded = before["standing"] is ReviewStanding.EXCLUDED
    return {
        "run_id": submission.run_id,
        "account_id": submission.by.id,
        "revision": before["revision"] + 1,
        "reviewed_at": now(),
        "standing": ReviewStanding.EXCLUDED if excluded else ReviewStanding.COUNTED,
        "standing_reason": before["standing_reason"] if excluded else None,
        **vars(assessment),
        **graded(rubric, assessment),
    }


def _save(
    session: Session,
    submissions: Sequence[Submission],
    reviews: list[Row],
    earlier: dict[str, Row],
    runs: list[Run],
) -> None:
    progress = [{"run_id": each.run_id, "account_id": each.by.id} for each in submissions]
    revisions = [{**old, "review_id": old["id"]} for run in runs if (old := earlier.get(run.id))]
    submitted = partial(audit.entry, AuditAction.REVIEW_SUBMITTED)
    entries = [
        submitted(r["account_id"], r["run_id"], f"revision {r['revision']}") for r in reviews
    ]
    _SAVE(session, progress, revisions, reviews, [vars(run) for run in runs], entries)
    refresh_public(session, *(run for run in runs if run.published))
