import io
import json
import struct
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.demo.roster import SAMPLE_CHECKOUT
from app.demo.runs import write_sample_runs
from app.demo.voxels import encode_glb
from app.gallery.build import build_gallery
from app.gallery.paths import run_path
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.config.links import reference_frames_prefix
from models.config.settings import Settings
from models.runs.reporting import report_run
from tests.support.browser.viewer_pages import joint, write_page
from tests.support.factory import Factory
from tests.support.released import read_folder
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving

STILL = {"reduced_motion": "reduce"}
CUBE = encode_glb({(0, 0, 0): "#ff0000"})
ONE_PART = {"voxel": {"parts": [{"name": "body", "mesh": "body.glb"}]}}
OUTSIDE = "http://outside.invalid/x"
COLOURS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size;
}"""
PICTURE = "(canvas) => canvas.toDataURL()"
FRAMES_PASS = """async () => {
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
}"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The URLs of the sample assets in a gallery."""
    folder = tmp_path_factory.mktemp("samples")
    runs = write_sample_runs(folder, ["sprite", "sheet", "voxel-model", "voxel-animation", "audio"])
    settings = Settings(data_dir=folder / "data", backend_checkout=SAMPLE_CHECKOUT)
    with closing(Cabinet.open(settings)) as cabinet:
        for index in range(4):
            key = f"{reference_frames_prefix('slime-hop', 'v1.0.0', 'base')}{index}.png"
            frame = runs["sheet"].folder / f"implementation/regenerated-{index}.png"
            cabinet.public.put_file(key, frame, content_type="image/png")
        ingest_catalog(cabinet)
        factory = Factory(cabinet)
        for run in runs.values():
            report_run(cabinet.db, run.record, by=factory.caller("driver"))
            factory.upload(run.id, read_folder(run.folder))
            factory.review(run.id)
            factory.mark_published(run.id)
        build_gallery(sync_snapshot(cabinet), folder / "site")
    with serving(folder) as url:
        paths = {name: run_path(run.id) for name, run in runs.items()}
        paths["reference"] = "cases/slime-hop/v1.0.0/base/reference/"
        yield {name: f"{url}site/{path}" for name, path in paths.items()}


@pytest.fixture
def show(open_page, tmp_path):
    """Opens a page with the viewer of an asset run."""
    with serving(tmp_path) as url:

        def show(files, validation):
            write_page(tmp_path, files, validation)
            page = open_page(**STILL)
            page.goto(url)
            return page

        yield show


def drawn(card):
    """The card's canvas, once it holds more than its background and one flat colour."""
    canvas = card.locator("canvas")
    canvas.scroll_into_view_if_needed()
    card.page.wait_for_function(f"(canvas) => ({COLOURS})(canvas) > 2", arg=canvas.element_handle())
    return canvas


def picture(canvas):
    canvas.page.evaluate(FRAMES_PASS)
    return canvas.evaluate(PICTURE)


def wait_for_change(canvas):
    arguments = [canvas.element_handle(), canvas.evaluate(PICTURE)]
    canvas.page.wait_for_function("([canvas, was]) => canvas.toDataURL() !== was", arg=arguments)


def altered(glb, change):
    length = struct.unpack_from("<I", glb, 12)[0]
    description = json.loads(glb[20 : 20 + length])
    change(description)
    return packed(chunk(description) + glb[20 + length :])


def chunk(description):
    text = json.dumps(description).encode()
    text += b" " * (-len(text) % 4)
    return struct.pack("<I4s", len(text), b"JSON") + text


def packed(chunks):
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def test_a_voxel_model_turns_until_paused_and_then_by_keyboard(page, samples, check_accessible):
    page.goto(samples["voxel-model"])
    canvas = drawn(page.get_by_role("group", name="Model"))
    wait_for_change(canvas)

    page.get_by_role("button", name="Pause").press("Enter")
    paused = picture(canvas)
    assert picture(canvas) == paused

    canvas.focus()
    scrolled = page.evaluate("scrollY")
    canvas.press("ArrowDown")
    turned = picture(canvas)
    canvas.press("+")
    assert len({paused, turned, picture(canvas)}) == 3
    assert page.evaluate("scrollY") == scrolled
    check_accessible(page)


