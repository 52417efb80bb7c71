"""Brings the stored catalog and its references in line with the checkout.

Reference builds come from the lockfile, and reference sheets from the public bucket.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.cabinet import Cabinet
from models.catalog.adoption import PathsNotRead, TreePaths, adopt_runs
from models.catalog.aliases import store_models
from models.catalog.groups import store_groups
from models.catalog.renames import find_former_slugs
from models.common.enums import AuditAction, ChangeKind, Environment
from models.common.refusals import Refusal, printable
from models.config.links import REFERENCES_PREFIX, reference_frames_prefix
from models.database.connection import Database
from models.database.locks import lock_catalog
from models.figures.scores import grade_columns, refresh_public, refresh_run
from models.formats.catalog import Catalog, read_catalog
from models.formats.lockfile import LOCKFILE, read_reference_builds
from models.formats.model_list import read_model_list
from models.rules.cases import CaseSpec, VariantSpec, apply_errata, folder_name, version_order
from models.rules.model_names import ModelSpec
from models.rules.statistics.boards import board_measure
from models.stores.buckets import Bucket, StoreError
from models.tables.catalog import Case, CaseVersion, ReferenceBuild, ReferenceSheet, Variant
from models.tables.publishing import SnapshotChange
from models.tables.reviews import Review
from models.tables.runs import Run

Identity = tuple[str, str, str]

_FRAME = re.compile(reference_frames_prefix(*["([^/]+)"] * 3) + r"(0|[1-9][0-9]{0,8})\.png")
_LOCAL_BUILDS = (
    f"{LOCKFILE}: the builds for `local` were not taken, since the public cannot reach them. "
    "Set TCAB_ENV to prod or staging."
)


@dataclass(frozen=True)
class IngestReport:
    """`faults` want mending. What is `passed_over` may stay so for good, as a game jam does."""

    versions: int
    faults: list[str]
    passed_over: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return self.faults + self.passed_over


def ingest_catalog(cabinet: Cabinet) -> IngestReport:
    """Take what can be taken, in one transaction. What cannot be read prunes nothing."""
    paths = TreePaths()
    while True:
        try:
            return _ingest(cabinet, paths)
        except PathsNotRead:
            paths.read_wanted(cabinet.artifacts)


def _ingest(cabinet: Cabinet, paths: TreePaths) -> IngestReport:
    try:
        catalog = read_catalog(cabinet.settings.backend_checkout)
    except Refusal as refusal:
        return IngestReport(0, [f"{refusal.message} Set TCAB_BACKEND_CHECKOUT."])
    problems = list(catalog.problems)
    builds, sheets = _find_builds(cabinet, problems), _find_sheets(cabinet.public, problems)
    models = _find_models(cabinet, problems)
    with cabinet.db.write() as session:
        lock_catalog(session)
        changes = _watch_for_changes(session)
        for case in catalog.cases:
            problems += store_version(session, case, paths)
        paths.check_all_read()
        _prune_versions(session, catalog)
        _name_cases(session)
        former = find_former_slugs(session, catalog)
        problems += store_groups(session, cabinet.settings.backend_checkout)
        regrouped = [] if models is None else store_models(session, models)
        if builds is not None:
            _reconcile(session, ReferenceBuild, "url", _with_renewals(session, builds))
        if sheets is not None:
            _reconcile(session, ReferenceSheet, "frames", sheets)
        session.flush()
        if changes:
            session.add(SnapshotChange(kind=ChangeKind.CATALOG))
    renamed = [each.describe() for each in former if each.successor]
    removed = [each.describe() for each in former if not each.successor]
    return IngestReport(len(catalog.cases), problems, catalog.jams + renamed, regrouped + removed)


def is_catalog_empty(cabinet: Cabinet) -> bool:
    with cabinet.db.read() as session:
        return session.exec(select(Case.slug)).first() is None


def _watch_for_changes(session: Session) -> list[object]:
    changes: list[object] = []

    @sa.event.listens_for(session, "before_flush")
    def note(*_: object) -> None:
        changes.extend(
            [*session.new, *session.deleted, *filter(session.is_modified, session.dirty)]
        )

    return changes


def _prune_versions(session: Session, catalog: Catalog) -> None:
    present = {(case.slug, case.version) for case in catalog.cases}
    for version in session.exec(select(CaseVersion)).all():
        gone = (version.slug, version.version) not in present
        if gone and not catalog.is_unreadable(version.folder):
            delete_version(session, version)


def _name_cases(session: Session) -> None:
    oldest_first = session.exec(select(CaseVersion).order_by(col(CaseVersion.order_key)))
    names = {version.slug: version.profile.name for version in oldest_first}
    for case in session.exec(select(Case)).all():
        if case.slug in names:
            case.name = names[case.slug]
        else:
            session.delete(case)


def _find_models(cabinet: Cabinet, problems: list[str]) -> list[ModelSpec] | None:
    """Return the models that the checkout declares, or None if their file cannot be read."""
    try:
        return read_model_list(cabinet.settings.backend_checkout)
    except Refusal as refusal:
        problems.append(f"{printable(refusal.message)} (The stored names and aliases were kept.)")
        return None


def _find_builds(cabinet: Cabinet, problems: list[str]) -> Mapping[Identity, str] | None:
    """Return the lockfile's reference builds, or None if it is absent or cannot be read."""
    settings = cabinet.settings
    try:
        builds = read_reference_builds(settings.backend_checkout, settings.env)
    except Refusal as refusal:
        problems += refusal.details or [refusal.message]
        return None
    if builds and settings.uses_outside_hosts and settings.env == Environment.LOCAL:
        problems.append(_LOCAL_BUILDS)
        return {}
    return builds


