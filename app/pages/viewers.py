"""Decides what the viewers show of an asset. Their markup is templates/viewers/viewers.html."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from app.pages.views import Case, Media, ReferenceSheet
from app.vendor import CDN_ORIGIN, three_import_map
from models.formats.validation import Json, entries, find_word, section

_STAGE_PIXELS = 256
_MOST_SEQUENCES = 200
_FRAME_NAME = re.compile(r"(regenerated|preview)(-\d+)?\.\w+")
_NO_BROWSER_SHOWS = (".mid", ".midi", ".ktx2", ".tif", ".tiff")


@dataclass(frozen=True)
class SpriteSheet:
    """Frame URLs by index. A sprite has one. `size` is a whole multiple of the canvas, if known."""

    frames: dict[int, str]
    sequences: list[Json]
    size: tuple[int, int] | None


@dataclass(frozen=True)
class VoxelModel:
    """A 3D model. `source` is the JSON that static/viewers/voxel.js starts from."""

    source: str
    is_rigged: bool


@dataclass(frozen=True)
class AssetPlan:
    """With `is_pixel_art`, the previews are enlarged without smoothing."""

    sheet: SpriteSheet | None
    model: VoxelModel | None
    previews: list[Media]
    is_pixel_art: bool
    files: list[Media]


def plan_asset(media: Sequence[Media], record: Json, case: Case | None) -> AssetPlan:
    """Choose the viewers for a run's asset. No record makes it fail, whatever it holds."""
    files = [file for file in media if file.group == "asset"]
    validation = section(record, "validation")
    drawn = section(validation, "asset")
    frames = [file for file in files if drawn and _is_frame(file)]
    # "preview" sorts first, so it stands in only where no image was regenerated.
    urls = {file.index or 0: file.url for file in sorted(frames, key=lambda file: file.name)}
    framed = {file.name for file in frames}
    return AssetPlan(
        sheet=_sheet(urls, case, section(drawn, "sheet")),
        model=_model(files, section(validation, "voxel")),
        previews=[f for f in files if is_playable(f.kind, f.name) and f.name not in framed],
        is_pixel_art=bool(case and case.canvas),
        files=files,
    )


def plan_reference(sheet: ReferenceSheet, case: Case | None) -> SpriteSheet | None:
    return _sheet({file.index: file.image_url for file in sheet.files}, case, {})


def is_playable(kind: str, name: str) -> bool:
    """Return whether a browser can show or play the file without a viewer."""
    return kind in ("image", "video", "audio") and not name.endswith(_NO_BROWSER_SHOWS)


def import_map(static_url: str) -> Markup:
    """Return the import map for three.js. A bare path is not allowed, so it gets `./`."""
    is_bare = not static_url.startswith(("/", "."))
    return htmlsafe_json_dumps(three_import_map(f"./{static_url}" if is_bare else static_url))


def script_sources(static_url: str) -> str:
    """Return what the viewers need in a policy's `script-src`, besides `'self'`."""
    text = import_map(static_url)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return f"'sha256-{digest}' {CDN_ORIGIN}" if CDN_ORIGIN in text else f"'sha256-{digest}'"


def _is_frame(file: Media) -> bool:
    is_image = file.kind == "image" and file.index is not None
    return is_image and bool(_FRAME_NAME.fullmatch(file.name))


def _sheet(urls: dict[int, str], case: Case | None, recorded: Json) -> SpriteSheet | None:
    if not urls:
        return None
    of_case = [vars(each) for each in case.sequences] if case else []
    declared = of_case or entries(recorded, "sequences")
    size = None
    if case and (canvas := case.canvas):
        scale = max(1, _STAGE_PIXELS // max(1, canvas.width, canvas.height))
        size = (canvas.width * scale, canvas.height * scale)
    return SpriteSheet(
        dict(sorted(urls.items())), list(_sequences(declared[:_MOST_SEQUENCES])), size
    )


def _sequences(declared: Sequence[Json]) -> Iterator[Json]:
    for sequence in declared:
        frames, fps = sequence.get("frames"), sequence.get("fps")
        is_listed = (
            isinstance(frames, list | tuple) and frames and all(type(n) is int for n in frames)
        )
        if is_listed and isinstance(fps, int | float) and 0 < fps <= 1000:
            name = find_word(sequence, "name") or find_word(sequence, "slug") or "Sequence"
            yield {"name": name, "frames": frames, "fps": fps}


def _model(files: list[Media], voxel: Json) -> VoxelModel | None:
    meshes = [file for file in files if file.name.endswith(".glb")]
    rig_url = next((file.url for file in files if file.name == "rig.json"), None)
    rig = None if rig_url else voxel.get("rig")
    is_rigged = bool(rig_url or rig)
    # Only a voxel run's parts are known to share one space.
    if not meshes or not (voxel or is_rigged or len(meshes) == 1):
        return None
    parts = [
        {"part": file.part or PurePosixPath(file.label).stem, "url": file.url} for file in meshes
    ]
    return VoxelModel(json.dumps({"meshes": parts, "rigUrl": rig_url, "rig": rig}), is_rigged)


GLOBALS: dict[str, Any] = {
    each.__name__: each for each in (plan_asset, plan_reference, is_playable, import_map)
}
