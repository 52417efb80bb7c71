"""Writes the sample runs of the voxel cases, with their glTF meshes and preview images."""

import json
import struct
from collections.abc import Iterator
from itertools import chain, product
from math import dist, pi
from pathlib import Path
from typing import Any

from PIL import Image, ImageColor, ImageDraw

from app.demo import flaws
from app.demo.roster import RunPlan

_WHITE, _RED, _SLATE, _STEEL = "#f4f1ea", "#e0453a", "#39404f", "#9aa5b5"
_ORANGE, _GLOW, _PANEL = "#f59e2e", "#ffe28a", "#2f5fc4"

Cell = tuple[int, int, int]
Voxels = dict[Cell, str]

# Each side's normal, and its corners counter-clockwise as seen from outside.
_SIDES: dict[Cell, tuple[Cell, ...]] = {
    (1, 0, 0): ((1, 0, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)),
    (-1, 0, 0): ((0, 0, 0), (0, 0, 1), (0, 1, 1), (0, 1, 0)),
    (0, 1, 0): ((0, 1, 0), (0, 1, 1), (1, 1, 1), (1, 1, 0)),
    (0, -1, 0): ((0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)),
    (0, 0, 1): ((0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)),
    (0, 0, -1): ((0, 0, 0), (0, 1, 0), (1, 1, 0), (1, 0, 0)),
}
_LIGHT = {(0, 1, 0): 1.0, (0, 0, 1): 0.82, (1, 0, 0): 0.64}
_FLOAT, _UINT32 = 5126, 5125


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


def make_lighthouse(tree: Path, plan: RunPlan) -> dict[str, Any]:
    band = _WHITE if flaws.NO_STRIPES in plan.flaws else _RED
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


def make_rover(tree: Path, plan: RunPlan) -> dict[str, Any]:
    wheels = [_wheels("front-wheels", 23), _wheels("rear-wheels", 7)]
    if flaws.LOOSE_WHEELS in plan.flaws:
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


def encode_glb(voxels: Voxels) -> bytes:
    """Return one primitive with positions, normals, colours and 32-bit indices."""
    faces = list(_exposed_faces(voxels))
    linear = {c: [(v / 255) ** 2.2 for v in ImageColor.getrgb(c)] for c in set(voxels.values())}
    positions = [corner for corners, _, _ in faces for corner in corners]
    attributes = (
        list(chain.from_iterable(positions)),
        [value for _, normal, _ in faces for value in normal * 4],
        [value for _, _, color in faces for value in linear[color] * 4],
    )
    indices = [4 * face + corner for face in range(len(faces)) for corner in (0, 1, 2, 0, 2, 3)]
    binary = b"".join(struct.pack(f"<{len(values)}f", *values) for values in attributes)
    binary += struct.pack(f"<{len(indices)}I", *indices)
    text = json.dumps(_describe(positions, len(indices))).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def draw_preview(voxels: Voxels) -> Image.Image:
    """Return an isometric view from above the front right corner."""
    faces = sorted(
        (face for face in _exposed_faces(voxels) if face[1] in _LIGHT),
        key=lambda face: sum(map(sum, face[0])),
    )
    outlines = [[(7 * (x - z), 4 * (x + z) - 8 * y) for x, y, z in face[0]] for face in faces]
    across, down = zip(*chain.from_iterable(outlines), strict=True)
    left, top = min(across) - 8, min(down) - 8
    image = Image.new("RGBA", (max(across) - left + 8, max(down) - top + 8))
    pen = ImageDraw.Draw(image)
    for outline, (_, normal, color) in zip(outlines, faces, strict=True):
        shaded = tuple(round(value * _LIGHT[normal]) for value in ImageColor.getrgb(color))
        pen.polygon([(x - left, y - top) for x, y in outline], shaded)
    return image


def _exposed_faces(voxels: Voxels) -> Iterator[tuple[list[Cell], Cell, str]]:
    for (x, y, z), color in voxels.items():
        for (nx, ny, nz), corners in _SIDES.items():
            if (x + nx, y + ny, z + nz) not in voxels:
                yield [(x + i, y + j, z + k) for i, j, k in corners], (nx, ny, nz), color


def _describe(positions: list[Cell], index_count: int) -> dict[str, object]:
    stride = 12 * len(positions)
    lengths = (stride, stride, stride, 4 * index_count)
    axes = list(zip(*positions, strict=True))
    vectors = {"componentType": _FLOAT, "type": "VEC3", "count": len(positions)}
    bounds = {"min": list(map(min, axes)), "max": list(map(max, axes))}
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 1, "COLOR_0": 2}, "indices": 3}
    return {
        "asset": {"version": "2.0", "generator": "tcab sample data"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "buffers": [{"byteLength": sum(lengths)}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": place * stride, "byteLength": length}
            for place, length in enumerate(lengths)
        ],
        "accessors": [
            {"bufferView": 0, **vectors, **bounds},
            {"bufferView": 1, **vectors},
            {"bufferView": 2, **vectors},
            {"bufferView": 3, "componentType": _UINT32, "type": "SCALAR", "count": index_count},
        ],
    }
