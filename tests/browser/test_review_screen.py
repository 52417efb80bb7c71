"""The review screen under a real mouse and keyboard, in Chromium and in Firefox."""

import json

import pytest

from models.catalog.ingest import ingest_catalog
from tests.support.browser.firefox import Firefox, FirefoxPage
from tests.support.browser.steps import sign_in
from tests.support.catalog import GAME, write_version
from tests.support.file_formats import png
from tests.support.runs import GAME_FILES
from tests.support.workers import wait_until

WIDE, NARROW = {"width": 1100, "height": 620}, {"width": 600, "height": 620}
# The game notes keys and stops none, so Tab leaves it and the browser would scroll for others.
FILES = GAME_FILES | {
    "implementation/dist/assets/game.js": "keys = []; onkeydown = (event) => keys.push(event.key)",
    "implementation/proof/title.png": png(b"A title screen"),
}
PROOFS = {"proofs": [{"id": "title", "dest": "proof/title.png", "present": True}]}
GAME_KEYS = ("p", "f", "1", "Space", "Enter", "ArrowRight", "ArrowDown", "ArrowLeft")
PASS_SERVE = '[data-point="serve"] [value="PASS"]'
SWITCH = "[data-keys-switch]"


@pytest.fixture(scope="module")
def shared_database():
    return "sqlite"


@pytest.fixture(scope="module")
def shared(serve_shared):
    shared = serve_shared()
    cabinet = shared.factory.cabinet
    with_proof = GAME.replace('id = "serve"', 'id = "serve"\nproof = "title"')
    write_version(cabinet.settings.backend_checkout, "rally", with_proof)
    assert ingest_catalog(cabinet).problems == []
    return shared


@pytest.fixture(scope="module")
def firefox_page(firefox):
    with Firefox(firefox) as running, running.connect() as connection:
        yield FirefoxPage(connection)


@pytest.fixture(params=["chromium", "firefox"])
def screen(request, shared):
    """The review screen of a new run."""
    if request.param == "chromium":
        yield Screen(request.getfixturevalue("page"), shared.factory)
    else:
        page = request.getfixturevalue("firefox_page")
        yield Screen(page, shared.factory)
        assert page.errors == []


class Screen:
    def __init__(self, page, factory):
        self.page, self.factory = page, factory
        self.run_id = factory.report(files=FILES, validation=PROOFS)
        self.console = sign_in(page, factory.cabinet, factory.token("reviewer"))

    def open(self, size):
        self.page.set_viewport_size(size)
        self.page.goto(f"{self.console}/runs/{self.run_id}/review")
        self.settle()

    def read(self, selector, value):
        return self.page.evaluate(f"document.querySelector({json.dumps(selector)}).{value}")

    def settle(self):
        self.page.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )

    def point_at(self, selector):
        self.read(selector, "scrollIntoView({ block: 'center' })")
        self.settle()
        box = self.read(selector, "getBoundingClientRect().toJSON()")
        place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(*place)
        return place

    def click(self, selector):
        self.page.mouse.click(*self.point_at(selector))
        self.settle()

    def scroll(self, selector):
        self.point_at(selector)
        self.page.mouse.wheel(0, 120)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def await_holder(self, holder):
        shown = f'.keys [data-holder="{holder}"]'
        wait_until(lambda: self.read(shown, "checkVisibility({ visibilityProperty: true })"))

    def answers(self):
        chosen = "[...document.querySelectorAll('#review :checked')].map((each) => each.value)"
        return self.page.evaluate(chosen)

    def game_keys(self):
        return self.page.frames[1].evaluate("keys")


def test_the_game_keeps_the_keys_and_its_size_while_the_checklist_is_scrolled_and_clicked(screen):
    screen.open(WIDE)
    size = screen.read("iframe", "getBoundingClientRect().toJSON()")
    screen.click("iframe")

    screen.scroll('[data-point="tally"] b')
    screen.press("p", "p")
    screen.click(PASS_SERVE)
    screen.await_holder("game")
    screen.press("ArrowRight")
    screen.click(".evidence img")
    assert screen.read("#proof", "open")
    screen.press("Escape")
    screen.await_holder("game")
    screen.press("f")

    assert screen.game_keys() == ["p", "p", "ArrowRight", "f"]
    assert screen.answers() == ["PASS"]
    screen.click(SWITCH)
    screen.await_holder("checklist")
    assert screen.read("iframe", "getBoundingClientRect().toJSON()") == size


@pytest.mark.parametrize(
    ("screen", "size"),
    [("chromium", WIDE), ("firefox", NARROW)],
    indirect=["screen"],
    ids=["chromium-wide", "firefox-narrow"],
)
def test_no_click_scroll_or_change_of_focus_lets_a_game_key_answer(screen, size):
    steps = [
        lambda: screen.click(PASS_SERVE),
        lambda: screen.click("iframe"),
        lambda: screen.click('[data-point="tally"] b'),
        lambda: screen.scroll('[data-point="tally"] b'),
        lambda: screen.scroll("iframe"),
        lambda: (screen.click('[data-point="serve"] textarea'), screen.press("Tab")),
    ]
    screen.open(size)
    screen.click(PASS_SERVE)

    for place, step in enumerate(steps):
        screen.click(SWITCH)
        screen.await_holder("checklist")
        step()
        screen.press(*GAME_KEYS[place:], *GAME_KEYS[:place])
        assert screen.answers() == ["PASS"], place

    # Wherever Tab has left the focus, no key works the control that has it.
    for control in ('[value="FAIL"]', PASS_SERVE, SWITCH, '[data-action="discard"]'):
        for key in ("Space", "Enter", "ArrowRight", "p"):
            screen.read(control, "focus()")
            screen.press(key)
        assert (screen.answers(), screen.read(SWITCH, "ariaPressed")) == (["PASS"], "false"), (
            control
        )


@pytest.mark.parametrize("screen", ["firefox"], indirect=True)
def test_a_review_is_written_with_the_keys_alone_and_survives_a_reload(screen):
    screen.open(WIDE)
    screen.read("a.brand", "focus()")
    screen.press("Alt+c")
    screen.await_holder("checklist")
    screen.page.keyboard.type("ppppf2wOk")
    screen.await_holder("text")

    screen.open(WIDE)
    assert screen.answers() == [*["PASS"] * 4, "FAIL", "GREAT"]
    screen.click("#writeup")
    screen.press("Control+Enter")

    wait_until(lambda: screen.factory.run(screen.run_id).score == 0.5)
