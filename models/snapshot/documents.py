"""The documents of the public snapshot, and the keys under which they are stored.

docs/snapshot.schema.json is generated from these types. Give a new field the default None, so that
snapshots which were written without it still open.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import models_json_schema

from models.common.digests import fingerprint, sha256
from models.common.enums import BoardMeasure, CaseType, Outcome, Rating, RunState
from models.formats.media_types import MediaKind, media_type
from models.rules.cases import Canvas, Erratum, SheetSequence
from models.rules.checklists import Assessment, Domain, DomainRating, ReviewItem, Rubric, Verdict
from models.rules.statistics.cells import BoardCells, Cell
from models.rules.statistics.groups import Group, boards_of, in_group_order
from models.rules.statistics.intervals import INTERVAL_METHOD
from models.rules.statistics.standings import (
    STANDINGS_METHOD,
    Standings,
    newest_versions,
    standings_by_measure,
)

Key = Annotated[str, Field(pattern=r"^[a-z]+(/[0-9a-z]+)+\.[0-9a-z]+$")]


INDEX_KEY = "index.json"
DOCUMENTS_PREFIX = "documents/"
MEDIA_PREFIX = "media/runs/"
BRANCH_DIGITS = 1
SHARD_DIGITS = 3

_SURROGATE = re.compile("[\ud800-\udfff]")
_SAFE_TYPE = re.compile(r"(image|video|audio|model)/(?!.*xml).*|application/json|text/plain")

M = TypeVar("M", bound=BaseModel)


class SnapshotModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
        frozen=True,
    )


def check_new_fields(part: type[SnapshotModel], *, originally_required: int) -> None:
    """Refuse a new required field, with which no snapshot that is already public could be read."""
    if sum(field.is_required() for field in part.model_fields.values()) > originally_required:
        raise TypeError(f"Give each new field of {part.__name__} the default None.")


class SnapshotDocument(SnapshotModel):
    schema_version: Literal[2] = 2


class Stored(SnapshotModel):
    """An immutable object. `key` is relative to the bucket, and ends in its digest."""

    key: Key
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: int


class Subject(SnapshotModel):
    """`testType` is the catalog's, and `modelId` is never an alias, whatever the record says."""

    test_case_slug: str
    test_case_version: str
    test_type: CaseType
    variant: str
    harness_slug: str
    model_id: str


class Tokens(SnapshotModel):
    output: int | None


class Cost(SnapshotModel):
    comparable: float | None


class Metrics(SnapshotModel):
    """What lists and boards use of the record's metrics. Null is unknown."""

    run_time_seconds: float | None
    tokens: Tokens
    cost: Cost

    @classmethod
    def of(cls, seconds: float | None, tokens: int | None, cost: float | None) -> Self:
        return cls(
            run_time_seconds=seconds, tokens=Tokens(output=tokens), cost=Cost(comparable=cost)
        )


class Performance(SnapshotModel):
    correct: bool
    total_fuel: int | None

    @classmethod
    def of(cls, correct: bool | None, fuel: int | None) -> Self | None:
        return None if correct is None else cls(correct=correct, total_fuel=fuel)


class Score(SnapshotModel):
    """`value` is `earned` over `total`, from 0 to 1. A run's is the mean of its reviews'."""

    value: float
    earned: float
    total: float

    @classmethod
    def of(cls, score: Fraction | None, total: Fraction) -> Self | None:
        if score is None:
            return None
        return cls(value=float(score), earned=float(score * total), total=float(total))


class RunLinks(SnapshotModel):
    source_repo: str | None
    playable_build: str | None


class RunFields(SnapshotModel):
    """The columns of a run that the snapshot, the API and the pages all show under one name."""

    started_at: AwareDatetime = Field(description="When it began.")
    finished_at: AwareDatetime = Field(description="When it ended.")
    review_count: int = Field(description="Its counted reviews.")
    imported: bool | None = Field(
        None, description="Whether it is public as it was imported, with another cabinet's links."
    )


check_new_fields(RunFields, originally_required=3)


class RunCard(RunFields):
    id: str
    published_at: AwareDatetime
    subject: Subject
    state: RunState
    metrics: Metrics
    performance: Performance | None
    rating: Rating | None
    score: Score | None
    links: RunLinks


class Check(SnapshotModel):
    id: str
    status: Outcome
    note: str | None


class PublishedReview(SnapshotModel):
    reviewer: str
    reviewed_at: AwareDatetime
    writeup: str
    ratings: tuple[DomainRating, ...]
    checklist: tuple[Check, ...]
    rating: Rating
    score: Score | None

    @property
    def assessment(self) -> Assessment:
        verdicts = tuple(Verdict(each.id, each.status, each.note) for each in self.checklist)
        return Assessment(self.writeup, self.ratings, verdicts)


