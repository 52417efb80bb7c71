"""Queries that compare reviews: pass rates, agreement and disagreements."""

import itertools
from collections import defaultdict
from operator import itemgetter

import orjson
import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.enums import Outcome, RunState
from models.rules import agreement
from models.rules.agreement import Disagreement, ItemAgreement, ItemPassRates, Passes
from models.scores import IS_COUNTED
from models.tables.accounts import Account
from models.tables.catalog import Variant
from models.tables.reviews import Review
from models.tables.runs import Run

_PASS = Outcome.PASS.value


def find_pass_rates(session: Session, variant_id: int) -> list[ItemPassRates]:
    """Return each point's pass rate by model, over the runs that the leaderboard ranks."""
    ranked = col(Run.published) & (col(Run.state) == RunState.COMPLETED)
    rubric = session.get_one(Variant, variant_id).rubric
    return agreement.pass_rates(rubric, _passes_by_model(session, variant_id, ranked))


def find_item_agreement(session: Session, variant_id: int) -> list[ItemAgreement]:
    """Return how far reviewers agree on each point, over runs with two reviews or more."""
    rubric = session.get_one(Variant, variant_id).rubric
    models = _passes_by_model(session, variant_id, col(Run.review_count) > 1)
    return agreement.item_agreement(rubric, itertools.chain(*models.values()))


def find_disagreements(session: Session, run_ids: list[str]) -> list[list[Disagreement]]:
    """Return what each run's reviews differ on, in the order of `run_ids`."""
    query = (
        select(Review, Account.username, Variant)
        .join(Account)
        .join(Run, col(Run.id) == Review.run_id)
        .join(Variant)
        .where(col(Run.id).in_(run_ids), IS_COUNTED)
        .order_by(col(Review.run_id), col(Review.id))
    )
    found: dict[str, list[Disagreement]] = {}
    for run_id, group in itertools.groupby(session.exec(query), lambda row: row[0].run_id):
        rows = list(group)
        reviews = {username: review.assessment for review, username, _ in rows}
        found[run_id] = agreement.disagreements(rows[0][2].rubric, reviews)
    return [found.get(run_id, []) for run_id in run_ids]


def _passes_by_model(
    session: Session, variant_id: int, which: sa.ColumnElement[bool]
) -> dict[str, list[Passes]]:
    query = (
        select(Run.model_id, Run.id, sa.type_coerce(Review.verdicts, sa.Text))
        .join(Review)
        .where(Run.variant_id == variant_id, which, IS_COUNTED)
        .order_by(col(Run.model_id), col(Run.id))
    )
    models: defaultdict[str, list[Passes]] = defaultdict(list)
    found = session.connection().execute(query)
    for (model_id, _), rows in itertools.groupby(found, itemgetter(0, 1)):
        models[model_id].append([_passed_ids(row[2]) for row in rows])
    return models


def _passed_ids(verdicts: str) -> list[str]:
    """Read stored verdicts as plain JSON, since a variant can have millions of them."""
    return [each["id"] for each in orjson.loads(verdicts) if each["outcome"] == _PASS]
