"""Sample runs of the voxel cases: a lighthouse, and a rigged rover."""

import json
from itertools import product
from math import dist, pi
from pathlib import Path
from typing import Any

from app.demo import flaws
from app.demo.meshes import Cell, Voxels, draw_preview, encode_glb
from app.demo.roster import Entry

_WHITE, _RED, _SLATE, _STEEL = "#f4f1ea", "#e0453a", "#39404f", "#9aa5b5"
_ORANGE, _GLOW, _PANEL = "#f59e2e", "#ffe28a", "#2f5fc4"


class Part:
    """Voxels, and the operations that placed them."""

    def __init__(self, name: str, parent: str | None = None, pivot: Cell = (0, 0, 0)) -> None:
        self.name, self.parent, self.pivot = name, parent, pivot
        self.voxels: Voxels = {}
        self.log: list[dict[str, object]] = []

    def box(self, corner: Cell, size: Cell, color: str) -> None:
        self.log.append({"op": "fill_box", "corner": corner, "size": size, "color": color})
        self.voxels |= dict.fromkeys(_cells(corner, size), color)

    def cylinder(self, corner: Cell, size: Cell, color: str, axis: int = 1) -> None:
        """Fill the cylinder that fits the box and runs along `axis`."""
        self.log.append(
            {"op": "fill_cylinder", "corner": corner, "size": size, "axis": axis, "color": color}
        )
        across = [other for other in range(3) if other != axis]
        middle = [corner[other] + (size[other] - 1) / 2 for other in across]
        for cell in _cells(corner, size):
            if dist([cell[other] for other in across], middle) <= size[across[0]] / 2:
                self.voxels[cell] = color


def make_lighthouse(tree: Path, entry: Entry) -> dict[str, Any]:
    band = _WHITE if flaws.NO_STRIPES in entry.flaws else _RED
    model = Part("model")
    model.cylinder((0, 0, 0), (28, 1, 28), "#3d9bd9")
    model.cylinder((2, 1, 2), (24, 1, 24), "#e6d3a0")
    model.cylinder((3, 2, 3), (21, 2, 21), "#7d8491")
    model.cylinder((4, 4, 4), (19, 1, 19), "#62b356")
    for storey, width in enumerate((10, 10, 8, 8, 8)):
        edge = 11 - width // 2
        model.cylinder((edge, 5 + 4 * storey, edge), (width, 4, width), (_WHITE, band)[storey % 2])
    model.box((10, 5, 15), (2, 3, 1), _SLATE)
    model.box((10, 14, 14), (2, 2, 1), _PANEL)
    model.box((14, 22, 10), (1, 2, 2), _PANEL)
    model.cylinder((6, 25, 6), (10, 1, 10), _SLATE)
    model.cylinder((8, 26, 8), (6, 5, 6), _GLOW)
    for step, width in enumerate((8, 6, 4, 2)):
        model.cylinder((7 + step, 31 + step, 7 + step), (width, 1, width), _RED)
    model.box((15, 4, 14), (6, 5, 6), _WHITE)
    model.box((17, 5, 19), (2, 3, 1), "#8a5a33")
    model.box((20, 6, 16), (1, 2, 2), _GLOW)
    for step in range(4):
        model.box((14 + step, 9 + step, 14), (8 - 2 * step, 1, 7), "#44618f")
    return {"voxel": {"parts": [_write_part(tree, model, "mesh.glb")]}}


def make_rover(tree: Path, entry: Entry) -> dict[str, Any]:
    wheels = [_wheels("front-wheels", 23), _wheels("rear-wheels", 7)]
    if flaws.LOOSE_WHEELS in entry.flaws:
        wheels[0].pivot = (12, 7, 23)
    parts = [_hull(), *wheels, *_camera(), _dish(), _scoop()]
    rig = _rig({part.name: part for part in parts})
    (tree / "rig.json").write_text(json.dumps(rig, indent=2))
    written = [_write_part(tree, part, f"meshes/{part.name}.glb") for part in parts]
    return {"voxel": {"parts": written, "rig": rig}}


def _cells(corner: Cell, size: Cell) -> list[Cell]:
    (x, y, z), (width, height, depth) = corner, size
    return list(product(range(x, x + width), range(y, y + height), range(z, z + depth)))


def _write_part(tree: Path, part: Part, mesh: str) -> dict[str, Any]:
    preview, log = f"{part.name}.png", f"{part.name}.actions.json"
    (tree / mesh).parent.mkdir(exist_ok=True)
    (tree / mesh).write_bytes(encode_glb(part.voxels))
    (tree / log).write_text(json.dumps(part.log))
    draw_preview(part.voxels).save(tree / preview)
    return {
        "name": part.name,
        "mesh": mesh,
        "previewImage": preview,
        "opsLog": log,
        "operationCount": len(part.log),
        "voxelCount": len(part.voxels),
    }


