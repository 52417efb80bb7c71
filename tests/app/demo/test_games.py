"""The sample games in Chromium: they can be played, and their reviews tell the truth."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from app.demo import flaws

# Each probe plays from a fresh game, by the game's own keys and steps, and judges one verdict.
PROBES = """() => {
  const fresh = () => { game = newGame(timeLimit); press("Space"); };
  const play = (seconds, steering = 0) => {
    for (let step = 0; step < seconds * 120; step += 1) advance(game, steering, 1 / 120);
  };
  const rebound = (offset) => {
    game.ball = { x: game.paddleX + offset, y: 440, dx: 0, dy: 300 };
    play(0.1);
    return game.ball.dx;
  };
  const probes = {
    "paddle.steers": () => (play(0.1, -1), game.paddleX < 400),
    "paddle.stays": () => (play(1.2, 1), Math.abs(game.paddleX - 400) < 400),
    "paddle.aims": () => rebound(50) > rebound(5),
    "bricks.break": () => (play(1), game.bricks.length < 50),
    "bricks.score": () => (play(1), game.score > 0),
    pause: () => (press("KeyP"), play(1), game.ball.y > 400),
    "best-score": () => (game.score = 9000, play(1), newGame(0).best >= 9000),
    colours: () => new Set(ROW_COLORS).size === 5,
    sparks: () => (play(1), game.sparks.length > 10),
    clock: () => (play(1), game.timeLeft < 60 && game.timeLeft > 58),
  };
  localStorage.clear();
  return Object.fromEntries(Object.entries(probes).map(([id, probe]) => (fresh(), [id, probe()])));
}"""


@pytest.fixture(scope="module")
def page(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def open_build(page, run):
    def answer(route):
        path = urlsplit(route.request.url).path.strip("/") or "index.html"
        route.fulfill(path=run.folder / "implementation/dist" / path)

    page.unroute_all()
    page.route("**/*", answer)
    page.goto("http://game.localhost/")
    return page.locator("#game")


def test_game_is_played_by_keyboard_and_keeps_its_best_score(page, samples):
    game = open_build(page, samples["game-flawless"])

    page.keyboard.press("ArrowLeft")
    assert int(game.get_attribute("data-paddle-x")) < 400
    page.keyboard.press("Space")
    expect(game).not_to_have_attribute("data-score", "0", timeout=30_000)
    page.keyboard.press("p")
    expect(game).to_have_attribute("data-phase", "paused")
    score = game.get_attribute("data-score")
    page.reload()

    expect(game).to_have_attribute("data-best", score)
    expect(game).to_have_attribute("data-score", "0")


def test_game_starts_where_storage_is_denied(page, samples):
    strict = page.context.browser.new_page()
    strict.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException(); } })"
    )

    expect(open_build(strict, samples["game-flawless"])).to_have_attribute("data-phase", "title")


def test_every_verdict_on_the_game_is_what_playing_it_shows(page, samples, subtests):
    games = [run for run in samples.values() if run.plan.case == "brickline"]
    playable = [run for run in games if run.record["validation"]["loaded"]]
    assert len(playable) > 10

    for run in playable:
        with subtests.test(run.plan.name):
            open_build(page, run)
            found = page.evaluate(PROBES)
            said = {
                verdict["id"]: verdict["outcome"] == "PASS" for verdict in run.review()["verdicts"]
            }
            assert said == {verdict: found[verdict] for verdict in said}, run.plan.name


@pytest.mark.parametrize("name", ["puzzle", "puzzle-flawed"])
def test_puzzle_has_just_the_flaws_that_its_review_names(page, samples, name):
    faults = samples[name].plan.flaws
    grid = open_build(page, samples[name])
    across_the_edge = page.get_by_label("Lamp 4", exact=True)
    before = across_the_edge.get_attribute("aria-pressed")

    for key in ("ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)

    wrapped = across_the_edge.get_attribute("aria-pressed") != before
    assert wrapped == (flaws.WRAPPING_EDGES in faults)
    assert (grid.get_attribute("data-moves") == "0") == (flaws.UNCOUNTED_MOVES in faults)