def _find_sheets(bucket: Bucket, problems: list[str]) -> dict[Identity, tuple[int, ...]] | None:
    """Return the frames of each reference sheet, or None if the bucket cannot be listed."""
    frames: defaultdict[Identity, list[int]] = defaultdict(list)
    try:
        for stored in bucket.list(REFERENCES_PREFIX):
            if match := _FRAME.fullmatch(stored.key):
                frames[match[1], match[2], match[3]].append(int(match[4]))
    except StoreError as error:
        problems.append(f"{REFERENCES_PREFIX}: the reference sheets were not listed. {error}")
        return None
    return {identity: tuple(sorted(indices)) for identity, indices in frames.items()}


def _with_renewals(session: Session, locked: Mapping[Identity, str]) -> Mapping[Identity, str]:
    """A renewed build keeps its new URL for as long as the lockfile names the one it came from."""
    urls = dict(locked)
    for row in session.exec(select(ReferenceBuild)).all():
        identity = (row.slug, row.version, row.variant)
        if row.locked_url and row.locked_url == locked.get(identity):
            urls[identity] = row.url
        else:
            row.locked_url = None
    return urls


def read_reference_rows(db: Database) -> Sequence[ReferenceBuild]:
    with db.read() as session:
        return session.exec(select(ReferenceBuild)).all()


def move_reference_build(db: Database, seen: ReferenceBuild, url: str) -> None:
    """Link to a renewal of the build, unless an ingest has replaced the build meanwhile."""
    if url == seen.url:
        return
    with db.write() as session:
        lock_catalog(session)
        row = session.get(ReferenceBuild, (seen.slug, seen.version, seen.variant))
        if row and row.url == seen.url:
            row.url, row.locked_url = url, row.locked_url or row.url
            session.add(SnapshotChange(kind=ChangeKind.CATALOG))


def _reconcile(session: Session, table: Any, column: str, wanted: Mapping[Identity, Any]) -> None:
    missing = dict(wanted)
    for row in session.exec(select(table)).all():
        if value := missing.pop((row.slug, row.version, row.variant), None):
            setattr(row, column, value)
        else:
            session.delete(row)
    for (slug, version, variant), value in missing.items():
        session.add(table(slug=slug, version=version, variant=variant, **{column: value}))