def _hull() -> Part:
    hull = Part("hull", pivot=(12, 6, 15))
    hull.box((5, 3, 4), (14, 3, 22), _SLATE)
    hull.box((4, 6, 3), (16, 5, 24), _WHITE)
    hull.box((4, 8, 3), (16, 1, 24), _ORANGE)
    hull.box((1, 11, 10), (22, 1, 9), _STEEL)
    for x, z in product(range(2, 22, 7), (11, 15)):
        hull.box((x, 11, z), (6, 1, 3), _PANEL)
    for x in (5, 17):
        hull.box((x, 9, 27), (2, 1, 1), _GLOW)
    return hull


def _wheels(name: str, z: int) -> Part:
    wheels = Part(name, "hull", (12, 4, z))
    for x in (1, 20):
        wheels.cylinder((x, 0, z - 4), (3, 8, 8), _SLATE, axis=0)
        wheels.cylinder((x, 2, z - 2), (3, 4, 4), _STEEL, axis=0)
        wheels.box((x, 3, z - 3), (3, 2, 6), _ORANGE)
    return wheels


def _camera() -> list[Part]:
    mast, head = Part("mast", "hull", (12, 11, 23)), Part("head", "mast", (12, 20, 23))
    mast.cylinder((10, 11, 21), (4, 1, 4), _SLATE)
    mast.box((11, 12, 22), (2, 8, 2), _STEEL)
    head.box((7, 20, 21), (10, 4, 5), _WHITE)
    head.box((7, 24, 21), (10, 1, 7), _ORANGE)
    head.box((8, 20, 25), (8, 4, 1), _SLATE)
    for x in (9, 13):
        head.box((x, 21, 26), (2, 2, 1), "#5ee0ff")
    return [mast, head]


def _dish() -> Part:
    dish = Part("dish", "hull", (9, 11, 6))
    dish.box((8, 11, 5), (2, 6, 2), _STEEL)
    dish.cylinder((5, 13, 7), (8, 8, 1), _WHITE, axis=2)
    dish.cylinder((7, 15, 7), (4, 4, 1), _STEEL, axis=2)
    dish.box((8, 16, 8), (2, 2, 2), _RED)
    return dish


def _scoop() -> Part:
    scoop = Part("scoop", "hull", (12, 7, 27))
    scoop.box((11, 6, 27), (2, 2, 4), _STEEL)
    scoop.box((8, 4, 31), (8, 4, 1), _ORANGE)
    scoop.box((8, 4, 32), (8, 1, 3), _ORANGE)
    for x in (8, 15):
        scoop.box((x, 5, 32), (1, 2, 2), _ORANGE)
    return scoop


def _rig(parts: dict[str, Part]) -> dict[str, Any]:
    def joint(name: str, part: str, axis: str, low: float, high: float) -> dict[str, Any]:
        return {
            "name": name,
            "part": part,
            "kind": "translation" if name == "bounce" else "rotation",
            "axis": axis,
            "pivot": parts[part].pivot,
            "min": low,
            "max": high,
            "rest": 0.0,
            "drive": "caller" if name.startswith("camera") else "auto",
        }

    return {
        "parts": [{"name": p.name, "parent": p.parent, "pivot": p.pivot} for p in parts.values()],
        "joints": [
            joint("camera-yaw", "mast", "y", -pi, pi),
            joint("camera-pitch", "head", "x", -0.6, 0.9),
            joint("dish-turn", "dish", "y", 0, 2 * pi),
            joint("bounce", "hull", "y", 0, 1),
            joint("front-roll", "front-wheels", "x", -2 * pi, 0),
            joint("rear-roll", "rear-wheels", "x", -2 * pi, 0),
            joint("scoop-lift", "scoop", "x", -0.5, 0.9),
        ],
        "animations": _animations(),
    }


def _animations() -> list[dict[str, Any]]:
    # A positive turn about X lifts the nose, so rolling forward is negative.
    roll = ("linear", [0, -2 * pi])
    bounce = ("ease-in-out", [0, 0.5, 0, 0.3, 0])
    return [
        _animation("scan", 4000, {"dish-turn": ("linear", [0, 2 * pi])}),
        _animation("drive", 1400, {"front-roll": roll, "rear-roll": roll, "bounce": bounce}),
        _animation("dig", 2400, {"scoop-lift": ("bezier", [0, -0.45, -0.4, 0.8, 0])}),
    ]


def _animation(
    name: str, period_ms: int, tracks: dict[str, tuple[str, list[float]]]
) -> dict[str, Any]:
    """Each track's values are spread evenly over the period."""
    return {
        "name": name,
        "periodMs": period_ms,
        "looping": name != "dig",
        "autoPlay": name == "scan",
        "joints": list(tracks),
        "tracks": [
            {
                "joint": joint,
                "keyframes": [
                    {"tMs": period_ms * key // (len(values) - 1), "value": value, "interp": interp}
                    for key, value in enumerate(values)
                ],
            }
            for joint, (interp, values) in tracks.items()
        ],
    }
