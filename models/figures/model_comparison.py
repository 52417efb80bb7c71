"""Compares two models from the stored cells and tallies, and finds the runs to play."""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.enums import BoardMeasure, Rating, RunState
from models.common.refusals import InvalidInput, NotFound, quoted
from models.figures.tallies import find_tallies
from models.names import find_model_id
from models.rules.scoring import tier
from models.rules.statistics.cells import BoardCells
from models.rules.statistics.model_comparison import BoardName, BoardVerdicts, Comparer, Comparison
from models.tables.catalog import CellList, Variant
from models.tables.runs import Model, Run


def compare_models(
    session: Session, a: str, b: str, measure: BoardMeasure, failures_as_zero: bool
) -> Comparison:
    """Compare the models that have these ids or aliases. No run is read."""
    a, b = _require_model(session, a), _require_model(session, b)
    if a == b:
        raise InvalidInput(f"Both names mean the model {quoted(a)}. Choose two different models.")
    with_runs = select(Variant, col(CellList.cells)).join(CellList).where(~col(CellList.by_harness))
    found = session.exec(with_runs.where(Variant.measure == measure)).all()
    tallies = find_tallies(session, [variant.id for variant, _ in found], [a, b])
    boards, verdicts = [], {}
    for variant, cells in found:
        name = variant.case_slug, variant.case_version, variant.slug
        boards.append(BoardCells(*name, measure, cells))
        verdicts[name] = BoardVerdicts(variant.rubric, tallies[variant.id])
    return Comparer(boards, verdicts, measure, failures_as_zero=failures_as_zero).compare(a, b)


def find_best_runs(session: Session, of: Comparison) -> dict[BoardName, list[str | None]]:
    """Return A's and B's best completed run of each shared variant: by score, then by rating."""
    names = [(b.slug, b.version, b.variant) for case in of.cases for b in case.a.boards]
    name = col(Variant.case_slug), col(Variant.case_version), col(Variant.slug)
    best = [_select_best_run(model.model_id) for model in (of.a, of.b)]
    query = sa.select(*name, *best).where(sa.tuple_(*name).in_(names))
    found = {tuple(row[:3]): list(row[3:]) for row in session.connection().execute(query)}
    return {each: found[each] for each in names}


def _select_best_run(model_id: str) -> sa.ScalarSelect[str]:
    ranked = select(Run.id).filter_by(
        variant_id=Variant.id, model_id=model_id, state=RunState.COMPLETED, published=True
    )
    tiers = sa.case(*((col(Run.rating) == rating, tier(rating)) for rating in Rating), else_=0)
    best_first = ranked.order_by(col(Run.score).desc(), tiers.desc(), col(Run.id).desc())
    return best_first.limit(1).scalar_subquery()


def _require_model(session: Session, name: str) -> str:
    model_id = find_model_id(session, name.strip())
    if session.get(Model, model_id) is None:
        raise NotFound(f"No run of a model {quoted(name)} has been reported. Letter case counts.")
    return model_id
