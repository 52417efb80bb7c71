"""The keys that the cabinet reads in test-case.toml, variant files and errata.toml."""

import posixpath
import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from models.common import limits
from models.common.enums import CaseType
from models.common.refusals import quoted, suggestion

LARGEST_WHOLE = 1_000_000


class Table(BaseModel):
    """A TOML table whose keys match in any letter case. Unknown keys are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        folded: dict[str, object] = {}
        for key, value in table.items():
            known = key.lower().replace("-", "_")
            if known in folded and known in cls.model_fields:
                raise ValueError(f"{quoted(known)} is given twice, in two spellings; keep one")
            folded[known] = value
        return folded


def one_of(choices: Collection[str]) -> BeforeValidator:
    def choose(value: object) -> str:
        word = str(value).strip().lower()
        if word not in choices:
            raise ValueError(f"{quoted(value)} is not known; {suggestion(word, choices)}")
        return word

    return BeforeValidator(choose)


def misspelling_of(key: str) -> BeforeValidator:
    """Refuse a key that is probably `key` misspelt, since ignoring it would change scores."""

    def refuse(_: object) -> None:
        raise ValueError(f"is not read; did you mean {key!r}?")

    return BeforeValidator(refuse)


def check_slug(text: str) -> str:
    slug = text.lower()
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", slug):
        nearest = "-".join(re.findall(r"[a-z0-9]+", slug)) or "my-case"
        raise ValueError(
            f"{quoted(text)} is not letters and digits joined by hyphens, like {quoted(nearest)}"
        )
    return slug


def title_of(identifier: str) -> str:
    return re.sub(r"[-_]+", " ", identifier).title()


def _text(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text.strip()


def _line(text: str) -> str:
    if not text:
        raise ValueError("must not be blank")
    if len(text) > limits.NAME_CHARACTERS:
        raise ValueError(f"must be at most {limits.NAME_CHARACTERS} characters long")
    return text


def _identifier(text: str) -> str:
    if ":" in text or not text.isprintable():
        raise ValueError(f"{quoted(text)} holds a colon or control character; no writeup can")
    return text


def _variant_slug(text: str) -> str:
    check_slug(text.replace("_", "-"))
    return text.lower()


def _inner_path(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{quoted(text)} holds a control character; write paths with '/'")
    path = posixpath.normpath(text.replace("\\", "/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z]:/", path):
        raise ValueError(f"{quoted(text)} must be a relative path that stays inside its folder")
    return path


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


Text = Annotated[str, AfterValidator(_text)]
Line = Annotated[Text, AfterValidator(_line)]
Identifier = Annotated[Line, AfterValidator(_identifier)]
Slug = Annotated[Line, AfterValidator(check_slug)]
VariantSlug = Annotated[Line, AfterValidator(_variant_slug)]
InnerPath = Annotated[Line, AfterValidator(_inner_path)]
Index = Annotated[int, Field(ge=0, le=LARGEST_WHOLE), BeforeValidator(_not_boolean)]
Positive = Annotated[int, Field(gt=0, le=LARGEST_WHOLE), BeforeValidator(_not_boolean)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]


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
    subitems: Annotated[None, misspelling_of("sub_items")] = None


class CategoryItemTable(SubItemTable):
    weight: Positive = 1


class CategoryTable(Table):
    id: Identifier
    title: Text | None = None
    description: Text | None = None
    items: list[CategoryItemTable] = Field(default_factory=list)
    item: Annotated[None, misspelling_of("items")] = None


class ReviewTable(Table):
    format: Annotated[int, one_of(("1", "2"))] | None = None
    categories: list[CategoryTable] = Field(default_factory=list)
    category: Annotated[None, misspelling_of("categories")] = None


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
    domains: Annotated[None, misspelling_of("domain")] = None
    review_items: Annotated[None, misspelling_of("review_item")] = None


def _choose_reference(reference: object) -> object:
    """Of a table from engines to folders, take the folder for no engine, or else the first."""
    if not isinstance(reference, dict):
        return reference
    plain = (folder for engine, folder in reference.items() if engine.lower() == "none")
    return next(plain, next(iter(reference.values()), None))


class VariantTable(Declarations):
    slug: VariantSlug
    name: Text | None = None
    description: Text | None = None
    reference_implementation: Annotated[InnerPath | None, BeforeValidator(_choose_reference)] = None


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
    errata: Annotated[None, misspelling_of("erratum")] = None
