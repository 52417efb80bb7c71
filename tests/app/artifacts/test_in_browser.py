import base64
import hashlib
import io

import orjson
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from app.vendor import VENDOR_DIR, three_import_map
from tests.support.archives import file, link, tar
from tests.support.released import make_key
from tests.support.services.programs import CHROMIUM_ARGUMENTS
from tests.support.web import serving
from tests.support.workers import drain

GAME = {
    "implementation/dist/index.html": '<script type="module" src="/assets/game.js"></script>',
    "implementation/dist/assets/game.js": "localStorage.plays = +(localStorage.plays ?? 0) + 1",
}
FETCHES = "url => fetch(url).then(answer => answer.ok, () => false)"


@pytest.fixture
def console_url(tmp_path):
    """A page where the console would be, with the vendored libraries."""
    folder = tmp_path / "console"
    (folder / "static").mkdir(parents=True)
    (folder / "static/vendor").symlink_to(VENDOR_DIR)
    import_map = orjson.dumps(three_import_map()).decode()
    (folder / "index.html").write_text(f'<script type="importmap">{import_map}</script><body>')
    with serving(folder) as url:
        yield url.rstrip("/")


@pytest.fixture
def more_settings(console_url):
    return {"reads": "accounts", "public_url": console_url, "snapshot_coalesce_ms": 0}


@pytest.fixture
def page(chromium, console_url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)
        page = browser.new_page()
        page.goto(console_url)
        yield page


def test_the_console_shows_private_files_and_builds_stay_apart(service, factory, page):
    image = io.BytesIO()
    Image.new("RGB", (3, 2)).save(image, "PNG")
    run_id = factory.report(
        files=GAME | {"implementation/title.png": image.getvalue()},
        validation={"proofs": [{"id": "title", "dest": "title.png"}]},
    )
    proof = service.file_url(run_id, "proof/title.png")
    builds = [service.build_url(run_id), service.build_url(factory.report(files=GAME))]

    for tag, url in [("img", proof), *(("iframe", url) for url in builds)]:
        page.evaluate(
            """([tag, src]) => new Promise((onload, onerror) => document.body.append(
                Object.assign(document.createElement(tag), {src, onload, onerror})))""",
            [tag, url],
        )

    assert page.evaluate("document.images[0].naturalWidth") == 3
    assert page.evaluate(FETCHES, proof)
    first, second = page.main_frame.child_frames
    assert [frame.evaluate("localStorage.plays") for frame in (first, second)] == ["1", "1"]
    assert [first.evaluate(FETCHES, url) for url in (*builds, proof)] == [True, False, False]
    addons = ["loaders/GLTFLoader", "controls/OrbitControls"]
    exports = "name => import(`three/addons/${name}.js`).then(Object.keys)"
    assert [page.evaluate(exports, name) for name in addons] == [["GLTFLoader"], ["OrbitControls"]]


def integrity(script):
    return "sha384-" + base64.b64encode(hashlib.sha384(script.encode()).digest()).decode()


def test_the_game_that_was_reviewed_is_the_game_that_is_public(service, factory, page):
    key = make_key()
    chunk, inline = f"window.started = '{key}'", f"window.inline = '{key}'"
    main = f"""document.head.append(Object.assign(document.createElement("script"),
        {{src: "chunk.js", integrity: "{integrity(chunk)}"}}))"""
    files = {
        "dist/index.html": f"""<meta http-equiv="Content-Security-Policy"
            content="script-src 'self' '{integrity(inline)}'"><script>{inline}</script>
            <script src="main.js" integrity="{integrity(main)}"></script>""",
        "dist/main.js": main,
        "dist/chunk.js": chunk,
        "dist/404.html": "",
        "dist/he\u0301ros.png": "hero",
        "dist/functions/math.js": "",
        "dist/node_modules/a.js": "",
        "dist/_headers": "",
        "dist/lone.js.gz": "",
        "art/level": "1",
    }
    members = (file(f"implementation/{name}", text.encode()) for name, text in files.items())
    run_id = factory.report(state="timed_out", files=None)
    archive = tar(*members, link("implementation/dist/level.json", "../art/level"))
    notes = service.upload(run_id, archive).json()["notes"]
    factory.request_publish(run_id)
    drain(factory.cabinet)
    served = ["h\u00e9ros.png", "he\u0301ros.png", "level.json"]
    missing = ["functions/math.js", "node_modules/a.js", "_headers", "lone.js"]

    def play(url):
        page.goto(url)
        answers = {name: service.get(url + name) for name in served + missing}
        assert [name for name in answers if answers[name].status_code == 200] == served
        assert answers["level.json"].headers["content-type"] == "application/json"
        return page.evaluate("[window.started, window.inline]")

    assert play(service.build_url(run_id)) == [key, key]
    assert play(service.links.public(factory.run(run_id).playable_build)) == ["[REDACTED]"] * 2
    assert any("[REDACTED] takes the place" in note and "chunk.js" in note for note in notes)
