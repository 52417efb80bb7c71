"""How the snapshot's objects are encoded and named."""

import json
import posixpath
import re
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from models.digests import fingerprint, sha256
from models.formats.media_types import media_type
from models.formats.snapshot import (
    Branch,
    CaseDocument,
    CaseList,
    Index,
    ModelList,
    RunDocument,
    Shard,
)

INDEX_KEY = "index.json"
DOCUMENTS_PREFIX = "documents/"
MEDIA_PREFIX = "media/runs/"
BRANCH_DIGITS = 1
SHARD_DIGITS = 3

_SURROGATE = re.compile("[\ud800-\udfff]")
_INERT_TYPE = re.compile(r"(image|video|audio|model)/(?!.*xml).*|application/json|text/plain")

M = TypeVar("M", bound=BaseModel)


def encode(value: Any) -> bytes:
    """One line of UTF-8 JSON. Half a surrogate pair, which strict parsers refuse, is U+FFFD."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return _SURROGATE.sub("\ufffd", text).encode() + b"\n"


def shard_of(run_id: str) -> str:
    return fingerprint(run_id, SHARD_DIGITS)


def document_key(folder: str, digest: str) -> str:
    return f"{DOCUMENTS_PREFIX}{folder}/{digest}.json"


def media_key(run_id: str, digest: str, extension: str) -> str:
    """No two runs share an object, so that one run's can be deleted without a look at others."""
    return f"{MEDIA_PREFIX}{fingerprint(run_id, 32)}/{digest}{extension}"


def inert_extension(name: str) -> str:
    """The file's own extension, or `.bin` where a browser might run a script in such a file."""
    is_inert = _INERT_TYPE.fullmatch(media_type(name))
    return posixpath.splitext(name)[1].lower() if is_inert else ".bin"


def snapshot_id(index: Index) -> str:
    content = index.model_dump(mode="json", exclude={"snapshot_id", "generated_at"})
    return sha256(encode(content))[:32]


def narrowed(whole: object, kind: type[M], **given: Any) -> M:
    """Make a `kind`, taking each field that is not `given` from the same attribute of `whole`.

    That includes optional fields: one with no source raises, and is never published as null.
    """
    taken = kind.model_fields.keys() - given.keys() - {"schema_version"}
    return kind(**{name: getattr(whole, name) for name in taken}, **given)


def json_schema() -> dict[str, Any]:
    kinds = (Index, Branch, Shard, RunDocument, CaseList, CaseDocument, ModelList)
    references, schema = models_json_schema(
        [(kind, "serialization") for kind in kinds], title="A document of the public snapshot"
    )
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "anyOf": list(references.values()), **schema}
