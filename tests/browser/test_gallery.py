import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from app.demo.runs import write_sample_runs
from app.gallery.build import build_gallery
from app.gallery.paths import run_path
from models.catalog.ingest import ingest_catalog
from models.publishing.requests import request_withdrawal
from tests.support.catalog import GAME, write_version
from tests.support.gallery import site_files
from tests.support.released import queue_publish, read_folder
from tests.support.snapshot_changes import PNG, with_proofs
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving
from tests.support.workers import wait_until

SCRIPT = "\"'></title></script><img src=x onerror=window.ran=1><script>window.ran=1</script>"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>ran=1</script></svg>'
SUSPECTS = """[onerror], [onload], img[src=x], [href^="javascript:"], object, embed,
  script:not([src], [type=importmap])"""


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize("workers", [True])
def test_a_published_game_is_found_and_played_under_a_sub_path(
    factory, served, page, tmp_path, check_accessible
):
    sample = write_sample_runs(tmp_path / "runs", ["game-flawless"])["game-flawless"]
    validation = sample.record["validation"]
    run_id, _ = queue_publish(factory, files=read_folder(sample.folder), validation=validation)
    front = served.settings.public_dir / "gallery/index.html"
    wait_until(lambda: front.exists() and run_id in front.read_text())

    page.goto(served.links.gallery)
    assert page.url.endswith("/public/gallery/")
    check_accessible(page)
    site = page.get_by_role("navigation", name="Site")
    for section, link in [("Models", "sample/one"), ("Cases", "Rally"), ("Runs", "Rally by")]:
        site.get_by_role("link", name=section).click()
        check_accessible(page)
        page.get_by_role("link", name=link).first.click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(link)
        check_accessible(page)
    assert page.url == served.links.gallery + run_path(run_id)
    proof = page.locator(".viewer-figure img").first
    proof.scroll_into_view_if_needed()
    expect(proof).not_to_have_js_property("naturalWidth", 0)

    page.get_by_role("button", name="Play the build").click()
    game = page.frame_locator("iframe").locator("canvas#game")
    expect(game).to_have_attribute("data-paddle-x", "400")
    page.main_frame.child_frames[0].wait_for_function("() => document.hasFocus()")
    page.keyboard.press("Space")
    expect(game).to_have_attribute("data-phase", "playing")
    page.keyboard.press("ArrowLeft")
    expect(game).not_to_have_attribute("data-paddle-x", "400")

    page.get_by_role("link", name="Source").click()
    page.get_by_role("link", name="src/").click()
    page.get_by_role("link", name="index.html").click()
    expect(page.locator(".listing")).to_contain_text("<canvas")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this file").click()
    assert download.value.suggested_filename == "index.html"

    request_withdrawal(factory.db, run_id, "A test.", by=factory.caller())
    for address in (page.url, download.value.url):
        wait_until(lambda address=address: page.request.get(address).status == 404)


def test_script_in_anybodys_text_stays_inert_on_every_page(
    factory, cabinet, checkout, open_page, tmp_path, subtests
):
    text = json.dumps(SCRIPT)
    manifest = GAME.replace('"Rally"', f"{text}\nsummary = {text}\ntags = [{text}]")
    folder = write_version(checkout, "rally", manifest.replace('"The ball is served"', text))
    (folder / "errata.toml").write_text(f'[[erratum]]\nid = "e"\ntitle = {text}\nbody = {text}\n')
    assert ingest_catalog(cabinet).problems == []
    event = {"events.jsonl": json.dumps({"type": SCRIPT, "timestamp": SCRIPT, "text": SCRIPT})}
    proofs = with_proofs({"a.svg": SVG, "b.html": SCRIPT}, **event)
    proofs["validation"]["proofs"][0] |= {"id": SCRIPT, "name": SCRIPT}
    game = factory.report(model=SCRIPT, harness=SCRIPT, detail=SCRIPT, **proofs)
    writeup = f"{SCRIPT} [a](javascript:window.ran=1) ![b](http://outside.invalid/b.png)"
    review = factory.assessment(game, writeup=writeup)
    noted = tuple(replace(verdict, note=SCRIPT) for verdict in review.verdicts)
    factory.submit(game, replace(review, verdicts=noted))
    factory.mark_published(game)
    factory.published(model=SCRIPT, state="catastrophic", detail=SCRIPT)
    name = "\"'><img src=x onerror=window.ran=1>.svg"
    factory.published(case="gem", model=SCRIPT, files={f"implementation/{name}": SVG})
    out = tmp_path / "site"
    build_gallery(sync_snapshot(cabinet), out)
    files = site_files(out)
    pages = [path for path, data in files.items() if b"window.ran" in data and ".html" in path]
    # Without the pages' policy, which would hide a lapse in escaping.
    page = open_page(bypass_csp=True)

    with serving(out) as url:
        for path in pages:
            with subtests.test(path):
                page.goto(url + path)
                assert "window.ran=1" in page.locator("body").text_content(), path
                assert page.locator(SUSPECTS).count() == 0, path
                assert page.evaluate("window.ran") is None, path
        page.goto(url + run_path(game))
        with page.expect_download():
            page.locator(".viewer-download a").first.click()

    assert {"index.html", "cases/index.html", "models/index.html", "runs/index.html"} < set(pages)
    assert {path[-4:] for path, data in files.items() if data == SVG.encode()} == {".bin"}
    assert page.evaluate("window.ran") is None


