"""Puts a comparison of two models into the words and links that `parts/comparison.html` shows.

Every value is text, so that the gallery's script has only to put it in its place.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

from app.pages.formatting import cases_by, counted, duration, money, number, percent
from app.pages.views import View, selection
from models.common.enums import BoardMeasure
from models.rules.statistics.agreement import ModelPassRate
from models.rules.statistics.model_comparison import (
    BoardName,
    CaseResult,
    ComparedCase,
    ComparedModel,
    ComparedPoint,
    Comparison,
)

QUERY = f"""query ($a: String!, $b: String!, $measure: BoardMeasure!, $zero: Boolean! = false) {{
  comparison(a: $a, b: $b, measure: $measure, failuresAsZero: $zero) {{
    {selection(Comparison)}
    bestRuns {{ slug version variant a {{ id playableBuild }} b {{ id playableBuild }} }}
  }}
}}"""


class _Answer(View):
    comparison: Comparison


def read_comparison(answer: dict[str, Any]) -> Comparison:
    """Turn the API's comparison into that of the rules."""
    measure = BoardMeasure[answer["measure"]]
    return _Answer.model_validate({"comparison": answer | {"measure": measure}}).comparison


def describe_gap(found: Comparison) -> str:
    """Say how far the higher score is above the lower. It reads the same from either side."""
    if found.difference is None or found.difference_low is None or found.difference_high is None:
        return ""
    upper, lower = found.a.model_id, found.b.model_id
    gap = [found.difference, found.difference_low, found.difference_high]
    if (found.difference, lower) < (0, upper):
        upper, lower, gap = lower, upper, [-gap[0], -gap[2], -gap[1]]
    is_score = found.measure is BoardMeasure.SCORE
    size, low, high = (f"{100 * each:+z.1f}" if is_score else f"{each:+z.2f}" for each in gap)
    unit = "percentage points" if is_score else "tiers"
    if not found.difference:
        return f"They scored the same. The gap's 95% interval is from {low} to {high} {unit}."
    return (
        f"{upper} scored {size[1:]} {unit} above {lower}, with a 95% interval from {low} to {high}."
    )


class Urls(Protocol):
    def case(self, slug: str, version: str, variant: str, tab: str | None = None) -> str: ...
    def board_runs(self, slug: str, version: str, variant: str, model_id: str) -> str: ...
    def model(self, model_id: str) -> str: ...
    def model_runs(self, model_id: str) -> str: ...


@dataclass(frozen=True)
class Link:
    text: str
    url: str
    note: str = ""


@dataclass(frozen=True)
class Figure:
    """What one model did on a case or a point, with links to the runs behind it.

    `about` is that case or point. It has the same `key` wherever it is compared.
    """

    key: str
    about: Link
    value: str
    runs: tuple[Link, ...]


class Cell(NamedTuple):
    figure: Figure
    mark: str = ""


class Row(NamedTuple):
    about: Link
    cells: tuple[Cell, Cell]


@dataclass(frozen=True)
class Total:
    model: Link
    score: str
    interval: str
    wins: str
    runs: Link
    failures: str
    cost: str
    time: str


class Table(NamedTuple):
    title: str
    subject: str
    models: list[Link]
    rows: list[Row]


class Section(NamedTuple):
    """The comparison over the cases of one measure."""

    title: str
    summary: str
    gap: str
    totals: tuple[Total, Total]
    tables: list[Table]


class Wording:
    """Words any number of comparisons, and each model's figure on a case or point only once."""

    def __init__(self, urls: Urls, case_names: Mapping[str, str]) -> None:
        self._urls, self._case_names = urls, case_names
        self._case_figure = cache(self._make_case_figure)
        self._point_figure = cache(self._make_point_figure)
        self._model_links = cache(lambda name: (urls.model(name), urls.model_runs(name)))

    def section(self, found: Comparison) -> Section:
        totals = self._total(found, found.a), self._total(found, found.b)
        models = [total.model for total in totals]
        cases = [self._case(found, case) for case in found.cases]
        points = [self._point(point) for point in found.points]
        tables = [
            Table("Case by case", "Case", models, cases),
            Table("The pass rates that differ most", "Checklist point", models, points),
        ]
        return Section(
            cases_by(found.measure),
            found.summary,
            describe_gap(found),
            totals,
            [table for table in tables if table.rows],
        )

    def board_name(self, slug: str, version: str, variant: str) -> str:
        return f"{self._case_names.get(slug, slug)} · {variant} · {version}"

    def _total(self, found: Comparison, model: ComparedModel) -> Total:
        page, runs = self._model_links(model.model_id)
        word = percent if found.measure is BoardMeasure.SCORE else number
        low, high = map(word, (model.score_low, model.score_high))
        return Total(
            model=Link(model.model_id, page),
            score=_score(found.measure, model.score),
            interval=f"{low} to {high}",
            wins=f"{model.wins} of {len(found.cases)}",
            runs=Link(number(model.run_count), runs),
            failures=number(model.failure_count),
            cost=money(model.cost),
            time=duration(model.run_time_seconds),
        )

    def _case(self, found: Comparison, case: ComparedCase) -> Row:
        a, b = self._case_figure(found.measure, case.a), self._case_figure(found.measure, case.b)
        marks = {None: ("Tie", "Tie"), found.a.model_id: ("Won", ""), found.b.model_id: ("", "Won")}
        mark_a, mark_b = marks[case.winner]
        return Row(a.about, (Cell(a, mark_a), Cell(b, mark_b)))

    def _point(self, point: ComparedPoint) -> Row:
        named = (point.slug, point.version, point.variant), point.verdict_id, point.title
        a, b = self._point_figure(*named, point.a), self._point_figure(*named, point.b)
        return Row(a.about, (Cell(a), Cell(b)))

    def _make_case_figure(self, measure: BoardMeasure, result: CaseResult) -> Figure:
        first, variants = result.boards[0], [board.variant for board in result.boards]
        runs = []
        for board in result.boards:
            text = counted(board.run_count, "run")
            text += f" and {counted(board.failure_count, 'failure')}" if board.failure_count else ""
            if variants[1:]:
                text = f"{board.variant}: {_score(measure, board.score)} in {text}"
            url = self._urls.board_runs(board.slug, board.version, board.variant, board.model_id)
            spent = ((money, board.median_cost), (duration, board.median_run_time_seconds))
            note = " · ".join(word(figure) for word, figure in spent if figure is not None)
            runs.append(Link(text, url, note))
        about = Link(
            self._case_names.get(first.slug, first.slug),
            self._urls.case(first.slug, first.version, first.variant),
            f"{', '.join(variants)} · {first.version}",
        )
        key = "/".join([first.slug, first.version, *variants])
        return Figure(key, about, _score(measure, result.score), tuple(runs))

    def _make_point_figure(
        self, board: BoardName, verdict_id: str, title: str, rate: ModelPassRate
    ) -> Figure:
        about = Link(title, self._urls.case(*board, "items"), self.board_name(*board))
        runs = Link(counted(rate.run_count, "run"), self._urls.board_runs(*board, rate.model_id))
        return Figure(f"{'/'.join(board)}#{verdict_id}", about, percent(rate.pass_rate), (runs,))


def _score(measure: BoardMeasure, value: float | None) -> str:
    return percent(value) if measure is BoardMeasure.SCORE else f"{number(value)} of 5"
