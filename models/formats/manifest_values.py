"""The kinds of value that manifests hold, each forgiving what has only one meaning."""

import posixpath
import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from models.common import limits
from models.common.messages import quoted, suggestion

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


def mistaken_for(key: str) -> BeforeValidator:
    """Refuse a likely misspelling that, ignored like other unknown keys, would change scores."""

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
