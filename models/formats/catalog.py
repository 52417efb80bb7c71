"""Reads a checkout's test cases. A bad version is reported and skipped, and the rest are taken."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from models.common import limits
from models.common.enums import CaseType
from models.common.refusals import InvalidInput, NotFound, printable, quoted, suggestion
from models.formats.manifests import (
    ErrataFile,
    ErratumTable,
    Manifest,
    SheetTable,
    VariantTable,
    check_slug,
    title_of,
)
from models.formats.rubrics import Layer, build_rubric, check_distinct, resolve, with_positions
from models.formats.text_files import read_text
from models.formats.toml_files import TomlPosition, read_toml
from models.rules.cases import (
    BuildCommands,
    Canvas,
    CaseProfile,
    CaseSpec,
    DrawingTool,
    Erratum,
    Proof,
    SheetSequence,
    VariantSpec,
    version_order,
)
from models.rules.checklists import Rubric

CASES = "test-cases"

_VERSION = re.compile(r"[vV]?[0-9]+(\.[0-9]+)*([-+][0-9A-Za-z.-]{1,60})?")


MANIFEST = "test-case.toml"
ERRATA = "errata.toml"
_JAMS = "game-jams"
_JAM_MANIFEST = "game-jam.toml"


@dataclass
class Catalog:
    """`cases` is ordered by slug, then version.

    `unreadable` holds the folders that were skipped: what is stored of them must not be pruned.
    `jams` has a line for each version of a game jam, which is a format that is not read.
    """

    cases: list[CaseSpec] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    jams: list[str] = field(default_factory=list)

    def is_unreadable(self, folder: str) -> bool:
        return f"{folder}/".startswith(tuple(f"{skipped}/" for skipped in self.unreadable))

    def pass_over_jam(self, folder: str) -> None:
        line = f"{folder}/{_JAM_MANIFEST}: game jams are not read, so its runs cannot be reviewed."
        self.jams.append(printable(line))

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
    for manifest in sorted(checkout.glob(f"{_JAMS}/[!.]*/[!.]*/{_JAM_MANIFEST}")):
        catalog.pass_over_jam(manifest.parent.relative_to(checkout).as_posix())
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
    elif any(entry.name == _JAM_MANIFEST for entry in entries):
        catalog.pass_over_jam(folder)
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


@dataclass(frozen=True)
class _Folder:
    """A version's directory, and its path from the checkout for messages."""

    path: Path
    name: str

    def inside(self, relative: str, named_at: TomlPosition) -> Path:
        target = Path(os.path.realpath(self.path / relative))
        if not target.is_relative_to(os.path.realpath(self.path)):
            raise named_at.fault(f"{quoted(relative)} links to outside the version's folder")
        return target

    def own_file(self, relative: str) -> tuple[Path, str]:
        name = f"{self.name}/{relative}"
        return self.inside(relative, TomlPosition(name, "")), name

    def find_text(self, relative: str | None, named_at: TomlPosition) -> str | None:
        if relative is None or not (path := self.inside(relative, named_at)).exists():
            return None
        return read_text(path, f"{self.name}/{relative}")


def read_version(checkout: Path, relative: str) -> CaseSpec:
    """Read the version in the folder `relative`. Raises InvalidInput with a one-line message."""
    folder = _Folder(checkout / relative, relative)
    manifest, place = read_toml(*folder.own_file(MANIFEST), Manifest)
    variants = tuple(_variants(folder, manifest, place))
    return CaseSpec(
        slug=manifest.slug or _folder_slug(folder, place),
        version=folder.path.name,
        folder=relative,
        test_type=manifest.type,
        profile=_profile(folder, manifest, place, _errata(folder, variants)),
        variants=variants,
        build=BuildCommands(**manifest.build.model_dump()) if manifest.build else None,
        tool=_tool(manifest),
    )


def _folder_slug(folder: _Folder, place: TomlPosition) -> str:
    try:
        return check_slug(folder.path.parent.name)
    except ValueError as error:
        raise (place / "slug").fault(f"is missing, and the folder's name {error}") from None


def _variants(folder: _Folder, manifest: Manifest, place: TomlPosition) -> Iterator[VariantSpec]:
    """Each holds its own copy of what the case declares, so a short file can ask for a lot."""
    if len(manifest.variants) + len(manifest.variant) > limits.VERSION_VARIANTS:
        raise place.fault(f"has more than {limits.VERSION_VARIANTS} variants")
    entries = 0
    for table, at in _variant_tables(folder, manifest, place):
        variant = _variant(folder, manifest, place, table, at)
        entries += len(variant.rubric.points) + len(variant.rubric.domains) + len(variant.proofs)
        if entries > limits.VERSION_ENTRIES:
            raise place.fault(
                f"its variants have more than {limits.VERSION_ENTRIES:,} checklist points, "
                "domains and proofs in all"
            )
        yield variant


