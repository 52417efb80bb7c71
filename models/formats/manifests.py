"""The keys that the cabinet reads in test-case.toml, variant files and errata.toml."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from models.common.enums import CaseType
from models.formats.manifest_values import (
    Identifier,
    Index,
    InnerPath,
    Line,
    Positive,
    Rate,
    Slug,
    Table,
    Text,
    VariantSlug,
    mistaken_for,
    one_of,
)


class DomainTable(Table):
    id: Identifier
    name: Text | None = None
    description: Text | None = None


class SubItemTable(Table):
    id: Identifier
    title: Text | None = None
    text: Text | None = None
    description: Text | None = None
    proof: Text | None = None


class ItemTable(SubItemTable):
    weight: Positive
    domain: Text | None = None
    sequences: list[Text] = Field(default_factory=list)
    frames: list[Index] = Field(default_factory=list)
    sub_items: list[SubItemTable] = Field(default_factory=list)
    sub_item: list[SubItemTable] = Field(default_factory=list)
    subitems: Annotated[None, mistaken_for("sub_items")] = None


class CategoryItemTable(SubItemTable):
    weight: Positive = 1


class CategoryTable(Table):
    id: Identifier
    title: Text | None = None
    description: Text | None = None
    items: list[CategoryItemTable] = Field(default_factory=list)
    item: Annotated[None, mistaken_for("items")] = None


class ReviewTable(Table):
    format: Annotated[int, one_of(("1", "2"))] | None = None
    categories: list[CategoryTable] = Field(default_factory=list)
    category: Annotated[None, mistaken_for("categories")] = None


class ProofTable(Table):
    id: Identifier
    name: Text | None = None
    dest: InnerPath


class MockupTable(Table):
    path: InnerPath | None = None
    media: InnerPath | None = None


class Declarations(Table):
    """What a case declares and each variant may add to."""

    domain: list[DomainTable] = Field(default_factory=list)
    review_item: list[ItemTable] = Field(default_factory=list)
    review: ReviewTable = ReviewTable()
    proof: list[ProofTable] = Field(default_factory=list)
    reference: list[MockupTable] = Field(default_factory=list)
    domains: Annotated[None, mistaken_for("domain")] = None
    review_items: Annotated[None, mistaken_for("review_item")] = None


class VariantTable(Declarations):
    slug: VariantSlug
    name: Text | None = None
    description: Text | None = None
    reference_implementation: InnerPath | None = None


class BuildTable(Table):
    install: Text | None = None
    build: Text


class CanvasTable(Table):
    width: Positive
    height: Positive
    background: Text = "transparent"


class ToolTable(Table):
    binary: Line | None = None
    preview: InnerPath | None = None


class OutputTable(Table):
    actions: InnerPath | None = None


class FrameTable(Table):
    index: Index


class SequenceTable(Table):
    slug: Identifier
    name: Text | None = None
    frames: list[Index]
    fps: Rate


class SheetTable(Table):
    frame: list[FrameTable] = Field(default_factory=list)
    sequence: list[SequenceTable] = Field(default_factory=list)


class Manifest(Declarations):
    slug: Slug | None = None
    name: Line
    type: Annotated[CaseType, one_of(tuple(CaseType))] = CaseType.END_TO_END
    difficulty: Text | None = None
    tags: list[Text] = Field(default_factory=list)
    summary: Text | None = None
    description: InnerPath | None = None
    changelog: InnerPath | None = None
    experimental: bool = False
    variants: list[InnerPath] = Field(default_factory=list)
    variant: list[VariantTable] = Field(default_factory=list)
    build: BuildTable | None = None
    asset_kind: Line = "sprite"
    canvas: CanvasTable | None = None
    tool: ToolTable = ToolTable()
    output: OutputTable = OutputTable()
    sheet: SheetTable = SheetTable()


class ErratumTable(Table):
    id: Identifier
    title: Text
    body: Text
    severity: Annotated[str, one_of(("info", "minor", "major"))] = "minor"
    date: Annotated[Line, BeforeValidator(str)] | None = None
    affects_scoring: bool = False
    resolved_in: Text | None = None
    variant: Text | None = None
    review: Text | None = None
    exclude_from_score: bool = False


class ErrataFile(Table):
    erratum: list[ErratumTable] = Field(default_factory=list)
    errata: Annotated[None, mistaken_for("erratum")] = None
