"""Finds the references that a call of `publish-reference` names."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from models.common.messages import quoted, suggestion
from models.common.refusals import InvalidInput, NotFound
from models.formats.catalog import Catalog, read_catalog
from models.rules.cases import CaseSpec


@dataclass(frozen=True)
class Reference:
    case: CaseSpec
    variant: str
    source: Path

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.case.slug, self.case.version, self.variant

    @property
    def branch(self) -> str:
        return "-".join(self.identity).replace(".", "-")


def select_references(
    checkout: Path, name: str, version: str | None = None, variant: str | None = None
) -> list[Reference]:
    """`name` is a slug or a folder. The default is the newest version, with all its references."""
    case = _select_case(read_catalog(checkout), name, version)
    slugs = [spec.slug for spec in case.variants]
    if variant and variant not in slugs:
        raise NotFound(
            f"{case.slug} {case.version} has no variant {quoted(variant)}; "
            f"{suggestion(variant, slugs)}"
        )
    references = [
        Reference(case, spec.slug, checkout / case.folder / spec.reference_implementation)
        for spec in case.variants
        if spec.reference_implementation and variant in (None, spec.slug)
    ]
    if not references:
        subject = " ".join(filter(None, (case.slug, case.version, variant)))
        raise NotFound(f"{subject} declares no reference_implementation.")
    return references


def _select_case(catalog: Catalog, name: str, version: str | None) -> CaseSpec:
    named = [case for case in catalog.cases if case.slug == name] or [
        case for case in catalog.cases if _case_folder(case.folder) == name
    ]
    if exact := [case for case in named if case.version == version]:
        return exact[0]
    # A version that cannot be read may be the one that is meant.
    folders = {name, *(_case_folder(case.folder) for case in named)}
    if broken := tuple(f for f in catalog.unreadable if _case_folder(f) in folders):
        problems = [problem for problem in catalog.problems if problem.startswith(broken)]
        raise InvalidInput(f"A version of {name} cannot be read.", problems)
    if not named:
        slugs = sorted({case.slug for case in catalog.cases})
        raise NotFound(f"The catalog has no case {quoted(name)}; {suggestion(name, slugs)}")
    if version:
        versions = [case.version for case in named]
        raise NotFound(f"{name} has no version {quoted(version)}; {suggestion(version, versions)}")
    return named[-1]


def _case_folder(version_folder: str) -> str:
    return PurePosixPath(version_folder).parent.name
