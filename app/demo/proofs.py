"""Proof images for the sample game: drawings of its screen, since no browser is at hand."""

import io
from functools import cache
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw

from app.demo import flaws

_ROWS = ("#ff5d8f", "#ff9248", "#ffd54a", "#4be3a5", "#4cb8ff")
_INK, _MUTED, _ACCENT = "#f2f5ff", "#9aa6d6", "#7de3ff"
_STRUCK = ((4, 5), (4, 6), (3, 6), (4, 2))
_VISIBLE = (flaws.GREY_BRICKS, flaws.UNBREAKABLE_BRICKS, flaws.STUCK_SCORE, flaws.FEW_SPARKS)


def draw_proof(path: Path, proof: str, faults: tuple[flaws.Flaw, ...]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(_screen(proof == "rally", frozenset(faults).intersection(_VISIBLE)))


@cache
def _screen(rally: bool, faults: frozenset[flaws.Flaw]) -> bytes:
    image = Image.new("RGB", (800, 500), "#181440")
    pen = ImageDraw.Draw(image)
    colors = ("#8b93ad",) * 5 if flaws.GREY_BRICKS in faults else _ROWS
    gone = _STRUCK if rally and flaws.UNBREAKABLE_BRICKS not in faults else ()
    for row, color in enumerate(colors):
        for column in range(10):
            if (row, column) not in gone:
                x, y = 53 + column * 70, 92 + row * 24
                pen.rounded_rectangle((x, y, x + 63, y + 17), 4, color)
    _draw_status(pen, 50 if rally and flaws.STUCK_SCORE not in faults else 0, colors[0])
    pen.rounded_rectangle((344, 458, 456, 470), 6, _ACCENT)
    if rally:
        _draw_rally(pen, 2 if flaws.FEW_SPARKS in faults else 18, colors[3])
    else:
        pen.circle((400, 450), 7, _INK)
        pen.text((400, 318), "BRICKLINE", _INK, anchor="ms", font_size=54, stroke_width=1)
        pen.text((400, 356), "Space to launch", _MUTED, anchor="ms", font_size=16)
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()


def _draw_status(pen: ImageDraw.ImageDraw, score: int, life_color: str) -> None:
    pen.rectangle((0, 0, 800, 51), "#080b1d")
    for place, (label, value) in enumerate([("SCORE", score), ("BEST", score), ("LEVEL", 1)]):
        pen.text((53 + place * 110, 9), label, _MUTED, font_size=10)
        pen.text((53 + place * 110, 22), str(value), _INK, font_size=19)
    for life in range(3):
        pen.circle((697 + life * 22, 27), 6, life_color)
    pen.text((788, 490), "SAMPLE DATA", _MUTED, anchor="rs", font_size=11)


def _draw_rally(pen: ImageDraw.ImageDraw, sparks: int, color: str) -> None:
    chance = Random(0)
    for _ in range(sparks):
        pen.circle((chance.gauss(505, 28), chance.gauss(200, 18)), 2, color)
    for step in range(1, 8):
        pen.circle((506 + step * 3, 226 + step * 7), step * 0.8, "#34507f")
    pen.circle((530, 282), 7, _INK)
