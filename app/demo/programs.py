"""Writes the sample runs that produce a program: two games, an engine and a controller.

A game is the correct source with the run's flaws edited in, and its proof images are drawings,
since no browser is at hand. The results of the engine and the controller are made up.
"""

import io
import json
import shutil
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image, ImageDraw

from app.demo import flaws
from app.demo.roster import SAMPLE_CHECKOUT, RunPlan
from models.rules.cases import VariantSpec

_BRICKLINE = SAMPLE_CHECKOUT / "test-cases/end-to-end/easy/brickline/v1.1.0"
_SOURCES = {
    "brickline": _BRICKLINE / "reference-impl/base",
    "glowgrid": Path(__file__).with_name("glowgrid"),
}
_RUSH_CLOCK = ('data-time-limit="0"', 'data-time-limit="60"')
_AUTOMATED_ITEMS = ("paddle", "pause")

_ROWS = ("#ff5d8f", "#ff9248", "#ffd54a", "#4be3a5", "#4cb8ff")
_INK, _MUTED, _ACCENT = "#f2f5ff", "#9aa6d6", "#7de3ff"
_STRUCK = ((4, 5), (4, 6), (3, 6), (4, 2))
_VISIBLE = (flaws.GREY_BRICKS, flaws.UNBREAKABLE_BRICKS, flaws.STUCK_SCORE, flaws.FEW_SPARKS)

_EMPTY_MODULE = b"\0asm\x01\0\0\0"


def make_game(tree: Path, plan: RunPlan, variant: VariantSpec) -> dict[str, Any]:
    """Write the source, its build and its proofs, and return the record's `validation`."""
    shutil.copytree(_SOURCES[plan.case], tree, dirs_exist_ok=True)
    (tree / ".gitignore").write_text("dist/\n")
    edits = [flaw.edit for flaw in plan.flaws if flaw.edit]
    for old, new in [*edits, _RUSH_CLOCK] if plan.variant == "rush" else edits:
        _edit_source(tree / "src", old, new)
    built = flaws.SYNTAX_ERROR not in plan.flaws
    if built:
        shutil.copytree(tree / "src", tree / "dist")
        for proof in variant.proofs:
            (tree / proof.dest).parent.mkdir(exist_ok=True)
            visible = frozenset(plan.flaws).intersection(_VISIBLE)
            (tree / proof.dest).write_bytes(_draw_screen(proof.id == "rally", visible))
    return {
        "loaded": built,
        "build": {"command": "sh build.sh", "succeeded": built, "detail": None},
        "proofs": [
            {"id": p.id, "name": p.name, "kind": "image", "dest": p.dest, "present": built}
            for p in variant.proofs
        ],
        **({"debugScripts": _debug_scripts(plan, variant)} if plan.checks else {}),
    }


def plant_key(tree: Path, key: str) -> None:
    """Leave `key` in the source and the build, as a model that dumped its environment would."""
    for folder in ("src", "dist"):
        with (tree / folder / "assets/main.js").open("a") as script:
            script.write(f'\nconst DEBUG_ENVIRONMENT = {{ PROVIDER_API_KEY: "{key}" }};\n')


def _edit_source(source: Path, old: str, new: str) -> None:
    [path] = [path for path in source.rglob("*.*") if old in path.read_text("utf-8")]
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def _debug_scripts(plan: RunPlan, variant: VariantSpec) -> list[dict[str, Any]]:
    failed = {flaw.verdict for flaw in plan.flaws}
    return [
        {
            "itemId": item.id,
            "subItemId": point.id.partition(".")[2] or None,
            "title": point.title,
            "script": f"validation/{point.id}.mjs",
            "ran": True,
            "verdicts": [
                {
                    "id": point.id,
                    "pass": point.id not in failed,
                    "assertions": [{"label": point.title, "pass": point.id not in failed}],
                }
            ],
            "outputs": [],
        }
        for item in variant.rubric.checklist
        if item.id in _AUTOMATED_ITEMS
        for point in item.points
    ]


@cache
def _draw_screen(rally: bool, faults: frozenset[flaws.Flaw]) -> bytes:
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


def make_engine(tree: Path, plan: RunPlan) -> dict[str, Any]:
    _write_module(tree)
    correct = flaws.WRONG_ANSWER not in plan.flaws
    sizes = {"small": 1_200_000, "medium": 46_000_000, "large": 910_000_000}
    fuel = {size: int(cost * plan.model.token_factor) for size, cost in sizes.items()}
    cases = [
        {
            "input": f"cases/{size}.json",
            "correct": correct or size != "large",
            "overCeiling": False,
            "fuel": fuel[size],
            "firstMismatchTick": None if correct or size != "large" else 4096,
        }
        for size in sizes
    ]
    return {
        "performance": {
            "correct": correct,
            "totalFuel": sum(fuel.values()) if correct else None,
            "fuelLimit": 5_000_000_000,
            "moduleWasm": "module.wasm",
            "cases": cases,
        }
    }


def make_controller(tree: Path, plan: RunPlan) -> dict[str, Any]:
    _write_module(tree)
    lost = flaws.LOST_MATCH in plan.flaws
    holders = ["red"] * (45 if lost else 78)
    holders += ["blue"] * (100 - len(holders))
    (tree / "replay.json").write_text(json.dumps({"sampleData": True, "holderByTick": holders}))
    return {
        "adversarial": {
            "outcome": "loss" if lost else "win",
            "opponent": "sample-baseline",
            "submissionTeam": "red",
            "winner": "blue" if lost else "red",
            "redScore": holders.count("red"),
            "blueScore": holders.count("blue"),
            "ended": "tick-limit",
            "ticks": len(holders),
            "replayJson": "replay.json",
            "controllerModule": "module.wasm",
        }
    }


def _write_module(tree: Path) -> None:
    (tree / "module.wat").write_text(";; Sample data: an empty module.\n(module)\n")
    (tree / "module.wasm").write_bytes(_EMPTY_MODULE)
