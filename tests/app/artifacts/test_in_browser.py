import io

import orjson
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from app.vendor import VENDOR_DIR, three_import_map
from tests.support.services.programs import CHROMIUM_ARGUMENTS
from tests.support.web import serving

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
    return {"reads": "accounts", "public_url": console_url}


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
