"""Brings the stored catalog and its references in line with the checkout.

Reference builds come from the lockfile, and reference sheets from the public bucket.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.cabinet import Cabinet
from models.catalog.versions import delete_version, store_version
from models.common.enums import ChangeKind, Environment
from models.common.refusals import Refusal
from models.config.links import REFERENCES_PREFIX, reference_frames_prefix
from models.database.locks import lock_catalog
from models.formats.catalog import Catalog, read_catalog
from models.formats.lockfile import LOCKFILE, read_reference_builds
from models.stores.buckets import Bucket, StoreError
from models.tables.catalog import Case, CaseVersion, ReferenceBuild, ReferenceSheet
from models.tables.publishing import SnapshotChange

Identity = tuple[str, str, str]

_FRAME = re.compile(reference_frames_prefix(*["([^/]+)"] * 3) + r"(0|[1-9][0-9]{0,8})\.png")
_LOCAL_BUILDS = (
    f"{LOCKFILE}: the builds for `local` were not taken, since the public cannot reach them. "
    "Set TCAB_ENV to prod or staging."
)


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


@dataclass
class References:
    """None stands for a source that could not be read."""

    builds: Mapping[Identity, str] | None = None
    sheets: Mapping[Identity, tuple[int, ...]] | None = None
    problems: list[str] = field(default_factory=list)


def find_references(cabinet: Cabinet) -> References:
    found, settings = References(), cabinet.settings
    try:
        found.builds = read_reference_builds(settings.backend_checkout, settings.env)
        if found.builds and settings.uses_outside_hosts and settings.env == Environment.LOCAL:
            found.builds = {}
            found.problems.append(_LOCAL_BUILDS)
    except Refusal as refusal:
        found.problems += refusal.details or [refusal.message]
    try:
        found.sheets = _list_sheets(cabinet.public)
    except StoreError as error:
        found.problems.append(f"{REFERENCES_PREFIX}: the reference sheets were not listed. {error}")
    return found


def reconcile_references(session: Session, found: References) -> None:
    if found.builds is not None:
        _reconcile(session, ReferenceBuild, "url", found.builds)
    if found.sheets is not None:
        _reconcile(session, ReferenceSheet, "frames", found.sheets)


def _list_sheets(bucket: Bucket) -> dict[Identity, tuple[int, ...]]:
    frames: defaultdict[Identity, list[int]] = defaultdict(list)
    for stored in bucket.list(REFERENCES_PREFIX):
        if match := _FRAME.fullmatch(stored.key):
            frames[match[1], match[2], match[3]].append(int(match[4]))
    return {identity: tuple(sorted(indices)) for identity, indices in frames.items()}


def _reconcile(
    session: Session,
    table: Any,
    attribute: str,
    wanted: Mapping[Identity, object],
) -> None:
    missing = dict(wanted)
    for row in session.exec(select(table)).all():
        if value := missing.pop((row.slug, row.version, row.variant), None):
            setattr(row, attribute, value)
        else:
            session.delete(row)
    for (slug, version, variant), value in missing.items():
        session.add(table(slug=slug, version=version, variant=variant, **{attribute: value}))
