"""Replays an action log. Pixels are overwritten, never blended.

Every shape is clipped before it is walked, so the work depends on the canvas and never on how
large a coordinate is.
"""

from collections.abc import Iterable
from math import isqrt

from PIL import Image

from app.drawing.actions import Action, DrawingError, parse_color, read_arguments

Color = tuple[int, ...]
LARGEST_SIDE = 4096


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
    """One method for each of `actions.OPERATIONS`."""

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