def test_each_animation_has_a_view_that_a_joint_a_drag_and_time_move(
    open_page, samples, check_accessible
):
    page = open_page(**STILL)
    page.goto(samples["voxel-animation"])
    cards = page.locator("tcab-voxel .viewer-card")
    expect(cards.locator(".viewer-title bdi")).to_have_text(["scan", "drive", "dig"])
    expect(cards.locator(".viewer-joint bdi")).to_have_text(["camera-yaw", "camera-pitch"] * 3)
    scan, drive, dig = (drawn(card) for card in cards.all())
    at_rest, beside = picture(dig), picture(drive)
    assert scan.evaluate(COLOURS) > 20
    assert picture(dig) == at_rest, "Reduced motion starts it paused."

    cards.last.get_by_role("slider", name="camera-pitch").press("End")
    expect(cards.last).to_contain_text("52°")
    lifted = picture(dig)
    dig.drag_to(dig, source_position={"x": 40, "y": 90}, target_position={"x": 140, "y": 90})
    assert len({at_rest, lifted, picture(dig)}) == 3
    assert picture(drive) == beside

    cards.last.get_by_role("button", name="Restart").click()
    assert picture(dig) == at_rest
    check_accessible(page)
    cards.last.get_by_role("button", name="Play").click()
    wait_for_change(dig)


def test_many_animations_share_one_webgl_context(show):
    animations = [{"name": f"a{number}", "periodMs": 100} for number in range(40)]
    rig = {"parts": [{"name": "body"}], "joints": [joint()], "animations": animations}
    page = show({"body.glb": CUBE}, {"voxel": ONE_PART["voxel"] | {"rig": rig}})
    cards = page.locator(".viewer-card")
    expect(cards).to_have_count(40)

    for card in (cards.first, cards.last):
        drawn(card)
    # A canvas gives a 2D context only if it has no WebGL one.
    assert page.locator("canvas").evaluate_all("(all) => all.every((c) => c.getContext('2d'))")


def test_a_broken_rig_is_named_and_the_parts_still_show(show):
    rig = {"parts": [{"name": "body", "parent": "body"}]}

    page = show({"body.glb": CUBE, "rig.json": rig}, ONE_PART)

    expect(page.get_by_role("status")).to_contain_text("The parents of body are missing")
    drawn(page.locator(".viewer-card"))


def test_an_animation_that_plays_once_stops_and_plays_again(show):
    rig = {"parts": [{"name": "body"}], "animations": [{"name": "nod", "periodMs": 600}]}
    page = show({"body.glb": CUBE, "rig.json": rig}, ONE_PART)
    button, time = page.locator("[data-play]"), page.get_by_role("slider", name="Time")

    for _ in range(2):
        assert button.evaluate("(button) => (button.click(), button.textContent)") == "Pause"
        page.wait_for_function("(time) => time.value < 600", arg=time.element_handle())
        expect(button).to_have_text("Play")
        expect(time).to_have_value("600")


def test_bad_parts_are_named_and_the_others_still_show(show):
    nowhere = altered(CUBE, lambda glb: glb["nodes"][0].update(translation=["x", 0, 0]))
    files = {"body.glb": CUBE, "arm.glb": CUBE[:-9], "leg.glb": nowhere}
    parts = [{"name": name.removesuffix(".glb"), "mesh": name} for name in files]

    page = show(files, {"voxel": {"parts": parts}})

    expect(page.get_by_role("status")).to_have_text(
        "The model is shown without 2 of its 3 parts. The mesh “arm”: It is not a whole binary "
        "glTF file. The mesh “leg”: Its coordinates are not all finite numbers."
    )
    drawn(page.locator(".viewer-card"))