def store_version(session: Session, case: CaseSpec, paths: TreePaths) -> list[str]:
    """Add or update the version, and return what was refused because it is frozen."""
    if not session.get(Case, case.slug):
        session.add(Case(slug=case.slug, name=case.profile.name))
        session.flush()
    version = session.get(CaseVersion, (case.slug, case.version))
    reviewed = bool(version) and _has_runs(session, case, Review.run_id == Run.id)
    kept = []
    if version is None:
        version = CaseVersion(slug=case.slug, version=case.version)
        session.add(version)
    elif version.test_type is not case.test_type and (
        reviewed or _has_runs(session, case, col(Run.publication_status).is_not(None))
    ):
        return [_frozen(case, "its type")]
    version.order_key = version_order(case.version)
    version.folder, version.folder_name = case.folder, folder_name(case.folder)
    version.test_type, version.profile = case.test_type, case.profile

    stored = {variant.slug: variant for variant in _variants(session, version)}
    variant_ids = {}
    for position, spec in enumerate(case.variants):
        variant = stored.pop(spec.slug, None)
        if variant and reviewed and not variant.rubric.has_same_scoring(spec.rubric):
            kept.append(_frozen(case, f"the domains, verdict ids and weights of {spec.slug}"))
            spec = replace(spec, rubric=variant.rubric)
        variant_ids[spec.slug] = _store_variant(session, case, spec, variant, position).id
    for position, variant in enumerate(stored.values(), start=len(case.variants)):
        if not _delete_unused(session, variant):
            spec = VariantSpec(
                variant.slug, variant.name, variant.rubric, variant.description, variant.proofs
            )
            variant_ids[spec.slug] = _store_variant(session, case, spec, variant, position).id
    adopt_runs(session, version, variant_ids, paths)
    return kept


def delete_version(session: Session, version: CaseVersion) -> None:
    """Delete a version whose folder is gone, unless it has runs."""
    if not _has_runs(session, version, col(Run.variant_id).is_not(None)):
        for variant in _variants(session, version):
            session.delete(variant)
        session.flush()
        session.delete(version)


def _frozen(case: CaseSpec, what: str) -> str:
    return (
        f"{case.folder}/test-case.toml: this version has reviewed or published runs, so {what} "
        "cannot change and the stored ones were kept. Make the change in a new version."
    )


def _variants(session: Session, version: CaseVersion) -> list[Variant]:
    of_version = select(Variant).filter_by(case_slug=version.slug, case_version=version.version)
    return list(session.exec(of_version.order_by(col(Variant.position))))


def _has_runs(
    session: Session, of: CaseSpec | CaseVersion, condition: sa.ColumnElement[bool] | bool
) -> bool:
    runs = select(Run.id).where(Run.case_slug == of.slug, Run.case_version == of.version, condition)
    return session.exec(runs.limit(1)).first() is not None


def _delete_unused(session: Session, variant: Variant) -> bool:
    if session.exec(select(Run.id).where(Run.variant_id == variant.id).limit(1)).first():
        return False
    session.delete(variant)
    return True


def _store_variant(
    session: Session, case: CaseSpec, spec: VariantSpec, variant: Variant | None, position: int
) -> Variant:
    rubric = apply_errata(spec.rubric, case.profile.errata, spec.slug)
    rescore = variant and _unscored(variant) != {p.id for p in rubric.points if not p.scored}
    variant = variant or Variant(case_slug=case.slug, case_version=case.version, slug=spec.slug)
    variant.position, variant.name, variant.description = position, spec.name, spec.description
    variant.rubric, variant.proofs = rubric, spec.proofs
    variant.measure = board_measure(case.test_type, rubric)
    variant.total_weight = float(rubric.total_weight)
    session.add(variant)
    session.flush()
    if rescore:
        _rescore(session, variant)
    return variant


def _unscored(variant: Variant) -> set[str]:
    return {point.id for point in variant.rubric.points if not point.scored}


def _rescore(session: Session, variant: Variant) -> None:
    """Recompute a variant's reviews, runs and board after an erratum changed what counts."""
    reviewed = session.exec(select(Review, Run).join(Run).where(Run.variant_id == variant.id)).all()
    for review, _ in reviewed:
        review.sqlmodel_update(grade_columns(variant.rubric, review.assessment))
    runs = {run.id: run for _, run in reviewed}
    session.flush()
    with session.no_autoflush:
        for run in runs.values():
            refresh_run(session, run)
    refresh_public(session, *(run for run in runs.values() if run.published))
    if runs:
        name = f"{variant.case_slug} {variant.case_version} {variant.slug}"
        audit(session, AuditAction.RUNS_RESCORED, by=None, detail=f"{len(runs)} runs of {name}")
