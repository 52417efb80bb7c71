"""The geometry of the charts, in percent of their size, so that text keeps its size on a phone."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from app.pages.wording import money, number, percent

_RING_PARTS = {
    "completed": "COMPLETED",
    "catastrophic": "CATASTROPHIC",
    "timedOut": "TIMED_OUT",
    "harnessError": "HARNESS_ERROR",
    "hung": "HUNG",
}
# In percent of the narrowest plot that shows names.
_CHARACTER_WIDTH, _LINE_HEIGHT = 0.9, 6
_NAME_CHARACTERS = 28


class Arc(NamedTuple):
    state: str
    runs: int
    share: float | None
    start: float


class Tick(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    """`y` grows downwards. `span` is the interval."""

    entry: Mapping[str, Any]
    x: float
    y: float
    span: tuple[float, float] | None


class Name(NamedTuple):
    """It reaches from its dot at `x` to `end`, on either side."""

    text: str
    x: float
    end: float
    y: float

    def covers(self, x: float, end: float, y: float) -> bool:
        is_apart = max(x, end) <= min(self.x, self.end) or min(x, end) >= max(self.x, self.end)
        return not is_apart and abs(y - self.y) < _LINE_HEIGHT


class Plot(NamedTuple):
    dots: list[Dot]
    names: list[Name]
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


def ring(reliability: Mapping[str, int]) -> list[Arc]:
    total = sum(reliability[part] for part in _RING_PARTS)
    arcs, before = [], 0
    for part, state in _RING_PARTS.items():
        runs = reliability[part]
        arcs.append(Arc(state, runs, runs / total if total else None, before / (total or 1)))
        before += runs
    return arcs


def plot(board: Mapping[str, Any]) -> Plot:
    """What the board ranks by against median cost. A model of unknown cost has no place on it."""
    measure = board["measure"].lower()
    ranked = [entry for entry in board["entries"] if entry[measure] is not None]
    priced = [entry for entry in ranked if entry["medianCost"] is not None]
    across = _axis_up_to([entry["medianCost"] for entry in priced], least=0.004)
    up, word = _measure_axis(measure, [entry[measure] for entry in priced])
    dots: list[Dot] = []
    for entry in priced:
        x, y = across.place(entry["medianCost"]), 100 - up.place(entry[measure])
        low, high = entry["scoreLow"], entry["scoreHigh"]
        span = None if low is None else (100 - up.place(high), 100 - up.place(low))
        dots.append(Dot(entry, x, y, span))
    y_ticks = [Tick(100 - tick.at, tick.text) for tick in up.ticks(word)]
    unpriced = [entry["modelId"] for entry in ranked if entry["medianCost"] is None]
    return Plot(dots, _place_names(dots), across.ticks(money), y_ticks, unpriced)


def _place_names(dots: Sequence[Dot]) -> list[Name]:
    """Better ranks choose a side first. A dot with no room on either keeps its rank alone."""
    names: list[Name] = []
    for dot in dots:
        model_id = dot.entry["modelId"]
        is_long = len(model_id) > _NAME_CHARACTERS
        text = f"{model_id[: _NAME_CHARACTERS - 1]}…" if is_long else model_id
        width = (len(text) + 2) * _CHARACTER_WIDTH
        for end in (dot.x + width, dot.x - width):
            name = Name(text, dot.x, end, dot.y)
            taken = [(other.x, other.end, other.y) for other in names]
            taken += [(other.x, other.x, other.y) for other in dots if other is not dot]
            if 0 <= end <= 100 and not any(name.covers(*box) for box in taken):
                names.append(name)
                break
    return names


def _measure_axis(measure: str, values: Sequence[float]) -> tuple[_Axis, Callable[[float], str]]:
    if measure == "score":
        return _Axis(0, 0.25, 4), percent
    if measure == "tier":
        return _Axis(1, 1, 4), number
    return _axis_up_to(values, least=4), _abbreviated


def _axis_up_to(values: Sequence[float], *, least: float) -> _Axis:
    """From zero, in at most five round steps."""
    top = max([least, *values])
    unit = 10.0 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top / (unit * factor) <= 5)
    return _Axis(0, step, math.ceil(top / step))


def _abbreviated(value: float) -> str:
    for suffix, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= size:
            return number(value / size) + suffix
    return number(value)