def test_a_hostile_mesh_gets_a_message_and_makes_no_request(show, subtests):
    outside = {"asset": {"version": "2.0"}, "buffers": [{"uri": OUTSIDE, "byteLength": 4}]}
    refused = [
        (altered(CUBE, lambda glb: glb["buffers"][0].update(uri=OUTSIDE)), "names another file"),
        (altered(CUBE, lambda glb: glb["buffers"][0].update(uri="/x")), "names another file"),
        (altered(CUBE, lambda glb: glb.update(images=[{"uri": OUTSIDE}])), "names another file"),
        (altered(CUBE, lambda glb: glb["nodes"][0].update(children=[0])), "not form a tree"),
        (altered(CUBE, lambda glb: glb["accessors"][0].update(count=2**31)), "too large"),
        (packed(CUBE[12:] + chunk(outside)), "not a whole binary glTF"),
        (json.dumps(outside).encode(), "not a whole binary glTF"),
        (CUBE[:-9], "not a whole binary glTF"),
        (b"", "not a whole binary glTF"),
    ]
    page = show({"body.glb": refused[0][0]}, ONE_PART)
    expect(page.get_by_role("status")).to_have_text(
        "The model cannot be shown. The mesh “body”: It names another file or address."
    )
    expect(page.get_by_role("link", name="mesh.glb", include_hidden=True)).to_be_attached()
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    for number, (glb, fault) in enumerate(refused):
        with subtests.test(fault, number=number):
            assert fault in page.evaluate(
                """async (bytes) => {
                  const { readMesh } = await import("./static/viewers/meshes.js");
                  return readMesh(new Uint8Array(bytes).buffer).then(() => "", String);
                }""",
                list(glb),
            )
    assert requests == []


@pytest.mark.parametrize("name", ["sheet", "reference"])
def test_a_sheet_plays_and_steps_through_its_frames(page, samples, check_accessible, name):
    page.goto(samples[name])
    hop = page.get_by_role("group", name="Hop")
    canvas = drawn(hop)
    wait_for_change(canvas)
    expect(page.locator(".viewer-frames img")).to_have_count(4)

    slider = hop.get_by_role("slider")
    hop.get_by_role("button", name="Pause").click()
    slider.press("End")
    slider.press("Home")
    pictures = {}
    for frame in hop.get_attribute("data-frames").split(","):
        expect(slider).to_have_attribute("aria-valuetext", f"Frame {frame}")
        assert pictures.setdefault(frame, picture(canvas)) == picture(canvas)
        slider.press("ArrowRight")
    assert len(set(pictures.values())) == len(pictures) > 1
    check_accessible(page)


def test_a_sprite_is_enlarged_with_sharp_pixels(show):
    image = Image.new("RGB", (2, 2), "red")
    image.putpixel((1, 0), (0, 0, 255))
    image.save(file := io.BytesIO(), "PNG")

    page = show({"a.png": file.getvalue()}, {"asset": {"frames": [{"regeneratedImage": "a.png"}]}})

    shot = Image.open(io.BytesIO(page.get_by_alt_text("The sprite").screenshot())).convert("RGB")
    inside = shot.crop((2, 2, 254, 254))
    assert {colour for _, colour in inside.getcolors(10_000)} == {(255, 0, 0), (0, 0, 255)}


def test_audio_plays(page, samples, check_accessible):
    page.goto(samples["audio"])

    page.locator("audio").press("Space")

    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    check_accessible(page)


def test_another_kind_shows_its_previews_and_files(show):
    Image.new("RGB", (3, 2)).save(file := io.BytesIO(), "GIF")
    validation = {"particle": {"system": "system.json", "preview": "p.gif"}}

    page = show({"p.gif": file.getvalue(), "system.json": {}}, validation)

    expect(page.get_by_alt_text("Preview")).to_have_js_property("naturalWidth", 3)
    page.get_by_text("Files (2)").click()
    expect(page.get_by_role("link", name="system.json")).to_be_visible()
