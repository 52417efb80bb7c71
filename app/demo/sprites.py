"""Sample runs of the sprite and sprite-sheet cases, drawn one operation at a time."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from app.demo import flaws
from app.demo.roster import Entry
from jobs.drawing.actions import OPERATIONS, Action
from jobs.drawing.workspace import Workspace
from jobs.references.sheets import seed_workspace
from models.rules.cases import CaseSpec

_CLEAR = "#00000000"


def make_sprite(tree: Path, entry: Entry, case: CaseSpec) -> dict[str, Any]:
    workspace = seed_workspace(tree, case)
    logs = _slime(entry) if workspace.frames else [_potion(entry)]
    frames = [_record(workspace, index, log) for index, log in enumerate(logs)]
    sheet = {
        "frameWidth": workspace.width,
        "frameHeight": workspace.height,
        "frames": list(workspace.frames),
        "sequences": [asdict(sequence) for sequence in case.profile.sequences],
    }
    return {"asset": {"frames": frames, "sheet": sheet if workspace.frames else None}}


def _record(workspace: Workspace, index: int, log: list[Action]) -> dict[str, Any]:
    workspace.record(index, log)
    regenerated = f"regenerated-{index}.png"
    shutil.copyfile(workspace.image_path(index), workspace.root / regenerated)
    return {
        "index": index,
        "regeneratedImage": regenerated,
        "previewImage": workspace.image_path(index).relative_to(workspace.root).as_posix(),
        "actionsLog": workspace.log_path(index).relative_to(workspace.root).as_posix(),
        "operationCount": len(log),
        "cheatDivergence": 0.0,
    }


def _log(*calls: tuple[Any, ...]) -> list[Action]:
    return [{"op": op, **dict(zip(OPERATIONS[op], rest, strict=True))} for op, *rest in calls]


def _potion(entry: Entry) -> list[Action]:
    outline, glass = "#2b2140", "#cfe8f7"
    blue = flaws.BLUE_POTION in entry.flaws
    dark, liquid, light = (
        ("#1d4ed8", "#3b82f6", "#93c5fd") if blue else ("#a3123a", "#ef3e5b", "#ff9aa8")
    )
    flask = _log(
        ("fill_circle", 15, 20, 11, outline),
        ("fill_circle", 15, 20, 10, glass),
        ("fill_rect", 0, 31, 16, 1, _CLEAR),
        ("line", 11, 30, 15, 30, outline),
        ("set_pixel", 4, 20, _CLEAR),
        ("set_pixel", 5, 20, outline),
        ("line", 6, 17, 24, 17, light),
        ("flood_fill", 15, 22, dark),
        ("fill_circle", 15, 21, 7, liquid),
        ("fill_rect", 9, 13, 7, 4, glass),
        ("line", 6, 17, 15, 17, light),
        ("fill_rect", 12, 6, 4, 5, outline),
        ("fill_rect", 13, 6, 3, 6, glass),
        ("fill_rect", 12, 1, 4, 4, outline),
        ("fill_rect", 13, 2, 3, 3, "#c98a4b"),
        ("fill_rect", 11, 4, 5, 3, outline),
        ("line", 12, 5, 15, 5, "#8fbcd9"),
        ("mirror_horizontal", 16),
        ("stroke_circle", 19, 23, 1, light),
        ("set_pixel", 14, 25, light),
        ("set_pixel", 16, 20, light),
    )
    glint = _log(("line", 9, 15, 12, 12, "#ffffff"), ("line", 8, 20, 8, 23, "#ffffff"))
    return flask if flaws.NO_GLINT in entry.flaws else flask + glint


def _slime(entry: Entry) -> list[list[Action]]:
    rest, squash = (15, 23, 10, 3, 9), (15, 25, 11, 1, 10)
    rise, peak = (15, 17, 9, 3, 6), (15, 11, 9, 3, 3)
    airborne = [rest, rest] if flaws.NO_HOP in entry.flaws else [rise, peak]
    return [_slime_frame(entry, *pose) for pose in (rest, squash, *airborne)]


def _slime_frame(entry: Entry, x: int, y: int, r: int, eye: int, shadow: int) -> list[Action]:
    outline = "#365314"
    body = _log(
        ("fill_circle", x, y, r, outline),
        ("fill_circle", x, y, r - 1, "#84cc16"),
        ("fill_circle", x + 1, y - 1, r - 2, "#a3e635"),
        ("stroke_rect", x - r, y - r, 2 * r + 1, 2 * r + 1, _CLEAR),
        ("set_pixel", x - r + 1, y, outline),
        ("set_pixel", x, y - r + 1, outline),
        ("set_pixel", x, y + r - 1, outline),
        ("fill_rect", 0, 29, 16, 3, _CLEAR),
        ("fill_rect", 16 - shadow, 29, shadow, 1, outline),
        ("fill_rect", 12, y - eye, 2, eye, outline),
        ("fill_rect", 10, y + 1, 2, 1, "#fb7185"),
        ("line", 14, y + 1, 15, y + 2, outline),
        ("mirror_horizontal", 16),
    )
    glint = _log(("line", 12, y - r + 4, 14, y - r + 3, "#ffffff"))
    return body if flaws.NO_GLINT in entry.flaws else body + glint
