"""Voxels as a binary glTF mesh, and as a preview image."""

import json
import struct
from collections.abc import Iterator
from itertools import chain

from PIL import Image, ImageColor, ImageDraw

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
