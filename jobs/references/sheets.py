"""Script references: a `draw.sh` that draws the correct frames."""

from pathlib import Path

from jobs.drawing.workspace import Workspace
from models.refusals import InvalidInput
from models.rules.cases import CaseSpec


def seed_workspace(root: Path, case: CaseSpec) -> Workspace:
    canvas, tool = case.profile.canvas, case.tool
    if not (canvas and tool):
        raise InvalidInput(
            "A script reference needs [canvas], [tool] and [output] in its manifest."
        )
    workspace = Workspace(
        root,
        canvas.width,
        canvas.height,
        canvas.background,
        tool.actions,
        tool.preview,
        case.profile.frames if "{frame}" in tool.actions else (),
    )
    workspace.seed()
    return workspace
