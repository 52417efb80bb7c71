"""The report of what a release or a preview sent, redacted and withheld. It holds no secret."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.common.enums import Discrepancy, SurfaceKind

MARKER = "[REDACTED]"

SELECTION_VERSION = 1
"""Raise this whenever a release takes something from a stored tree that it used to leave out.

What the cabinet stages again by itself keeps to the version under which an operator published it.
"""


def name_some(names: Sequence[str], at_most: int = 10, *, total: int = 0) -> str:
    """List the first names for a note, and count the rest, which `total` may hold more of."""
    shown = names[:at_most]
    rest = max(total, len(names)) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


class Fate(StrEnum):
    CLEAN = "clean"
    REDACTED = "redacted"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class Finding:
    """A file that was rewritten or withheld. `exit` is `repository`, `build` or `snapshot`."""

    exit: str
    path: str
    kinds: tuple[str, ...] = ()
    count: int = 0
    reason: str | None = None


class WithheldFiles:
    """Looks up the files that an earlier report withheld from one exit."""

    def __init__(self, findings: Iterable[Finding], exit: str) -> None:
        self._by_path = {each.path: each for each in findings if each.exit == exit}
        self._masked = {
            re.compile(".+".join(map(re.escape, path.split(MARKER))), re.DOTALL): finding
            for path, finding in self._by_path.items()
            if MARKER in path
        }

    def find(self, path: str) -> Finding | None:
        """A marker in a reported path stands for whatever key was there."""
        masked = (finding for mask, finding in self._masked.items() if mask.fullmatch(path))
        return self._by_path.get(path) or next(masked, None)


@dataclass(frozen=True)
class ExposedKey:
    """One secret that the run holds, and the first of the places where it was found."""

    kind: str
    places: tuple[str, ...]


@dataclass(frozen=True)
class ReleasedFile:
    exit: str
    path: str
    size: int


@dataclass(frozen=True)
class ReleaseReport:
    """`files` is filled for a preview alone. `breaches` are host limits that stop the release."""

    repository: str | None = None
    source_file_count: int = 0
    build_file_count: int = 0
    redacted: tuple[Finding, ...] = ()
    withheld: tuple[Finding, ...] = ()
    keys_to_rotate: tuple[ExposedKey, ...] = ()
    breaches: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[ReleasedFile, ...] = ()
    selection_version: int = 0


@dataclass(frozen=True)
class Release:
    """Where a run went. The links are as `models.config.links` stores them.

    An `imported` release is another cabinet's work, and has no link of ours.
    """

    source_repo: str | None = None
    playable_build: str | None = None
    commit_id: str | None = None
    build_digest: str | None = None
    policy_version: int | None = None
    imported: bool = False


@dataclass(frozen=True)
class Difference:
    """One way in which a host differed from the database. `found` names what the host had."""

    subject: str
    surface: SurfaceKind
    discrepancy: Discrepancy
    found: tuple[str, ...] = ()


def describe_foreign_links(links: Iterable[str]) -> tuple[str, ...]:
    """Return a note for each link of an imported run, which nothing that we do can reach."""
    return tuple(
        f"{link} was not made by this cabinet, and stays as it is. Only its owner can remove it."
        for link in links
    )