class MediaFile(Stored):
    """`file` is its name in the run, and `id` its proof's. What could run a script is `data`."""

    file: str
    kind: MediaKind
    label: str
    id: str | None
    verdict_id: str | None
    index: int | None
    part: str | None


class Events(Stored):
    """The event stream, one JSON object on each line."""

    count: int


class Amendment(SnapshotModel):
    """A correction of the run's record. The record that it replaced is not published."""

    amended_at: AwareDatetime
    reason: str


class RunDocument(RunCard, SnapshotDocument):
    """`omissions` says what of the run's files is left out, and why."""

    commit_id: str | None
    build_digest: str | None
    record: dict[str, Any]
    reviews: tuple[PublishedReview, ...]
    events: Events | None
    proof_media: tuple[MediaFile, ...]
    validation_media: tuple[MediaFile, ...]
    asset_media: tuple[MediaFile, ...]
    omissions: tuple[str, ...]
    amendments: tuple[Amendment, ...] | None = None

    @property
    def media(self) -> tuple[MediaFile, ...]:
        return self.proof_media + self.validation_media + self.asset_media


class RunEntry(RunCard):
    document: Stored


class Shard(SnapshotDocument):
    """The runs whose id's SHA-256 starts with the same three hex digits, newest first."""

    runs: tuple[RunEntry, ...]


class Slice(SnapshotModel):
    """A branch or a shard: the runs whose id's SHA-256 starts with `prefix`."""

    prefix: str
    run_count: int
    document: Stored


class Branch(SnapshotDocument):
    shards: tuple[Slice, ...]


class BoardFields(SnapshotModel):
    """The columns of a board that the snapshot, the API and the pages all show under one name."""

    rank: int | None = Field(
        description="Equals share a rank (1, 1, 3). Null for a model with only published failures, "
        "or with no correct run of a performance case."
    )
    model_id: str = Field(description="The model, with the runs of its aliases.")
    score: float | None = Field(
        description="The mean score of its completed runs, 0 to 1. Null with none, or no checklist."
    )
    score_low: float | None = Field(
        description="The lower end of a 95% interval for `score`. Null while no model on the board "
        "has two runs, since nothing shows how much runs vary."
    )
    score_high: float | None = Field(description="The upper end of that interval.")
    tier: float | None = Field(
        description="The mean of its completed runs' ratings, from 1 (broken) to 5 (flawless)."
    )
    tier_low: float | None = Field(
        None, description="As `scoreLow`, for `tier`. Null unless the board ranks by tier."
    )
    tier_high: float | None = Field(None, description="The upper end of that interval.")
    fuel: int | None = Field(description="The least fuel that a correct performance run burned.")
    median_cost: float | None = Field(
        description="In US dollars, over the completed runs whose cost is known."
    )
    median_run_time_seconds: float | None = Field(
        description="Over the completed runs whose time is known."
    )


check_new_fields(BoardFields, originally_required=9)


class BoardRow(BoardFields):
    """A model's published runs of one variant. All but the failures are over completed runs."""

    merit: float | None
    completed: int
    failures: int
    catastrophic: int
    timed_out: int
    harness_error: int
    hung: int
    limit_exceeded: int = 0


def in_rank_order(rows: Iterable[BoardRow]) -> tuple[BoardRow, ...]:
    return tuple(sorted(rows, key=lambda row: (row.rank is None, row.rank, row.model_id)))


class ReferenceFrame(SnapshotModel):
    """These objects are replaced in place by `tcab publish-reference`, so they have no digest."""

    index: int
    image_key: str
    actions_key: str


class ReferenceSheet(SnapshotModel):
    frames: tuple[int, ...]
    files: tuple[ReferenceFrame, ...]


class PublishedVariant(SnapshotModel):
    """`reviewItems` has the errata applied. A point's weight is an exact fraction."""

    slug: str
    name: str
    description: str | None
    domains: tuple[Domain, ...]
    review_items: tuple[ReviewItem, ...]
    total_weight: float
    reference_build: str | None
    reference_sheet: ReferenceSheet | None
    measure: BoardMeasure
    leaderboard: tuple[BoardRow, ...]
    cells: tuple[Cell, ...] | None = None

    @property
    def rubric(self) -> Rubric:
        return Rubric(self.domains, self.review_items)


class CaseCard(SnapshotModel):
    slug: str
    version: str
    name: str
    summary: str | None
    test_type: CaseType
    asset_kind: str | None
    difficulty: str | None
    tags: tuple[str, ...]
    experimental: bool
    run_count: int


class CaseDocument(CaseCard, SnapshotDocument):
    """One version of a test case. The first variant is the default."""

    description: str | None
    changelog: str | None
    canvas: Canvas | None
    frames: tuple[int, ...]
    sequences: tuple[SheetSequence, ...]
    errata: tuple[Erratum, ...]
    variants: tuple[PublishedVariant, ...]


