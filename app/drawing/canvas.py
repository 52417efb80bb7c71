"""The drawing operations, the log that records them, and the folder that holds logs and images.

Pixels are overwritten, never blended. Every shape is clipped first, so the work never depends on
how large a coordinate is. A script starts the tool hundreds of times, so `models` is not imported.
"""

import json
import re
from collections.abc import Iterable, Sequence
from math import isqrt
from pathlib import Path
from typing import Any, NamedTuple, Self

from PIL import Image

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


Color = tuple[int, ...]
LARGEST_SIDE = 4096


CONFIG = "draw.config.json"
LAYERS = "layers.json"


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


def render(log: Iterable[Action], width: int, height: int, background: str) -> Image.Image:
    """Return the RGBA image that `log` draws on a fresh canvas."""
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
        raise DrawingError(f"A canvas has 1 to {LARGEST_SIDE} pixels a side, not {width}x{height}.")
    blank = (0, 0, 0, 0) if background == "transparent" else parse_color(background)
    painter = Painter(Image.new("RGBA", (width, height), blank))
    for action in log:
        arguments = read_arguments(action)
        getattr(painter, action["op"])(*arguments)
    return painter.image


class Painter:
    """Draws on an image, with one method for each of `OPERATIONS`."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.width, self.height = image.size

    def fill_background(self, color: Color) -> None:
        self.fill_rect(0, 0, self.width, self.height, color)

    def set_pixel(self, x: int, y: int, color: Color) -> None:
        self.fill_rect(x, y, 1, 1, color)

    def flood_fill(self, x: int, y: int, color: Color) -> None:
        from PIL.ImageDraw import floodfill  # Slow to import, and few logs need it.

        if 0 <= x < self.width and 0 <= y < self.height:
            floodfill(self.image, (x, y), color)

    def fill_rect(self, x: int, y: int, width: int, height: int, color: Color) -> None:
        left, right = max(x, 0), min(x + width, self.width)
        top, bottom = max(y, 0), min(y + height, self.height)
        if left < right and top < bottom:
            self.image.paste(color, (left, top, right, bottom))

    def stroke_rect(self, x: int, y: int, width: int, height: int, color: Color) -> None:
        if width and height:
            self.fill_rect(x, y, width, 1, color)
            self.fill_rect(x, y + height - 1, width, 1, color)
            self.fill_rect(x, y, 1, height, color)
            self.fill_rect(x + width - 1, y, 1, height, color)

    def line(self, x0: int, y0: int, x1: int, y1: int, color: Color) -> None:
        if abs(x1 - x0) >= abs(y1 - y0):
            for x, y in _walk_line(x0, y0, x1, y1, self.width):
                self.set_pixel(x, y, color)
        else:
            for y, x in _walk_line(y0, x0, y1, x1, self.height):
                self.set_pixel(x, y, color)

    def fill_circle(self, cx: int, cy: int, r: int, color: Color) -> None:
        self._fill_ring(cx, cy, r, -1, color)

    def stroke_circle(self, cx: int, cy: int, r: int, color: Color) -> None:
        self._fill_ring(cx, cy, r, r - 1, color)

    def mirror_horizontal(self, axis_x: int) -> None:
        columns = min(axis_x, self.width - axis_x)
        if columns > 0:
            source = self.image.crop((axis_x - columns, 0, axis_x, self.height))
            self.image.paste(source.transpose(Image.Transpose.FLIP_LEFT_RIGHT), (axis_x, 0))

    def _fill_ring(self, cx: int, cy: int, outer: int, inner: int, color: Color) -> None:
        """Paint what lies within `outer` of the centre but not within `inner`."""
        for y in range(max(cy - outer, 0), min(cy + outer + 1, self.height)):
            rise = abs(y - cy)
            far = isqrt(outer**2 - rise**2)
            near = isqrt(inner**2 - rise**2) + 1 if rise <= inner else 0
            self.fill_rect(cx - far, y, far - near + 1, 1, color)
            self.fill_rect(cx + near, y, far - near + 1, 1, color)


def _walk_line(u0: int, v0: int, u1: int, v1: int, size: int) -> Iterable[tuple[int, int]]:
    """Yield Bresenham's points whose `u`, the longer axis, lies in `range(size)`.

    The error term has a closed form, which lets the walk start at the canvas's edge.
    """
    run, rise = abs(u1 - u0) or 1, abs(v1 - v0)
    for u in range(max(min(u0, u1), 0), min(max(u0, u1) + 1, size)):
        climbed = (2 * abs(u - u0) * rise + run) // (2 * run)
        yield u, v0 + climbed if v1 > v0 else v0 - climbed


class Workspace(NamedTuple):
    """The folder in which `draw` keeps an action log and a preview image for each frame.

    `actions` and `preview` are their paths under `root`, in which `{frame}` stands for the frame's
    number. `frames` is empty for a single sprite, which is drawn as frame 0.
    """

    root: Path
    width: int
    height: int
    background: str
    actions: str
    preview: str
    frames: Sequence[int] = ()

    @classmethod
    def open(cls, root: Path) -> Self:
        config = read_json(root / CONFIG)
        try:
            return cls(
                root,
                int(config["width"]),
                int(config["height"]),
                str(config["background"]),
                str(config["actions"]),
                str(config["preview"]),
                [int(frame) for frame in config.get("frames") or ()],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise DrawingError(f"{CONFIG} has a missing or wrong value: {error}") from error

    @property
    def indices(self) -> Sequence[int]:
        return self.frames or (0,)

    def log_path(self, frame: int) -> Path:
        return self.root / self.actions.replace("{frame}", str(frame))

    def image_path(self, frame: int) -> Path:
        return self.root / self.preview.replace("{frame}", str(frame))

    def seed(self) -> None:
        """Write the configuration, with empty logs and blank previews."""
        config = self._asdict() | {"layers": LAYERS}
        del config["root"]
        if not self.frames:
            del config["frames"]
        self.clear()
        (self.root / CONFIG).write_text(json.dumps(config, indent=2) + "\n")

    def clear(self) -> None:
        for frame in self.indices:
            self.record(frame, [])

    def append(self, frame: int, action: Action) -> None:
        if frame not in self.indices:
            declared = ", ".join(map(str, self.indices))
            raise DrawingError(f"Frame {frame} is not declared. The frames are {declared}.")
        self.record(frame, [*read_log(self.log_path(frame)), action])

    def record(self, frame: int, log: list[Action]) -> None:
        """Store `log` and the image that it draws, or neither if it cannot be drawn."""
        image = render(log, self.width, self.height, self.background)
        log_path, image_path = self.log_path(frame), self.image_path(frame)
        for path in (log_path, image_path):
            path.parent.mkdir(parents=True, exist_ok=True)
        image.save(image_path)
        log_path.write_text(format_log(log))
