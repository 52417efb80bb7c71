"""The `draw` and `draw-sheet` commands. They use argparse, which starts faster than Typer."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from app.drawing.canvas import CONFIG, OPERATIONS, DrawingError, Workspace, read_log, render

COMMANDS = ["init", "render", *(name.replace("_", "-") for name in OPERATIONS)]


def draw() -> int:
    return run("draw", sys.argv[1:])


def draw_sheet() -> int:
    return run("draw-sheet", sys.argv[1:])


def run(program: str, arguments: list[str]) -> int:
    """Carry out one call in the working directory, and return its exit status."""
    command, *options = arguments or ["--help"]
    usage = f"usage: {program} COMMAND [--help] [OPTIONS]\ncommands: {', '.join(COMMANDS)}"
    if command in ("-h", "--help"):
        print(usage)
        return 0
    if command not in COMMANDS:
        print(f"{program}: the operation {command} is not supported.\n{usage}", file=sys.stderr)
        return 2
    parser = ArgumentParser(f"{program} {command}", allow_abbrev=False)
    try:
        if command == "init":
            parser.parse_args(options)
            Workspace.open(Path()).clear()
        elif command == "render":
            _replay(parser, options)
        else:
            _append(parser, options, command.replace("-", "_"), sheet=program == "draw-sheet")
    except (DrawingError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0


def _append(parser: ArgumentParser, options: list[str], operation: str, *, sheet: bool) -> None:
    if sheet:
        parser.add_argument("--frame", type=int, required=True)
    for field in OPERATIONS[operation]:
        kind = str.lower if field == "color" else int
        parser.add_argument(f"--{field.replace('_', '-')}", type=kind, required=True)
    values = vars(parser.parse_args(options))
    workspace = Workspace.open(Path())
    if workspace.frames and not sheet:
        raise DrawingError("This workspace is a sheet: use draw-sheet with --frame.")
    frame = values.pop("frame", 0)
    workspace.append(frame, {"op": operation, **values})


def _replay(parser: ArgumentParser, options: list[str]) -> None:
    parser.add_argument("--actions", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--height", type=int, required=True)
    parser.add_argument("--background", help="default: the workspace's, else transparent")
    call = parser.parse_args(options)
    background = call.background or (
        Workspace.open(Path()).background if Path(CONFIG).exists() else "transparent"
    )
    render(read_log(call.actions), call.width, call.height, background).save(call.out, "PNG")
