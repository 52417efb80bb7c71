"""Storing one case version. The caller holds the catalog's lock."""

import json
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.common.enums import AuditAction, CaseType
from models.formats.media import is_asset, list_media
from models.rules.boards import board_measure
from models.rules.cases import CaseSpec, VariantSpec, apply_errata, version_order
from models.scores import (
    graded,
    refresh_public,
    refresh_run,
    refresh_worklists,
)
from models.stores.buckets import Bucket, MissingObject
from models.stores.trees import Tree
from models.tables.catalog import Case, CaseVersion, Variant
from models.tables.reviews import Review
from models.tables.runs import Run, RunReport, RunTree


def store_version(session: Session, case: CaseSpec, artifacts: Bucket) -> list[str]:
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
    version.sqlmodel_update(
        {
            "order_key": version_order(case.version),
            "folder": case.folder,
            "test_type": case.test_type,
            "profile": case.profile,
        }
    )

    stored = {variant.slug: variant for variant in _variants(session, version)}
    variant_ids = {}
    for position, spec in enumerate(case.variants):
        variant = stored.pop(spec.slug, None)
        if variant and reviewed and not variant.rubric.judges_like(spec.rubric):
            kept.append(_frozen(case, f"the domains, verdict ids and weights of {spec.slug}"))
            spec = replace(spec, rubric=variant.rubric)
        variant_ids[spec.slug] = _store_variant(session, case, spec, variant, position).id
    for position, variant in enumerate(stored.values(), start=len(case.variants)):
        if not _delete_unused(session, variant):
            spec = VariantSpec(
                variant.slug, variant.name, variant.rubric, variant.description, variant.proofs
            )
            variant_ids[spec.slug] = _store_variant(session, case, spec, variant, position).id
    _adopt_runs(session, version, variant_ids, artifacts)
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
    variant.sqlmodel_update(
        {
            "position": position,
            "name": spec.name,
            "description": spec.description,
            "measure": board_measure(case.test_type, rubric),
            "total_weight": float(rubric.total_weight),
            "rubric": rubric,
            "proofs": spec.proofs,
        }
    )
    session.add(variant)
    session.flush()
    if rescore:
        _rescore(session, variant)
    return variant


def _unscored(variant: Variant) -> set[str]:
    return {point.id for point in variant.rubric.points if not point.scored}


def _adopt_runs(
    session: Session, version: CaseVersion, variant_ids: dict[str, int], artifacts: Bucket
) -> None:
    """Tie to their variants the runs that were waiting for one, or whose type has changed."""
    waiting = select(Run).filter_by(case_slug=version.slug, case_version=version.version)
    waiting = waiting.where(
        col(Run.variant_slug).in_(variant_ids),
        col(Run.test_type).is_distinct_from(version.test_type),
    )
    for run in session.exec(waiting).all():
        if run.has_tree and CaseType.ASSET_GENERATION in (run.test_type, version.test_type):
            _relist_media(session, run, version.test_type, artifacts)
        run.variant_id, run.test_type = variant_ids[run.variant_slug], version.test_type
        refresh_worklists(run)


def _relist_media(session: Session, run: Run, test_type: CaseType, artifacts: Bucket) -> None:
    """Only a record that does not give its own type costs a read of the store."""
    record = json.loads(session.get_one(RunReport, run.id).record)
    if is_asset(record, run.test_type) != is_asset(record, test_type):
        tree = session.get_one(RunTree, run.id)
        with suppress(MissingObject):
            tree.media = tuple(list_media(record, Tree.open(artifacts, tree.key).files, test_type))


def _rescore(session: Session, variant: Variant) -> None:
    """An erratum changed what counts: reviews, runs, board and snapshot follow together."""
    reviewed = session.exec(select(Review, Run).join(Run).where(Run.variant_id == variant.id)).all()
    for review, _ in reviewed:
        review.sqlmodel_update(graded(variant.rubric, review.assessment))
    runs = {run.id: run for _, run in reviewed}
    session.flush()
    with session.no_autoflush:
        for run in runs.values():
            refresh_run(session, run)
    refresh_public(session, *(run for run in runs.values() if run.published))
    if runs:
        name = f"{variant.case_slug} {variant.case_version} {variant.slug}"
        audit(session, AuditAction.RUNS_RESCORED, by=None, detail=f"{len(runs)} runs of {name}")
