"""Queries that compare reviews: pass rates, agreement and disagreements."""

import itertools

from sqlmodel import Session, col, select

from models.figures.tallies import find_tallies
from models.rules.checklists import Rubric
from models.rules.statistics import agreement
from models.rules.statistics.agreement import Disagreement, ItemAgreement, ItemPassRates
from models.tables.accounts import Account
from models.tables.catalog import Variant
from models.tables.reviews import IS_COUNTED, Review
from models.tables.runs import Run


def find_pass_rates(session: Session, variant_ids: list[int]) -> list[list[ItemPassRates]]:
    """Return each variant's pass rates by point and model, over the runs that its board ranks."""
    rubrics, tallies = _find_rubrics(session, variant_ids), find_tallies(session, variant_ids)
    return [agreement.pass_rates(rubrics[each], tallies[each]) for each in variant_ids]


def find_item_agreement(session: Session, variant_ids: list[int]) -> list[list[ItemAgreement]]:
    """Return how far each variant's reviewers agree, over runs with two reviews or more."""
    rubrics, tallies = _find_rubrics(session, variant_ids), find_tallies(session, variant_ids)
    return [
        agreement.item_agreement(rubrics[each], list(itertools.chain(*tallies[each].values())))
        for each in variant_ids
    ]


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


def _find_rubrics(session: Session, variant_ids: list[int]) -> dict[int, Rubric]:
    rubrics = select(Variant.id, col(Variant.rubric)).where(col(Variant.id).in_(variant_ids))
    return dict(session.exec(rubrics).all())
