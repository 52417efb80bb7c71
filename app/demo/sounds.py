"""Sample runs of the audio case."""

import struct
import wave
from math import exp, sin, tau
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from app.demo import flaws
from app.demo.roster import Entry

_RATE = 16_000
_NOTES_HZ = (523.25, 659.25, 783.99, 1046.5)
_GAP_SECONDS = 0.14


def make_chime(tree: Path, entry: Entry) -> dict[str, Any]:
    notes = _NOTES_HZ[::-1] if flaws.FALLING_NOTES in entry.flaws else _NOTES_HZ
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
