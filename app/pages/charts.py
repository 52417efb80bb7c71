"""The geometry of the charts, in percent of their size, so that text keeps its size on a phone."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from app.pages.formatting import money, number, percent
from app.pages.views import Board, BoardEntry, Reliability

# In percent of the narrowest plot that shows names.
_CHARACTER_WIDTH, _LINE_HEIGHT = 0.9, 6
_NAME_CHARACTERS = 28
# In percent of a phone's plot. Any nearer, and one dot would cover the rank in another.
_DOT_WIDTH, _DOT_HEIGHT = 6, 6


class Arc(NamedTuple):
    state: str
    runs: int
    share: float | None
    start: float


class Tick(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    """A model on the plot, followed by any that would lie under it. `y` grows downwards."""

    entries: list[BoardEntry]
    x: float
    y: float

    def hides(self, x: float, y: float) -> bool:
        return abs(x - self.x) < _DOT_WIDTH and abs(y - self.y) < _DOT_HEIGHT


class Span(NamedTuple):
    """The interval of a model's score."""

    x: float
    top: float
    bottom: float


class DotLabel(NamedTuple):
    """A model's name, which runs from its dot at `x` to `end`, leftwards or rightwards."""

    text: str
    x: float
    end: float
    y: float

    def covers(self, x: float, end: float, y: float) -> bool:
        is_apart = max(x, end) <= min(self.x, self.end) or min(x, end) >= max(self.x, self.end)
        return not is_apart and abs(y - self.y) < _LINE_HEIGHT


class Plot(NamedTuple):
    dots: list[Dot]
    spans: list[Span]
    names: list[DotLabel]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    unpriced: list[str]


class _Axis(NamedTuple):
    low: float
    step: float
    steps: int

    def place(self, value: float) -> float:
        return round((value - self.low) / self.step / self.steps * 100, 2)

    def ticks(self, word: Callable[[float], str]) -> list[Tick]:
        values = (self.low + self.step * count for count in range(self.steps + 1))
        return [Tick(self.place(value), word(value)) for value in values]


def ring(reliability: Reliability) -> list[Arc]:
    """Return the arcs of a model's reliability ring, one for each way in which a run can end."""
    total = reliability.run_count
    arcs, before = [], 0
    for state, runs in reliability:
        arcs.append(
            Arc(state.upper(), runs, runs / total if total else None, before / (total or 1))
        )
        before += runs
    return arcs


def plot(board: Board) -> Plot:
    """Plot what the board ranks by against median cost. Models of unknown cost are listed apart."""
    measure = attrgetter(board.measure.lower())
    ranked = [entry for entry in board.entries if measure(entry) is not None]
    priced = [(entry, entry.median_cost) for entry in ranked if entry.median_cost is not None]
    across = _axis_up_to([cost for _, cost in priced], least=0.004)
    up, word = _measure_axis(board.measure.lower(), [measure(entry) for entry, _ in priced])
    dots: list[Dot] = []
    spans: list[Span] = []
    for entry, cost in priced:
        x, y = across.place(cost), 100 - up.place(measure(entry))
        if shared := next((dot for dot in dots if dot.hides(x, y)), None):
            shared.entries.append(entry)
        else:
            dots.append(Dot([entry], x, y))
        is_tier = board.measure == "TIER"
        low, high = (
            (entry.tier_low, entry.tier_high) if is_tier else (entry.score_low, entry.score_high)
        )
        if low is not None and high is not None:
            spans.append(Span(x, 100 - up.place(high), 100 - up.place(low)))
    y_ticks = [Tick(100 - tick.at, tick.text) for tick in up.ticks(word)]
    unpriced = [entry.label for entry in ranked if entry.median_cost is None]
    return Plot(dots, spans, _place_names(dots), across.ticks(money), y_ticks, unpriced)


def _place_names(dots: Sequence[Dot]) -> list[DotLabel]:
    """Put each name beside its dot, best rank first, and leave out those that have no room."""
    names: list[DotLabel] = []
    for dot in dots:
        text = _name(dot)
        width = (len(text) + 2) * _CHARACTER_WIDTH
        for end in (dot.x + width, dot.x - width):
            name = DotLabel(text, dot.x, end, dot.y)
            taken = [(other.x, other.end, other.y) for other in names]
            taken += [(other.x, other.x, other.y) for other in dots if other is not dot]
            if 0 <= end <= 100 and not any(name.covers(*box) for box in taken):
                names.append(name)
                break
    return names


def _name(dot: Dot) -> str:
    first, *others = (
        f"{name[: _NAME_CHARACTERS - 1]}…" if len(name) > _NAME_CHARACTERS else name
        for name in (entry.label for entry in dot.entries)
    )
    return f"{first} and {len(others)} others" if others[1:] else " and ".join([first, *others])


def _measure_axis(measure: str, values: Sequence[float]) -> tuple[_Axis, Callable[[float], str]]:
    if measure == "score":
        return _Axis(0, 0.25, 4), percent
    if measure == "tier":
        return _Axis(1, 1, 4), number
    return _axis_up_to(values, least=4), _abbreviated


def _axis_up_to(values: Sequence[float], *, least: float) -> _Axis:
    """Return an axis that starts at zero and covers the values in at most five round steps."""
    top = max([least, *values])
    unit = 10.0 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top / (unit * factor) <= 5)
    return _Axis(0, step, math.ceil(top / step))


def _abbreviated(value: float) -> str:
    for suffix, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= size:
            return number(value / size) + suffix
    return number(value)
