"""The original Test Cabinet's public snapshot, `schemaVersion` 1, from which runs are imported.

Nothing in it is trusted. Only what an import uses is checked, and other keys are ignored.
"""

import json
import posixpath
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    StrictBool,
    StrictStr,
    ValidationError,
)
from pydantic.alias_generators import to_camel

from models.common import limits
from models.common.digests import sha256
from models.common.enums import Outcome, Rating
from models.common.refusals import InvalidInput, dotted, field_faults, invalid, quoted
from models.formats.media import MediaGroup
from models.formats.records import RunRecord, Timestamp, parse_record
from models.rules.checklists import Assessment, DomainRating, Verdict

# Pages show a link in a command to copy, so it has nothing that a shell would act on.
_LINK = re.compile(r"https?://[\w.-]+(:\d{1,5})?([/?#][\w.~%+@:,=/?#-]*)?", re.A | re.I)

P = TypeVar("P", bound="_Part")


def _link(value: object) -> str | None:
    if value is None or value == "":
        return None
    if isinstance(value, str) and len(value) <= limits.PATH_BYTES and _LINK.fullmatch(value):
        return value
    # It is not quoted, since it may hold a password.
    raise ValueError("must be a plain http or https URL, with no password")


def _text(value: object) -> str:
    """Take any text. Pydantic's own check would refuse half a surrogate pair with no cause."""
    if not isinstance(value, str):
        raise ValueError(f"must be a string, not {quoted(value)}")
    return value


_Text = Annotated[str, PlainValidator(_text)]
_Link = Annotated[str | None, PlainValidator(_link)]
_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_NULL_IS_EMPTY = BeforeValidator(lambda items: [] if items is None else items)


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Index(_Part):
    run_count: int | None = None
    runs_key: StrictStr
    runs_prefix: StrictStr


class _Proof(_Part):
    id: StrictStr
    key: StrictStr


class _File(_Part):
    file: StrictStr
    key: StrictStr


class RunFiles(_Part):
    """The parts of a run's document that become its files."""

    events: list[Any] | None = None
    proof_media: Annotated[list[_Proof], _NULL_IS_EMPTY] = []
    asset_media: Annotated[list[_File], _NULL_IS_EMPTY] = []
    validation_media: Annotated[list[_File], _NULL_IS_EMPTY] = []

    @property
    def media(self) -> list[tuple[MediaGroup, str, str]]:
        """Each file's group, its logical name and its key. A video may have become an mp4."""
        named: dict[MediaGroup, list[tuple[str, str, str]]] = {
            "proof": [(each.id, "", each.key) for each in self.proof_media],
            "validation": [
                (*posixpath.splitext(each.file), each.key) for each in self.validation_media
            ],
            "asset": [(*posixpath.splitext(each.file), each.key) for each in self.asset_media],
        }
        return [
            (group, stem + (posixpath.splitext(key)[1] or extension), key)
            for group, files in named.items()
            for stem, extension, key in files
        ]


class _Rating(_Part):
    domain: StrictStr
    rating: Annotated[Rating, _ANY_CASE]


class _Check(_Part):
    id: StrictStr
    status: Annotated[Outcome, _ANY_CASE]
    note: _Text | None = None


class ImportedReview(_Part):
    reviewer_id: StrictStr | int | None = None
    reviewer: _Text
    reviewed_at: Timestamp
    writeup: _Text
    ratings: list[_Rating]
    checklist: Annotated[list[_Check], _NULL_IS_EMPTY] = []

    @cached_property
    def author(self) -> str:
        """Tell one person from another. Two cabinets may use the same id for different people."""
        return sha256(json.dumps([self.reviewer_id, self.reviewer]).encode())

    @cached_property
    def assessment(self) -> Assessment:
        return Assessment(
            self.writeup,
            tuple(DomainRating(each.domain, each.rating) for each in self.ratings),
            tuple(Verdict(each.id, each.status, each.note) for each in self.checklist),
        )


class _Links(_Part):
    source_repo: _Link = None
    playable_build: _Link = None


class _Run(_Part):
    published: StrictBool = True
    published_at: Timestamp
    links: _Links
    reviews: Annotated[list[ImportedReview], _NULL_IS_EMPTY] = []


@dataclass(frozen=True)
class ImportedRun:
    """`digest` covers the record and what the reviews say."""

    record: RunRecord
    published_at: datetime
    source_repo: str | None
    playable_build: str | None
    reviews: list[ImportedReview]
    digest: str


def parse_index(index: dict[str, Any]) -> Index:
    version = index.get("schemaVersion")
    if version == 2:
        raise InvalidInput(
            "This snapshot has schemaVersion 2, so a cabinet like this one wrote it. "
            "Move that cabinet with `tcab backup` and `tcab restore`."
        )
    if version != 1:
        raise InvalidInput(f"index.json has schemaVersion {quoted(version)}, and only 1 is read.")
    return _parse(Index, index, "index.json")


def parse_files(document: dict[str, Any]) -> RunFiles:
    return _parse(RunFiles, document, "The run's document")


def parse_run(document: dict[str, Any]) -> ImportedRun:
    """Check a run's document, to which its `publishedAt` from the list of runs has been added."""
    record = parse_record(document.get("record"))
    links = document.get("links") or document["record"]["links"]
    run = _parse(_Run, document | {"links": links}, "The run's document")
    if not run.published:
        raise InvalidInput("The run's document says that it is not published.")
    said = sorted(repr((each.reviewed_at, each.assessment)) for each in run.reviews)
    return ImportedRun(
        record=record,
        published_at=run.published_at,
        source_repo=run.links.source_repo,
        playable_build=run.links.playable_build,
        reviews=run.reviews,
        digest=sha256(json.dumps([record.digest, *said]).encode()),
    )


def _parse(part: type[P], value: object, subject: str) -> P:
    try:
        return part.model_validate(value)
    except ValidationError as error:
        faults = [f"{dotted(at)}: {why}" for at, why in field_faults(error, mapping="an object")]
        raise invalid(f"{subject} is not valid", faults) from None
