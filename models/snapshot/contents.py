"""What a snapshot has to show, read from one consistent view of the database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.enums import ChangeKind
from models.common.limits import batched
from models.figures.standings import find_boards, find_cells, find_groups
from models.publishing.progress import find_amendments, find_release_reports
from models.publishing.run_secrets import Secrets, find_secrets
from models.rules.publishing import PUBLISHABLE_STATES
from models.rules.reports import ReleaseReport
from models.rules.statistics.cells import BoardCells, Cell
from models.rules.statistics.groups import Group
from models.snapshot.documents import Ring
from models.tables.accounts import Account
from models.tables.catalog import (
    BoardEntry,
    CaseVersion,
    DeclaredModel,
    ModelAlias,
    ReferenceBuild,
    ReferenceSheet,
    Variant,
)
from models.tables.publishing import SnapshotChange
from models.tables.reviews import IS_COUNTED, Review
from models.tables.runs import Run, RunAmendment, RunImport, RunReport, RunTree

_RUNS_AT_ONCE = 50


@dataclass(frozen=True)
class Changes:
    """The change rows in view. `purges` maps a row's id to its run; `others` has the other ids."""

    purges: dict[int, str]
    purged_cases: set[tuple[str, str]]
    others: list[int]
    run_ids: set[str]
    everything: bool
    catalog: bool

    def __bool__(self) -> bool:
        return bool(self.purges or self.others)


@dataclass(frozen=True)
class RunView:
    run: Run
    report: RunReport
    tree: RunTree | None
    reviews: list[tuple[str, Review]]
    total_weight: Fraction
    secrets: Secrets
    released: ReleaseReport | None
    amendments: list[RunAmendment]
    imported: RunImport | None
    """Set while the run is shown with the links and files that it was imported with."""


@dataclass(frozen=True)
class VariantView:
    variant: Variant
    board: list[BoardEntry]
    cells: list[Cell]
    build: ReferenceBuild | None
    sheet: ReferenceSheet | None


@dataclass(frozen=True)
class CaseView:
    version: CaseVersion
    variants: list[VariantView]


@dataclass(frozen=True)
class StandingsView:
    boards: list[BoardCells]
    groups: list[Group]


View = RunView | CaseView | StandingsView | list[Ring]


def read_views(session: Session, changes: Changes) -> Iterator[View]:
    """Yield the published runs and cases that the changes touch, the rings and the standings."""
    if not changes:
        return
    published = select(Run.id).where(col(Run.published))
    yield from _runs(
        session, session.exec(published).all() if changes.everything else changes.run_ids
    )
    for slug, version in sorted(_touched_versions(session, changes)):
        yield _case(session, slug, version)
    yield _rings(session)
    yield StandingsView(find_boards(session, None, by_harness=False), find_groups(session))


def read_changes(session: Session) -> Changes:
    rows = session.exec(select(SnapshotChange)).all()
    kinds = {row.kind for row in rows}
    purges = {row.id: str(row.subject) for row in rows if row.kind is ChangeKind.PURGE}
    return Changes(
        purges=purges,
        purged_cases=_versions_of(session, purges.values()),
        others=[row.id for row in rows if row.kind is not ChangeKind.PURGE],
        run_ids={row.subject for row in rows if row.subject},
        everything=ChangeKind.EVERYTHING in kinds,
        catalog=not kinds.isdisjoint((ChangeKind.EVERYTHING, ChangeKind.CATALOG)),
    )


def _runs(session: Session, run_ids: Iterable[str]) -> Iterator[RunView]:
    @cache
    def total_weight(variant_id: int) -> Fraction:
        return session.get_one(Variant, variant_id).rubric.total_weight

    runs = select(Run, RunReport, RunTree, RunImport).select_from(Run).join(RunReport)
    runs = runs.outerjoin(RunTree).outerjoin(RunImport)
    counted = select(Account.username, Review).select_from(Review).join(Account).where(IS_COUNTED)
    counted = counted.order_by(col(Review.reviewed_at), col(Review.id))
    for batch in batched(sorted(run_ids), _RUNS_AT_ONCE):
        reviews = defaultdict(list)
        for username, review in session.exec(counted.where(col(Review.run_id).in_(batch))):
            reviews[review.run_id].append((username, review))
        secrets, released = find_secrets(session, batch), find_release_reports(session, batch)
        amendments = find_amendments(session, batch)
        for run, report, tree, origin in session.exec(runs.where(col(Run.id).in_(batch))).all():
            if run.published:
                yield RunView(
                    run,
                    report,
                    origin.shown_tree() if run.imported else tree,
                    reviews[run.id],
                    total_weight(run.variant_id),
                    secrets[run.id],
                    released.get(run.id),
                    amendments[run.id],
                    origin if run.imported else None,
                )


def _touched_versions(session: Session, changes: Changes) -> set[tuple[str, str]]:
    if changes.catalog:
        return set(session.exec(select(CaseVersion.slug, CaseVersion.version)))
    return _versions_of(session, changes.run_ids)


def _versions_of(session: Session, run_ids: Iterable[str]) -> set[tuple[str, str]]:
    of_runs = select(Variant.case_slug, Variant.case_version).join(Run)
    return {
        version
        for batch in batched(run_ids, 1000)
        for version in session.exec(of_runs.where(col(Run.id).in_(batch)))
    }


def _case(session: Session, slug: str, version: str) -> CaseView:
    declared = select(Variant).filter_by(case_slug=slug, case_version=version)
    variants = [
        VariantView(
            variant,
            list(session.exec(select(BoardEntry).filter_by(variant_id=variant.id))),
            find_cells(session, variant.id),
            session.get(ReferenceBuild, (slug, version, variant.slug)),
            session.get(ReferenceSheet, (slug, version, variant.slug)),
        )
        for variant in session.exec(declared.order_by(col(Variant.position))).all()
    ]
    return CaseView(session.get_one(CaseVersion, (slug, version)), variants)


def _rings(session: Session) -> list[Ring]:
    sums = [sa.func.sum(getattr(BoardEntry, state)) for state in PUBLISHABLE_STATES]
    by_model = sa.select(col(BoardEntry.model_id), *sums).group_by(BoardEntry.model_id)
    names = dict(session.exec(select(DeclaredModel.id, DeclaredModel.name)).all())
    aliases = defaultdict(list)
    for row in session.exec(select(ModelAlias).order_by(ModelAlias.alias)):
        aliases[row.model_id].append(row.alias)
    return [
        Ring(
            model_id=model_id,
            name=names.get(model_id),
            aliases=tuple(aliases[model_id]),
            run_count=sum(counts),
            **dict(zip(PUBLISHABLE_STATES, counts, strict=True)),
        )
        for model_id, *counts in session.connection().execute(by_model)
    ]
