"""Reference builds come from the lockfile, and reference sheets from the public bucket."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, select

from models.cabinet import Cabinet
from models.formats.lockfile import LOCKFILE, read_reference_builds
from models.links import REFERENCES_PREFIX, reference_frames_prefix
from models.refusals import Refusal
from models.stores.buckets import Bucket, StoreError
from models.tables.catalog import ReferenceBuild, ReferenceSheet
from models.vocabulary import Environment

Identity = tuple[str, str, str]

_FRAME = re.compile(reference_frames_prefix(*["([^/]+)"] * 3) + r"(0|[1-9][0-9]{0,8})\.png")
_LOCAL_BUILDS = (
    f"{LOCKFILE}: the builds for `local` were not taken, since the public cannot reach them. "
    "Set TCAB_ENV to prod or staging."
)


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
