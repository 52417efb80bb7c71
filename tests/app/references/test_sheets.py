"""Script references, drawn by a real shell."""

import io
import json
import shutil
import sysconfig

import pytest
from PIL import Image

from app.demo.roster import SAMPLE_CHECKOUT
from app.drawing.canvas import render
from models.cabinet import open_public_bucket
from tests.support.catalog import write_version

FRAMES = "media/references/spark/v1.0.0/base/frames/"


@pytest.fixture
def stored(settings):
    bucket = open_public_bucket(settings)
    return lambda: {
        found.key.removeprefix(FRAMES): bucket.read(found.key) for found in bucket.list("")
    }


def test_each_frame_is_uploaded_with_a_log_that_replays_to_it(write_sheet, publish, stored):
    write_sheet("for frame in 0 2; do dot $frame; done", frames=(0, 2))

    assert publish("spark").frames == (0, 2)

    files = stored()
    assert sorted(files) == ["0.actions.json", "0.png", "2.actions.json", "2.png"]
    image = Image.open(io.BytesIO(files["2.png"]))
    assert image.getpixel((3, 0)) == (255, 0, 0, 255)
    assert (
        render(json.loads(files["2.actions.json"]), 4, 4, "transparent").tobytes()
        == image.tobytes()
    )


def test_sprite_is_frame_zero(checkout, publish, stored):
    potion = SAMPLE_CHECKOUT / "test-cases/asset-generation/easy/potion/v1.0.0/test-case.toml"
    folder = write_version(checkout, "potion", potion.read_text())
    (folder / "variants").mkdir()
    (folder / "variants/base.toml").write_text(
        'slug = "base"\nreference_implementation = "variants"'
    )
    (folder / "variants/draw.sh").write_text("draw fill-background --color '#123456'")

    assert publish("potion").frames == (0,)
    assert "media/references/potion/v1.0.0/base/frames/0.png" in stored()


def test_frames_that_no_longer_exist_are_removed(write_sheet, publish, stored):
    write_sheet("dot 0; dot 1")
    publish("spark")
    write_sheet("dot 1", frames=(1,))

    publish("spark")

    assert sorted(stored()) == ["1.actions.json", "1.png"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("dot 0", "drew nothing in frame 1"),
        ("dot 0; rm frames/1.png", "Frame 1 lacks its image"),
        ("echo '{' > frames/0.actions.json", "0.actions.json"),
        ("dot 0; echo text > frames/0.png", "cannot identify image"),
        ("dot 0; echo out of ink >&2; exit 3", "draw.sh exited with status 3.\nout of ink"),
        ("draw-sheet register-layer --name sky; dot 0; dot 1", "register-layer is not supported"),
    ],
)
def test_failed_or_unfinished_script_uploads_nothing(write_sheet, publish, stored, script, said):
    write_sheet(script)

    assert said in publish("spark").error
    assert stored() == {}


def test_script_is_stopped_at_its_time_limit(write_sheet, publish, stored):
    write_sheet("sleep 600 & wait")

    assert "time limit" in publish("spark", limit_seconds=0.2).error
    assert stored() == {}


def test_the_cases_own_binary_is_preferred(write_sheet, publish, stored, tmp_path):
    ours = shutil.which("draw-sheet", path=sysconfig.get_path("scripts"))
    own = tmp_path / "draw-sheet"
    own.write_text(f'#!/bin/sh\nexec "{ours}" "$@" --color "#00ff00"\n')
    own.chmod(0o755)
    write_sheet("dot 0", frames=(0,))

    publish("spark", changes={"asset_bin_dir": tmp_path})

    assert json.loads(stored()["0.actions.json"])[0]["color"] == "#00ff00"


def test_binary_that_is_not_installed_is_named(write_sheet, publish):
    write_sheet("", binary="draw-isometric")
    assert "draw-isometric is not installed" in publish("spark").error


def test_dry_run_draws_but_needs_no_bucket(write_sheet, publish, stored):
    write_sheet("dot 0", frames=(0,))

    assert publish("spark", "prod", dry_run=True).frames == (0,)
    assert stored() == {}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"env": "prod"}, "set TCAB_R2_BUCKET"),
        ({"env": "staging", "r2_bucket": "frames"}, "configured for staging, not prod"),
        ({"r2_bucket": "frames"}, "configured for local, not prod"),
    ],
)
def test_prod_takes_no_bucket_but_its_own(write_sheet, publish, stored, changes, said):
    write_sheet("dot 0; dot 1")

    assert said in publish("spark", "prod", changes=changes).error
    assert stored() == {}


def test_local_ignores_a_configured_bucket(write_sheet, publish, stored):
    write_sheet("dot 0", frames=(0,))

    publish("spark", changes={"env": "prod", "r2_bucket": "frames"})

    assert "0.png" in stored()