def standings_boards(cases: Iterable[CaseDocument]) -> list[BoardCells]:
    """Return the boards that standings cover: those of each case's newest version with runs."""
    with_runs = {(case.slug, case.version): case for case in cases if case.run_count}
    return [
        BoardCells(slug, version, variant.slug, variant.measure, variant.cells)
        for slug, version in sorted(newest_versions(with_runs))
        for variant in with_runs[slug, version].variants
        if variant.cells
    ]


class CaseEntry(CaseCard):
    document: Stored


class CaseList(SnapshotDocument):
    """By slug, and then from the oldest version to the newest."""

    cases: tuple[CaseEntry, ...]


class Ring(SnapshotModel):
    """A model's published runs by state. The parts add up to `runCount`.

    `name` and `aliases` are from models.toml. A record that names an alias counts for this model.
    """

    model_id: str
    name: str | None = None
    aliases: tuple[str, ...] = ()
    run_count: int
    completed: int
    catastrophic: int
    timed_out: int
    harness_error: int
    hung: int
    limit_exceeded: int = 0


class ModelList(SnapshotDocument):
    models: tuple[Ring, ...]


class GroupStandings(SnapshotModel):
    """The standings by score and by tier, as far as there are such cases, with both switches off.

    `group` is null for all cases. It lists only those of its cases that have published runs.
    """

    group: Group | None
    standings: tuple[Standings, ...]


class StandingsList(SnapshotDocument):
    """The standings of all cases, and then those of each group that has any."""

    groups: tuple[GroupStandings, ...]

    @classmethod
    def of(cls, boards: Sequence[BoardCells], groups: Iterable[Group]) -> Self:
        listed = [GroupStandings(group=None, standings=standings_by_measure(boards))]
        for group in in_group_order(groups):
            own = boards_of(group, boards)
            if found := standings_by_measure(own):
                with_runs = {board.slug for board in own}
                cases = tuple(slug for slug in group.cases if slug in with_runs)
                listed.append(GroupStandings(group=replace(group, cases=cases), standings=found))
        return cls(groups=tuple(listed))


class Methods(SnapshotModel):
    """The names of the methods by which the boards' intervals and the standings were computed."""

    intervals: str
    standings: str


METHODS = Methods(intervals=INTERVAL_METHOD, standings=STANDINGS_METHOD)


class Index(SnapshotDocument):
    """`index.json`, the one object that changes. Equal content has an equal `snapshotId`."""

    snapshot_id: str
    generated_at: AwareDatetime
    run_count: int
    runs: tuple[Slice, ...]
    cases: Stored
    models: Stored
    cabinet: str | None = None
    standings: Stored | None = None
    methods: Methods | None = None


def encode(value: Any) -> bytes:
    """Write a line of JSON, with U+FFFD for half a surrogate pair, which strict parsers refuse."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return _SURROGATE.sub("\ufffd", text).encode() + b"\n"


def shard_of(run_id: str) -> str:
    return fingerprint(run_id, SHARD_DIGITS)


def document_key(folder: str, digest: str) -> str:
    return f"{DOCUMENTS_PREFIX}{folder}/{digest}.json"


def media_key(run_id: str, digest: str, extension: str) -> str:
    """No two runs share an object, so that one run's can be deleted without a look at others."""
    return f"{MEDIA_PREFIX}{fingerprint(run_id, 32)}/{digest}{extension}"


def safe_extension(name: str) -> str:
    """Return the file's extension, or `.bin` if a browser might run a script in such a file."""
    is_inert = _SAFE_TYPE.fullmatch(media_type(name))
    return posixpath.splitext(name)[1].lower() if is_inert else ".bin"


def snapshot_id(index: Index) -> str:
    # A part that a snapshot lacks is left out, so that adding one changes no earlier snapshot's id.
    not_content = {"snapshot_id", "generated_at", "cabinet"}
    content = index.model_dump(mode="json", exclude=not_content, exclude_none=True)
    return sha256(encode(content))[:32]


def copy_fields(source: object, kind: type[M], **given: Any) -> M:
    """Build a `kind` from `given`, and copy each other field from that attribute of `source`.

    That includes optional fields: one with no source raises, and is never published as null.
    """
    taken = kind.model_fields.keys() - given.keys() - {"schema_version"}
    return kind(**{name: getattr(source, name) for name in taken}, **given)


def json_schema() -> dict[str, Any]:
    kinds = (Index, Branch, Shard, RunDocument, CaseList, CaseDocument, ModelList, StandingsList)
    references, schema = models_json_schema(
        [(kind, "serialization") for kind in kinds], title="A document of the public snapshot"
    )
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "anyOf": list(references.values()), **schema}
