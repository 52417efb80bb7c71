"""A test case version as the catalog declares it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from models.common.enums import CaseType
from models.rules.checklists import Rubric


@dataclass(frozen=True)
class Erratum:
    id: str
    title: str
    body: str
    severity: str = "minor"
    date: str | None = None
    affects_scoring: bool = False
    resolved_in: str | None = None
    variant: str | None = None
    review: str | None = None
    exclude_from_score: bool = False


@dataclass(frozen=True)
class SheetSequence:
    slug: str
    name: str
    frames: tuple[int, ...]
    fps: float


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    background: str = "transparent"


@dataclass(frozen=True)
class Proof:
    id: str
    name: str
    dest: str


@dataclass(frozen=True)
class CaseProfile:
    """What pages may show of a version. It holds nothing of a mockup or a reference's source."""

    name: str
    summary: str | None = None
    description: str | None = None
    changelog: str | None = None
    difficulty: str | None = None
    tags: tuple[str, ...] = ()
    experimental: bool = False
    asset_kind: str | None = None
    canvas: Canvas | None = None
    frames: tuple[int, ...] = ()
    sequences: tuple[SheetSequence, ...] = ()
    errata: tuple[Erratum, ...] = ()


@dataclass(frozen=True)
class VariantSpec:
    """`rubric` is the effective one, before errata."""

    slug: str
    name: str
    rubric: Rubric
    description: str | None = None
    proofs: tuple[Proof, ...] = ()
    reference_implementation: str | None = None


@dataclass(frozen=True)
class BuildCommands:
    install: str | None
    build: str


@dataclass(frozen=True)
class DrawingTool:
    """`preview` and `actions` are workspace paths that may hold `{frame}` or `{part}`."""

    binary: str
    preview: str
    actions: str


@dataclass(frozen=True)
class CaseSpec:
    """`folder` is the version's directory, relative to the checkout."""

    slug: str
    version: str
    folder: str
    test_type: CaseType
    profile: CaseProfile
    variants: tuple[VariantSpec, ...]
    build: BuildCommands | None = None
    tool: DrawingTool | None = None


def case_key(name: str) -> str:
    """Return what somebody calls a case in the form in which slugs and folder names are stored."""
    return name.strip().lower()


def folder_name(version_folder: str) -> str:
    """Return the name of the case's folder in lower case, which commands take like a slug."""
    return PurePosixPath(version_folder).parent.name.lower()


@lru_cache(maxsize=1024)
def version_order(version: str) -> str:
    """Return text that sorts as versions do, so that v1.10.0 follows v1.9.0.

    A pre-release such as v2.0.0-rc1 comes before its release.
    """
    release, _, label = version.partition("-")
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), f"{release} {label or '~'}")
    return padded.lower().removeprefix("v")


def apply_errata(rubric: Rubric, errata: tuple[Erratum, ...], variant: str) -> Rubric:
    """Return `rubric` with exactly those points unscored that the errata exclude."""
    excluded = {
        erratum.review
        for erratum in errata
        if erratum.exclude_from_score and erratum.variant in (None, variant)
    }
    checklist = tuple(
        replace(
            item,
            points=tuple(
                replace(point, scored=excluded.isdisjoint((item.id, point.id)))
                for point in item.points
            ),
        )
        for item in rubric.checklist
    )
    return replace(rubric, checklist=checklist)
