"""The installed `draw` and `draw-sheet`, called as a script calls them."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest
from PIL import Image

from app.drawing.canvas import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def sprite(tmp_path):
    workspace = Workspace(tmp_path, 8, 8, "#102030", "actions.json", "canvas.png")
    workspace.seed()
    return workspace


@pytest.fixture
def sheet(tmp_path):
    workspace = Workspace(
        tmp_path, 8, 8, "transparent", "f/{frame}.actions.json", "f/{frame}.png", (0, 2)
    )
    workspace.seed()
    return workspace


def call(folder, line):
    program, *arguments = line.split()
    command = [Path(sysconfig.get_path("scripts"), program), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_call_is_logged_and_replaying_the_log_gives_the_same_image(sprite):
    call(sprite.root, "draw line --x0 -2 --y0=-2 --x1 3 --y1=3 --color #AA3300")
    call(sprite.root, "draw mirror-horizontal --axis-x 4")
    call(sprite.root, "draw render --actions actions.json --out again.png --width 8 --height 8")

    assert json.loads(sprite.log_path(0).read_text()) == [
        {"op": "line", "x0": -2, "y0": -2, "x1": 3, "y1": 3, "color": "#aa3300"},
        {"op": "mirror_horizontal", "axis_x": 4},
    ]
    with Image.open(sprite.image_path(0)) as image:
        assert image.getpixel((7, 0)) == (0xAA, 0x33, 0, 255)
        assert image.getpixel((7, 7)) == (0x10, 0x20, 0x30, 255)
    assert (sprite.root / "again.png").read_bytes() == sprite.image_path(0).read_bytes()


def test_sheet_call_changes_only_its_frame_and_init_undoes_it(sheet):
    blank = contents(sheet.root)

    call(sheet.root, "draw-sheet set-pixel --frame 2 --x 1 --y 1 --color #ffffff")
    changed = {path for path, data in contents(sheet.root).items() if data != blank[path]}
    call(sheet.root, "draw-sheet init")

    assert changed == {sheet.log_path(2), sheet.image_path(2)}
    assert contents(sheet.root) == blank


@pytest.mark.parametrize(
    ("line", "status", "named"),
    [
        ("draw-sheet register-layer --name sky", 2, "register-layer is not supported"),
        ("draw-sheet fill-background --frame 0 --color #ffffff --layer sky", 2, "--layer"),
        ("draw-sheet fill-background --color #ffffff", 2, "--frame"),
        ("draw-sheet fill-background --frame 1 --color #ffffff", 1, "Frame 1 is not declared"),
        ("draw-sheet fill-background --frame 0 --color #fff", 1, "not a colour"),
        ("draw fill-background --color #ffffff", 1, "use draw-sheet"),
        ("draw render --actions draw.config.json --out a.png --width 1 --height 1", 1, "not an"),
        ("draw render --actions f/0.actions.json --out a.png --width 9999 --height 1", 1, "4096"),
    ],
)
def test_bad_call_names_its_fault_and_changes_nothing(sheet, line, status, named):
    before = contents(sheet.root)

    result = call(sheet.root, line)

    assert result.returncode == status
    assert named in result.stderr
    assert contents(sheet.root) == before


def test_call_outside_a_workspace_names_the_missing_configuration(tmp_path):
    result = call(tmp_path, "draw fill-background --color #ffffff")
    assert result.returncode == 1
    assert "draw.config.json" in result.stderr