def _variant_tables(
    folder: _Folder, manifest: Manifest, place: TomlPosition
) -> list[tuple[VariantTable, TomlPosition]]:
    tables = []
    for relative, at in with_positions(manifest.variants, place / "variants"):
        path = folder.inside(relative, at)
        if not path.exists():
            near = sorted(str(f.relative_to(folder.path)) for f in folder.path.glob("*/*.toml"))
            raise at.fault(f"{quoted(relative)} does not exist; {suggestion(relative, near)}")
        tables.append(read_toml(path, f"{folder.name}/{relative}", VariantTable))
    tables += with_positions(manifest.variant, place / "variant")
    if not tables:
        raise (place / "variants").fault("is missing; list a variant file above the first table")
    check_distinct((table.slug, at / "slug") for table, at in tables)
    return tables


def _variant(
    folder: _Folder, manifest: Manifest, place: TomlPosition, table: VariantTable, at: TomlPosition
) -> VariantSpec:
    if table.reference_implementation:
        folder.inside(table.reference_implementation, at / "reference_implementation")
    layers: tuple[Layer, Layer] = ((manifest, place), (table, at))
    proofs = [
        pair for layer, spot in layers for pair in with_positions(layer.proof, spot / "proof")
    ]
    check_distinct((proof.id, spot / "id") for proof, spot in proofs)
    return VariantSpec(
        slug=table.slug,
        name=table.name or title_of(table.slug),
        rubric=Rubric((), ()) if manifest.type is CaseType.PERFORMANCE else build_rubric(*layers),
        description=table.description,
        proofs=tuple(
            Proof(proof.id, proof.name or title_of(proof.id), proof.dest) for proof, _ in proofs
        ),
        reference_implementation=table.reference_implementation,
    )


def _profile(
    folder: _Folder, manifest: Manifest, place: TomlPosition, errata: tuple[Erratum, ...]
) -> CaseProfile:
    kind = manifest.asset_kind.lower() if manifest.type is CaseType.ASSET_GENERATION else None
    frames: tuple[int, ...] = (0,)
    if kind != "sprite":
        tables = with_positions(manifest.sheet.frame, place / "sheet" / "frame")
        check_distinct((str(frame.index), at / "index") for frame, at in tables)
        frames = tuple(frame.index for frame, _ in tables)
    canvas = manifest.canvas
    return CaseProfile(
        name=manifest.name,
        summary=manifest.summary,
        description=folder.find_text(manifest.description, place / "description"),
        changelog=folder.find_text(manifest.changelog, place / "changelog"),
        difficulty=manifest.difficulty and manifest.difficulty.lower(),
        tags=tuple(manifest.tags),
        experimental=manifest.experimental,
        asset_kind=kind,
        canvas=Canvas(canvas.width, canvas.height, canvas.background.lower()) if canvas else None,
        frames=frames,
        sequences=_sequences(manifest.sheet, set(frames), place / "sheet"),
        errata=errata,
    )


def _sequences(
    sheet: SheetTable, frames: set[int], place: TomlPosition
) -> tuple[SheetSequence, ...]:
    tables = with_positions(sheet.sequence, place / "sequence")
    check_distinct((table.slug, at / "slug") for table, at in tables)
    for table, at in tables:
        if unknown := set(table.frames) - frames:
            raise (at / "frames").fault(f"the sheet has no frame {min(unknown)}")
    return tuple(
        SheetSequence(table.slug, table.name or title_of(table.slug), (*table.frames,), table.fps)
        for table in sheet.sequence
    )


def _tool(manifest: Manifest) -> DrawingTool | None:
    binary, preview, actions = manifest.tool.binary, manifest.tool.preview, manifest.output.actions
    return DrawingTool(binary, preview, actions) if binary and preview and actions else None


def _errata(folder: _Folder, variants: tuple[VariantSpec, ...]) -> tuple[Erratum, ...]:
    path, name = folder.own_file(ERRATA)
    if not path.exists():
        return ()
    file, place = read_toml(path, name, ErrataFile)
    tables = with_positions(file.erratum, place / "erratum")
    check_distinct((table.id, at / "id") for table, at in tables)
    return tuple(_erratum(table, at, variants) for table, at in tables)


def _erratum(
    table: ErratumTable, place: TomlPosition, variants: tuple[VariantSpec, ...]
) -> Erratum:
    if table.exclude_from_score and not table.review:
        raise (place / "exclude_from_score").fault("needs `review`, the item or verdict id")
    slugs = [variant.slug for variant in variants]
    slug = resolve(table.variant, slugs, place / "variant") if table.variant else None
    ids = {
        identifier: None
        for variant in variants
        if slug in (None, variant.slug)
        for item in variant.rubric.checklist
        for identifier in (item.id, *item.verdict_ids)
    }
    review = resolve(table.review, ids, place / "review") if table.review else None
    return Erratum(**table.model_dump(exclude={"variant", "review"}), variant=slug, review=review)