def test_an_empty_gallery_fits_a_phone_in_the_dark(
    cabinet, open_page, tmp_path, check_accessible, subtests
):
    build_gallery(sync_snapshot(cabinet), tmp_path / "site")
    page = open_page(viewport={"width": 360, "height": 700}, color_scheme="dark")

    with serving(tmp_path) as url:
        for path in ("", "cases/rally/", "runs/", "404.html"):
            with subtests.test(path=path):
                page.goto(f"{url}site/{path}")
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
                check_accessible(page)


def test_a_visitor_on_a_phone_finds_a_way_in_a_whole_board_and_the_game(
    factory, cabinet, served, open_page, watcher, tmp_path
):
    factory.published(model="a-long/model-name-" * 3, cost=1234.5, seconds=9000)
    sprite = factory.published(case="gem", files={"implementation/gem.png": PNG}, validation={})
    game = factory.report()
    factory.review(game, writeup="A long review.\n\n" * 40)
    factory.mark_published(game, playable_build="https://build.invalid/")
    # It is not told where it lies, as a gallery that is hosted elsewhere is not.
    build_gallery(sync_snapshot(cabinet), cabinet.settings.public_dir / "gallery")
    page = open_page(viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True)

    page.goto(f"{served.links.gallery}runs/gone/")
    home = page.get_by_role("link", name="The Test Cabinet")
    expect(home).to_have_attribute("href", served.links.gallery)
    assert all("404" in error for error in watcher.take())
    home.click()
    page.get_by_role("link", name="Play the latest build").click()
    expect(page.get_by_role("button", name="Play the build")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("may need a keyboard")).to_be_in_viewport(ratio=1)

    page.goto(f"{served.links.gallery}cases/rally/")
    board = page.get_by_role("region", name="Leaderboard")
    assert board.evaluate("(board) => board.scrollWidth <= board.clientWidth")
    page.goto(served.links.gallery + run_path(sprite))
    expect(page.get_by_alt_text("gem.png")).to_have_css("image-rendering", "pixelated")


def test_media_is_shown_from_the_buckets_own_origin(factory, cabinet, page, tmp_path, subtests):
    sample = write_sample_runs(tmp_path / "runs", ["game-flawless"])["game-flawless"]
    run_id = factory.published(
        files=read_folder(sample.folder), validation=sample.record["validation"]
    )
    snapshot, out = sync_snapshot(cabinet), tmp_path / "site"

    with serving(cabinet.settings.public_dir / "snapshot") as bucket:
        build_gallery(snapshot, out, snapshot_url=bucket)
        with serving(out) as url:
            for path, picture in (
                ("runs/", ".cover img"),
                (run_path(run_id), ".viewer-figure img"),
            ):
                with subtests.test(path):
                    page.goto(url + path)
                    image = page.locator(picture).first
                    image.scroll_into_view_if_needed()
                    expect(image).not_to_have_js_property("naturalWidth", 0)
                    assert image.get_attribute("src").startswith(f"{bucket}media/")
