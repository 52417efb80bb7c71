"""Writes the sample runs of the sprite, sprite-sheet and audio cases."""

import shutil
import struct
import wave
from dataclasses import asdict
from math import exp, sin, tau
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from app.demo import flaws
from app.demo.roster import RunPlan
from app.drawing.canvas import OPERATIONS, Action, Workspace
from app.references.building import seed_workspace
from models.rules.cases import CaseSpec

_CLEAR = "#00000000"

_RATE = 16_000
_NOTES_HZ = (523.25, 659.25, 783.99, 1046.5)
_GAP_SECONDS = 0.14


def make_sprite(tree: Path, plan: RunPlan, case: CaseSpec) -> dict[str, Any]:
    workspace = seed_workspace(tree, case)
    logs = _slime(plan) if workspace.frames else [_potion(plan)]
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


def _potion(plan: RunPlan) -> list[Action]:
    outline, glass = "#2b2140", "#cfe8f7"
    blue = flaws.BLUE_POTION in plan.flaws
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
    return flask if flaws.NO_GLINT in plan.flaws else flask + glint


def _slime(plan: RunPlan) -> list[list[Action]]:
    rest, squash = (15, 23, 10, 3, 9), (15, 25, 11, 1, 10)
    rise, peak = (15, 17, 9, 3, 6), (15, 11, 9, 3, 3)
    airborne = [rest, rest] if flaws.NO_HOP in plan.flaws else [rise, peak]
    return [_slime_frame(plan, *pose) for pose in (rest, squash, *airborne)]


def _slime_frame(plan: RunPlan, x: int, y: int, r: int, eye: int, shadow: int) -> list[Action]:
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
    return body if flaws.NO_GLINT in plan.flaws else body + glint


def make_chime(tree: Path, plan: RunPlan) -> dict[str, Any]:
    notes = _NOTES_HZ[::-1] if flaws.FALLING_NOTES in plan.flaws else _NOTES_HZ
    levels = [_level(notes, tick / _RATE) for tick in range(int(1.4 * _RATE))]
    with wave.open(str(tree / "clip.wav"), "wb") as clip:
        clip.setparams((1, 2, _RATE, len(levels), "NONE", ""))
        clip.writeframes(struct.pack(f"<{len(levels)}h", *(int(32767 * v) for v in levels)))
    _draw_waveform(levels).save(tree / "waveform.png")
    return {"audio": {"clip": "clip.wav", "preview": "waveform.png"}}


def _level(notes: tuple[float, ...], seconds: float) -> float:
    level = 0.0
    for place, pitch in enumerate(notes):
        if (age := seconds - place * _GAP_SECONDS) > 0:
            level += 0.35 * min(age * 200, 1) * exp(-5 * age) * sin(tau * pitch * age)
    return level


def _draw_waveform(levels: list[float]) -> Image.Image:
    image = Image.new("RGB", (640, 200), "#12172e")
    pen = ImageDraw.Draw(image)
    step = len(levels) // 100
    for bar in range(100):
        reach = 1 + 130 * max(levels[bar * step : (bar + 1) * step])
        pen.rectangle((20 + 6 * bar, 100 - reach, 23 + 6 * bar, 100 + reach), "#7de3ff")
    return image
