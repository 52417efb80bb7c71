"""The test cases in a checkout. One bad version is reported and skipped; the rest are taken."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from models.common.messages import printable
from models.common.refusals import InvalidInput, NotFound
from models.formats.case_versions import MANIFEST, read_version
from models.rules.cases import CaseSpec, version_order

CASES = "test-cases"

_VERSION = re.compile(r"[vV]?[0-9]+(\.[0-9]+)*([-+][0-9A-Za-z.-]{1,60})?")


@dataclass
class Catalog:
    """`cases` is ordered by slug, then version.

    `unreadable` holds the folders that were skipped: what is stored of them must not be pruned.
    """

    cases: list[CaseSpec] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)

    def skip(self, folder: str, problem: str) -> None:
        self.unreadable.add(folder)
        # File names may hold line breaks, and bytes that are not UTF-8.
        self.problems.append(printable(problem))


def read_catalog(checkout: Path) -> Catalog:
    if not (checkout / CASES).is_dir():
        raise NotFound(f"{checkout} has no {CASES}/ folder; it is not a catalog checkout.")
    catalog = Catalog()
    found = []
    for folder in _version_folders(checkout, CASES, catalog):
        try:
            found.append(read_version(checkout, folder))
        except InvalidInput as refusal:
            catalog.skip(folder, refusal.message)
        except OSError as error:
            catalog.skip(folder, f"{folder}: cannot be read: {error.strerror}")
    _take_distinct(found, catalog)
    return catalog


def _version_folders(checkout: Path, folder: str, catalog: Catalog) -> Iterator[str]:
    try:
        with os.scandir(checkout / folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        children = [entry for entry in entries if entry.is_dir() and entry.name[0] != "."]
    except OSError as error:
        catalog.skip(folder, f"{folder}: cannot be listed: {error.strerror}")
        return
    names = [entry.name for entry in entries if entry.name.lower().startswith(MANIFEST)]
    path = PurePosixPath(folder)
    is_version = len(path.parts) > 2 and _VERSION.fullmatch(path.name)
    if is_version and MANIFEST in names and folder.isprintable():
        yield folder
    elif names:
        place = f"{CASES}/<case>/v1.0.0/{MANIFEST}"
        catalog.skip(folder, f"{folder}/{names[0]}: a manifest's path must be like {place}")
    # A version holds workspaces and references, whose files are not the catalog's. A case's
    # folder may have a version's name too (2048), but never with the `v`.
    if len(path.parts) > 2 and (MANIFEST in names or (is_version and path.name[0] in "vV")):
        return
    for child in children:
        inner = f"{folder}/{child.name}"
        if child.is_symlink():
            catalog.skip(inner, f"{inner}: is a link to a folder, which is not followed")
        else:
            yield from _version_folders(checkout, inner, catalog)


def _take_distinct(found: list[CaseSpec], catalog: Catalog) -> None:
    """Of two folders with one slug and version, take the one named like the slug, or the first."""
    taken: dict[tuple[str, str], CaseSpec] = {}
    for case in sorted(found, key=lambda case: PurePosixPath(case.folder).parent.name != case.slug):
        first = taken.setdefault((case.slug, case.version), case)
        if first is not case:
            catalog.skip(
                case.folder,
                f"{case.folder}/{MANIFEST}: {case.slug} {case.version} is already declared in "
                f"{first.folder}; change the slug or the version of one",
            )
    catalog.cases = sorted(taken.values(), key=lambda c: (c.slug, version_order(c.version)))
