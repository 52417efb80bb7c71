"""The view models: what the shared templates read, whichever site fills them.

The console fills one from the API's answer to its `selection`, and the gallery from the snapshot.
Templates name the fields as the API does, so `model_id` is `modelId` there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass, replace
from enum import Enum
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

from models.common.enums import BoardMeasure
from models.rules.cases import Canvas, Erratum, SheetSequence
from models.rules.checklists import Domain
from models.rules.statistics.standings import Standings, StandingsBoard, StandingsEntry
from models.snapshot.documents import BoardFields, RunFields, SnapshotModel

EnumName = Annotated[str, BeforeValidator(lambda v: v.name if isinstance(v, Enum) else v)]
"""A member of an enum as the API writes it, such as `TIMED_OUT`."""


class View(SnapshotModel):
    """Keeps any other fields that a console page asked the API for, for that page's template."""

    model_config = ConfigDict(extra="allow", from_attributes=True)


@cache
def selection(view: type) -> str:
    """Return the GraphQL selection whose answer fills the view."""
    hints = get_type_hints(view)
    names = view.model_fields if issubclass(view, BaseModel) else hints
    return " ".join(_field(view, name) + _subselection(hints[name]) for name in names)


def _field(view: type, name: str) -> str:
    return f"id: {_ID_FIELDS[view]}" if name == "id" and view in _ID_FIELDS else to_camel(name)


def _subselection(hint: Any) -> str:
    if isinstance(hint, type) and (issubclass(hint, BaseModel) or is_dataclass(hint)):
        return f" {{ {selection(hint)} }}"
    return "".join(map(_subselection, get_args(hint)))


class CaseName(View):
    slug: str
    version: str
    name: str
    test_type: str


class CaseCard(CaseName):
    summary: str | None
    asset_kind: str | None
    difficulty: str | None
    tags: list[str]
    experimental: bool


class Case(CaseCard):
    """One version of a test case."""

    description: str | None
    canvas: Canvas | None
    sequences: list[SheetSequence]
    errata: list[Erratum]


class VariantName(View):
    slug: str
    name: str


class CasePage(Case):
    changelog: str | None


class VariantLink(VariantName):
    case_version: CaseName


class ChecklistEntry(View):
    id: str
    title: str
    text: str | None
    weight: float
    proof: str | None


class Point(ChecklistEntry):
    scored: bool


class ChecklistItem(ChecklistEntry):
    points: list[Point]


class Variant(VariantName):
    description: str | None
    total_weight: float
    domains: list[Domain]
    checklist: list[ChecklistItem]


class RunVariant(Variant, VariantLink):
    case_version: Case


class ReferenceFrame(View):
    index: int
    image_url: str
    actions_url: str | None


class ReferenceSheet(View):
    files: list[ReferenceFrame]


class VariantPage(Variant):
    reference_build: str | None
    reference_sheet: ReferenceSheet | None


class Choice(NamedTuple):
    """Where an entry of a case's version or variant picker leads, and the tabs that are there."""

    version: str
    variant: VariantName
    tabs: list[str]


class BoardEntry(BoardFields, View):
    run_count: int
    failure_count: int

    @property
    def label(self) -> str:
        return self.model_id


class Board(View):
    measure: EnumName
    entries: Sequence[BoardEntry]

    @property
    def ranked_count(self) -> int:
        return sum(entry.rank is not None for entry in self.entries)


class RankingEntry(BoardEntry):
    harness: str | None

    @property
    def label(self) -> str:
        return f"{self.model_id} in {self.harness}" if self.harness else self.model_id


class Ranking(Board):
    """A board under a switch."""

    entries: Sequence[RankingEntry]


class _StandingsAnswer(View):
    standings: Standings


def read_standings(answer: dict[str, Any]) -> Standings:
    """Turn the API's standings into those of the rules, which the snapshot holds too."""
    measure = BoardMeasure[answer["measure"]]
    return _StandingsAnswer.model_validate({"standings": answer | {"measure": measure}}).standings


class Place(NamedTuple):
    """A model's row in some standings, which come without their rows."""

    standings: Standings
    entry: StandingsEntry
    ranked_count: int


def find_places(tables: Iterable[Standings]) -> defaultdict[str, list[Place]]:
    """Return each model's places in these standings."""
    places = defaultdict(list)
    for table in tables:
        ranked_count = sum(entry.rank is not None for entry in table.entries)
        about = replace(table, entries=())
        for entry in table.entries:
            places[entry.model_id].append(Place(about, entry, ranked_count))
    return places


class Reliability(View):
    """How many of a model's published runs ended in each state."""

    completed: int
    catastrophic: int
    timed_out: int
    harness_error: int
    hung: int
    limit_exceeded: int

    @property
    def run_count(self) -> int:
        return sum(vars(self).values())


class ModelCard(View):
    id: str
    name: str | None
    aliases: list[str]
    reliability: Reliability


class ModelResult(BoardEntry):
    ranked_count: int
    variant: VariantLink

    @property
    def board(self) -> tuple[str, str, str]:
        case = self.variant.case_version
        return case.slug, case.version, self.variant.slug


class ModelPage(ModelCard):
    results: list[ModelResult]

    def results_on(self, standings: Standings) -> list[tuple[StandingsBoard, ModelResult | None]]:
        """Return each board that the standings count, with this model's result there, if any."""
        own = {result.board: result for result in self.results}
        return [(b, own.get((b.slug, b.version, b.variant))) for b in standings.boards]

    def results_outside(self, places: Iterable[Place]) -> list[ModelResult]:
        """Return the results on boards that none of these standings count."""
        counted = {(b.slug, b.version, b.variant) for p in places for b in p.standings.boards}
        return [result for result in self.results if result.board not in counted]


class Reviewer(View):
    username: str


class DomainRating(View):
    domain: str
    rating: EnumName


class Verdict(View):
    id: str
    outcome: EnumName
    note: str | None


class Assessment(View):
    reviewed_at: str
    writeup: str
    ratings: list[DomainRating]
    verdicts: list[Verdict]


class Review(Assessment):
    reviewer: Reviewer
    rating: EnumName
    score: float | None


class Media(View):
    """A proof, a validator's output or a produced asset, as its `group` says."""

    group: str
    name: str
    kind: str
    label: str
    url: str
    index: int | None
    part: str | None


class Artifacts(View):
    media: list[Media]


class Metrics(View):
    run_time_seconds: float | None
    cost: float | None
    output_tokens: int | None


class RunRow(RunFields, View):
    """A run in a list. `variant` is None until its case is ingested."""

    id: str
    state: EnumName
    case_slug: str
    case_version: str
    variant_slug: str
    variant: VariantLink | None
    model_id: str
    harness: str
    score: float | None
    rating: EnumName | None
    correct: bool | None
    fuel: int | None
    metrics: Metrics


class RunWork(View):
    """What a run produced, without who produced it, which is all that a blind review shows."""

    id: str
    state: EnumName
    record: dict[str, Any]
    variant: RunVariant | None
    artifacts: Artifacts | None
    playable_build: str | None


class Amendment(View):
    amended_at: str
    reason: str


class RunPage(RunWork, RunRow):
    published_at: str | None
    source_repo: str | None
    commit_id: str | None
    build_digest: str | None
    reviews: list[Review]
    amendments: list[Amendment]


# The API's names for what these views, like the snapshot, call `id`.
_ID_FIELDS = {
    Domain: "domainId",
    Erratum: "erratumId",
    ChecklistItem: "itemId",
    Point: "verdictId",
    Verdict: "verdictId",
}
