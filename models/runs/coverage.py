"""Counts the runs of every model at every case, and what they cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common import limits
from models.common.enums import CaseType, RunState
from models.common.refusals import NotFound, TooLarge, quoted
from models.names import select_case_slug
from models.rules.cases import case_key
from models.tables.catalog import Case, CaseVersion, DeclaredModel, Variant
from models.tables.runs import Model, Run

# A case's slug alone, or with a version and a variant.
_Place = tuple[str, ...]


@dataclass(frozen=True)
class RunCounts:
    """`cost` is the sum of the known costs, and None if there are runs but none has one."""

    run_count: int = 0
    unreviewed_count: int = 0
    unpublished_count: int = 0
    unpriced_count: int = 0
    cost: float | None = 0


@dataclass(frozen=True)
class CoverageModel:
    id: str
    name: str | None
    total: RunCounts


@dataclass(frozen=True)
class CoverageRow:
    """A case, or one variant of one version. `name` is None if the catalog does not have it."""

    name: str | None
    cells: list[RunCounts]
    total: RunCounts
    case_slug: str
    case_version: str | None = None
    variant_slug: str | None = None


@dataclass(frozen=True)
class Coverage:
    """Each row has a cell for each of the `models`, in their order."""

    models: list[CoverageModel]
    rows: list[CoverageRow]
    total: RunCounts


def lacks_review(run: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that `run` is completed, and still needs its first review."""
    return sa.and_(
        run.state == RunState.COMPLETED,
        run.review_count == 0,
        run.test_type.is_distinct_from(CaseType.PERFORMANCE),
    )


def find_coverage(session: Session, case: str | None = None) -> Coverage:
    """Return a row for each case or, given a case's slug or folder, for each of its variants."""
    names: dict[_Place, str]
    if case is None:
        names = {(row.slug,): row.name for row in session.exec(select(Case).order_by(Case.slug))}
        counts = _count_runs(session, [Run.case_slug], sa.true())
    else:
        if not (slug := session.scalar(sa.select(select_case_slug(case_key(case))))):
            raise NotFound(f"The catalog has no case {quoted(case)}.")
        names = _name_variants(session, slug)
        place = [Run.case_slug, Run.case_version, Run.variant_slug]
        counts = _count_runs(session, place, col(Run.case_slug) == slug)
    places = [*names, *sorted({place for place, _ in counts} - names.keys())]
    declared = dict(session.exec(select(DeclaredModel.id, DeclaredModel.name)).all())
    model_ids = sorted({*declared, *session.exec(select(Model.id)), *(key[1] for key in counts)})
    if len(places) * len(model_ids) > limits.COVERAGE_CELLS:
        raise TooLarge(f"The table has more than {limits.COVERAGE_CELLS:,} cells. Name one case.")
    empty = RunCounts()
    grid = [[counts.get((place, model), empty) for model in model_ids] for place in places]
    return Coverage(
        models=[
            CoverageModel(model, declared.get(model), _add([cells[column] for cells in grid]))
            for column, model in enumerate(model_ids)
        ],
        rows=[
            CoverageRow(names.get(place), cells, _add(cells), *place)
            for place, cells in zip(places, grid, strict=True)
        ],
        total=_add(list(counts.values())),
    )


def _name_variants(session: Session, slug: str) -> dict[_Place, str]:
    variants = select(Variant.case_version, Variant.slug, Variant.name).join(CaseVersion)
    newest_first = variants.order_by(col(CaseVersion.order_key).desc(), col(Variant.position))
    found = session.exec(newest_first.where(Variant.case_slug == slug))
    return {(slug, version, variant): name for version, variant, name in found}


def _count_runs(
    session: Session, place: list[Any], which: sa.ColumnElement[bool]
) -> dict[tuple[_Place, str], RunCounts]:
    """Count the runs by the columns of `place`, and by model."""
    figures: list[sa.ColumnElement[Any]] = [
        sa.func.count(),
        sa.func.count().filter(lacks_review(Run)),
        sa.func.count().filter(~col(Run.published)),
        sa.func.count().filter(col(Run.cost).is_(None)),
        sa.func.sum(Run.cost),
    ]
    keys: list[Any] = [col(Run.model_id), *place]
    rows = session.connection().execute(sa.select(*keys, *figures).where(which).group_by(*keys))
    return {(row[1 : len(keys)], row[0]): RunCounts(*row[len(keys) :]) for row in rows}


def _add(counts: Sequence[RunCounts]) -> RunCounts:
    runs = sum(each.run_count for each in counts)
    unpriced = sum(each.unpriced_count for each in counts)
    return RunCounts(
        run_count=runs,
        unreviewed_count=sum(each.unreviewed_count for each in counts),
        unpublished_count=sum(each.unpublished_count for each in counts),
        unpriced_count=unpriced,
        cost=None if unpriced == runs > 0 else math.fsum(each.cost or 0 for each in counts),
    )
