"""Finds the runs that stay behind under a slug which the checkout has given up."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.refusals import printable
from models.formats.catalog import MANIFEST, Catalog
from models.rules.cases import CaseSpec, folder_name, version_order
from models.tables.catalog import CaseVersion
from models.tables.runs import Run


@dataclass(frozen=True)
class FormerSlug:
    """`successor` is the newest version that has the slug's folder or name, if there is one."""

    slug: str
    run_count: int
    successor: CaseSpec | None

    def describe(self) -> str:
        runs = f"the runs of {self.slug} ({self.run_count:,}) stay under that slug"
        if self.successor is None:
            return f"The checkout no longer has {self.slug}. If it was renamed, {runs}."
        manifest = f"{self.successor.folder}/{MANIFEST}"
        return printable(f"{manifest}: the slug is now {self.successor.slug}, and {runs}.")


def find_former_slugs(session: Session, catalog: Catalog) -> list[FormerSlug]:
    """Return the slugs that have runs, and that no case's newest version has any more."""
    oldest_first = sorted(catalog.cases, key=lambda case: version_order(case.version))
    by_folder = {PurePosixPath(case.folder).parent: case for case in oldest_first}
    by_name = {case.profile.name: case for case in oldest_first}
    current = {case.slug for case in by_folder.values()}
    # A manifest with no slug has its folder's name, so runs may have been reported under that.
    successors: dict[str, CaseSpec | None] = {
        folder_name(case.folder): case for case in by_folder.values()
    }
    for stored in session.exec(select(CaseVersion).order_by(col(CaseVersion.order_key))):
        if catalog.is_unreadable(stored.folder):
            current.add(stored.slug)
        in_its_folder = by_folder.get(PurePosixPath(stored.folder).parent)
        successors[stored.slug] = in_its_folder or by_name.get(stored.profile.name)
    counts = select(Run.case_slug, sa.func.count()).group_by(Run.case_slug).order_by(Run.case_slug)
    found = session.exec(counts.where(col(Run.case_slug).in_(successors.keys() - current)))
    return [FormerSlug(slug, count, successors[slug]) for slug, count in found]
