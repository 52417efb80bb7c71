"""The drawing operations, and the log that records them.

A script starts the tool hundreds of times, so this package imports nothing from `models`.
"""

import json
import re
from pathlib import Path
from typing import Any

Action = dict[str, Any]

OPERATIONS: dict[str, tuple[str, ...]] = {
    "fill_background": ("color",),
    "set_pixel": ("x", "y", "color"),
    "flood_fill": ("x", "y", "color"),
    "fill_rect": ("x", "y", "width", "height", "color"),
    "stroke_rect": ("x", "y", "width", "height", "color"),
    "line": ("x0", "y0", "x1", "y1", "color"),
    "fill_circle": ("cx", "cy", "r", "color"),
    "stroke_circle": ("cx", "cy", "r", "color"),
    "mirror_horizontal": ("axis_x",),
}
LENGTHS = ("width", "height", "r")


class DrawingError(Exception):
    """A call or a log that cannot be drawn. The workspace is as it was."""


def parse_color(text: object) -> tuple[int, ...]:
    """Return `#rrggbb` or `#rrggbbaa` as red, green, blue and alpha."""
    if not isinstance(text, str) or not re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", text):
        raise DrawingError(f"{text!r} is not a colour: write #rrggbb or #rrggbbaa.")
    return tuple(bytes.fromhex(text[1:].ljust(8, "f")))


def read_arguments(action: Action) -> list[Any]:
    """Return an action's checked arguments, in the order that OPERATIONS gives."""
    name = str(action.get("op"))
    if name not in OPERATIONS:
        raise DrawingError(f"The operation {name} is not supported.")
    if action.get("layer") is not None:
        raise DrawingError(f"{name}: drawing on a layer is not supported.")
    return [_read_argument(name, field, action.get(field)) for field in OPERATIONS[name]]


def _read_argument(name: str, field: str, value: object) -> object:
    if field == "color":
        return parse_color(value)
    if type(value) is not int:
        raise DrawingError(f"{name}: {field} must be a whole number, not {value!r}.")
    if field in LENGTHS and value < 0:
        raise DrawingError(f"{name}: {field} must not be negative.")
    return value


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DrawingError(f"Cannot read {path}: {error}") from error


def read_log(path: Path) -> list[Action]:
    log = read_json(path)
    if not isinstance(log, list) or not all(isinstance(action, dict) for action in log):
        raise DrawingError(f"{path} is not an action log: expected a JSON array of objects.")
    return log


def format_log(log: list[Action]) -> str:
    """Return the log as JSON with one action a line."""
    return json.dumps(log).replace("}, {", "},\n {") + "\n"
