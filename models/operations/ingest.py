"""Bringing the stored catalog in line with the checkout."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.cabinet import Cabinet
from models.formats.catalog import Catalog, read_catalog
from models.operations.locks import lock_catalog
from models.operations.references import find_references, reconcile_references
from models.operations.versions import delete_version, store_version
from models.refusals import Refusal
from models.tables.catalog import Case, CaseVersion
from models.tables.work import SnapshotChange
from models.vocabulary import ChangeKind


@dataclass(frozen=True)
class IngestReport:
    versions: int
    problems: list[str]


def ingest_catalog(cabinet: Cabinet) -> IngestReport:
    """Take what can be taken, in one transaction. What cannot be read prunes nothing."""
    try:
        catalog = read_catalog(cabinet.settings.backend_checkout)
    except Refusal as refusal:
        return IngestReport(0, [f"{refusal.message} Set TCAB_BACKEND_CHECKOUT."])
    references = find_references(cabinet)
    problems = [*catalog.problems, *references.problems]
    with cabinet.db.write() as session:
        lock_catalog(session)
        changes = _watch_for_changes(session)
        for case in catalog.cases:
            problems += store_version(session, case, cabinet.artifacts)
        _prune_versions(session, catalog)
        _name_cases(session)
        reconcile_references(session, references)
        session.flush()
        if changes:
            session.add(SnapshotChange(kind=ChangeKind.CATALOG))
    return IngestReport(len(catalog.cases), problems)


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
    unreadable = tuple(f"{folder}/" for folder in catalog.unreadable)
    for version in session.exec(select(CaseVersion)).all():
        gone = (version.slug, version.version) not in present
        if gone and not f"{version.folder}/".startswith(unreadable):
            delete_version(session, version)


def _name_cases(session: Session) -> None:
    oldest_first = session.exec(select(CaseVersion).order_by(col(CaseVersion.order_key)))
    names = {version.slug: version.profile.name for version in oldest_first}
    for case in session.exec(select(Case)).all():
        if case.slug in names:
            case.name = names[case.slug]
        else:
            session.delete(case)
