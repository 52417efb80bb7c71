"""A folder that the tools draw in: `draw.config.json`, and a log and a preview for each frame."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from app.drawing.actions import Action, DrawingError, format_log, read_json, read_log
from app.drawing.painting import render

CONFIG = "draw.config.json"
LAYERS = "layers.json"


class Workspace(NamedTuple):
    """`actions` and `preview` lie under `root` and may hold `{frame}`. A sprite has no `frames`."""

    root: Path
    width: int
    height: int
    background: str
    actions: str
    preview: str
    frames: Sequence[int] = ()

    @classmethod
    def open(cls, root: Path) -> Self:
        config = read_json(root / CONFIG)
        try:
            return cls(
                root,
                int(config["width"]),
                int(config["height"]),
                str(config["background"]),
                str(config["actions"]),
                str(config["preview"]),
                [int(frame) for frame in config.get("frames") or ()],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise DrawingError(f"{CONFIG} has a missing or wrong value: {error}") from error

    @property
    def indices(self) -> Sequence[int]:
        return self.frames or (0,)

    def log_path(self, frame: int) -> Path:
        return self.root / self.actions.replace("{frame}", str(frame))

    def image_path(self, frame: int) -> Path:
        return self.root / self.preview.replace("{frame}", str(frame))

    def seed(self) -> None:
        """Write the configuration, with empty logs and blank previews."""
        config = self._asdict() | {"layers": LAYERS}
        del config["root"]
        if not self.frames:
            del config["frames"]
        self.clear()
        (self.root / CONFIG).write_text(json.dumps(config, indent=2) + "\n")

    def clear(self) -> None:
        for frame in self.indices:
            self.record(frame, [])

    def append(self, frame: int, action: Action) -> None:
        if frame not in self.indices:
            declared = ", ".join(map(str, self.indices))
            raise DrawingError(f"Frame {frame} is not declared. The frames are {declared}.")
        self.record(frame, [*read_log(self.log_path(frame)), action])

    def record(self, frame: int, log: list[Action]) -> None:
        """Store `log` and the image that it draws, or neither if it cannot be drawn."""
        image = render(log, self.width, self.height, self.background)
        log_path, image_path = self.log_path(frame), self.image_path(frame)
        for path in (log_path, image_path):
            path.parent.mkdir(parents=True, exist_ok=True)
        image.save(image_path)
        log_path.write_text(format_log(log))
