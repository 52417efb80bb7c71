"""The console on the demo's sample data. Each test changes runs of its own."""

import csv
import re

import pytest
from playwright.sync_api import expect

from app.demo.server import OPERATOR, serve_demo
from tests.support.browser.steps import confirm, press_button, sign_in
from tests.support.workers import is_idle, wait_until

TOUR = [
    *("/", "/?list=failed", "/queue", "/failures", "/accounts", "/audit", "/cases", "/models"),
    *("/models/sample/drift-mini", "/cases/brickline", "/cases/brickline?tab=items"),
    *("/cases/brickline?tab=agreement", "/cases/brickline?tab=about"),
    "/compare/models?a=sample/aurora-2&b=sample/drift-mini",
    *("/runs/{game-disputed}", "/runs/{game-disputed}/reviews", "/runs/{game-disputed}/events"),
    *("/runs/{game-disputed}/record", "/runs/{game-planted-key}/release", "/runs/{performance}"),
    *("/queue/{rush-to-review}", "/compare?run={game-good}&run={game-grey}", "/sign-in"),
]
IS_TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"
# A table may scroll sideways, but each row's first result shows without that.
CUT_RESULTS = """[...document.querySelectorAll(".table tr")]
  .flatMap(row => row.querySelector(".merit small, .badge") ?? [])
  .filter(e => e.getBoundingClientRect().right > e.closest(".table").getBoundingClientRect().right)
  .map(e => e.textContent.trim())"""


@pytest.fixture(scope="module")
def demo():
    with serve_demo(backend_bind="127.0.0.1:0", artifacts_bind="127.0.0.1:0") as served:
        wait_until(lambda: is_idle(served.cabinet.db))
        yield served


@pytest.fixture
def visit(page, demo):
    """`visit("/runs/{sprite}")` opens a page as the operator. Braces name a sample run."""
    url = sign_in(page, demo.cabinet, demo.tokens[OPERATOR])
    ids = {name: run.id for name, run in demo.runs.items()}
    return lambda path: page.goto(url + path.format_map(ids))


def test_a_game_is_played_reviewed_published_and_found_in_the_gallery(page, demo):
    run = demo.runs["game-to-review"]
    page.goto(demo.sign_in_link())
    page.get_by_role("button", name="Sign in with this link").press("Enter")
    page.get_by_role("link", name="Needs my review").click()
    page.locator(f'a[href="/runs/{run.id}"]').click()
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_disabled()
    expect(page.get_by_text("Review this run before publishing it.")).to_be_visible()
    page.get_by_role("link", name="Review this run").click()

    game = page.frame_locator("iframe").locator("canvas#game")
    expect(game).to_have_attribute("data-phase", "title")
    expect(page.get_by_label("Score so far")).to_have_text("25% 3 of 12 points")
    expect(page.get_by_role("group", name="Pause")).to_contain_text("Automated: fail")
    expect(page.get_by_text("The game has the keys")).to_be_visible()
    for key in ("Space", "ArrowLeft", "f"):
        page.keyboard.press(key)
    expect(game).not_to_have_attribute("data-phase", "title")
    expect(game).not_to_have_attribute("data-paddle-x", "400")
    expect(page.get_by_label("Score so far")).to_have_text("25% 3 of 12 points")

    press_button(page, "Answer with keys")
    page.keyboard.type("".join(v["outcome"][0].lower() for v in run.review()["verdicts"]) + "31w")
    expect(page.get_by_label("Score so far")).to_have_text("91.7% 11 of 12 points")
    expect(page.get_by_label("Rating so far")).to_have_text("Passable")
    page.keyboard.type("It does **not** pause.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".scorecard")).to_contain_text(re.compile(r"91\.7%.*Passable", re.S))
    expect(page.locator(".review strong")).to_have_text("not")

    press_button(page, "Publish")
    confirm(page, "Publish")
    expect(page.locator("#tasks")).to_contain_text("Succeeded")
    expect(page.locator("#standing")).to_have_text("Public")
    wait_until(lambda: is_idle(demo.cabinet.db))
    page.get_by_role("contentinfo").get_by_role("link", name="Public gallery").click()
    page.get_by_role("navigation", name="Site").get_by_role("link", name="Runs").click()
    link = page.locator(f'a[href*="{run.id}"]')
    wait_until(lambda: link.count() or not page.reload())  # The gallery follows the snapshot.
    link.first.click()
    expect(page.get_by_text("It does not pause.")).to_be_visible()
    press_button(page, "Play the build")
    expect(game).to_have_attribute("data-phase", "title")


def test_a_real_failure_is_published_and_a_token_refresh_dismissed(page, visit):
    visit("/failures")
    assert page.get_by_role("checkbox").count() == 5
    assert page.get_by_role("checkbox", checked=True).count() == 0

    refresh = page.get_by_role("article").filter(has_text="token could not be refreshed")
    press_button(refresh, "Dismiss")
    confirm(page, "Dismiss", reason="A token refresh")
    expect(refresh).to_have_count(0)
    page.get_by_role("article").filter(has_text="outgrew").get_by_role("checkbox").check()
    press_button(page, "Publish selected")
    confirm(page, "Publish")
    expect(page.locator("#standing")).to_have_text("Public")
    page.get_by_role("link", name="sample/ember-8b:free").click()
    expect(page.get_by_role("row", name="Harness error 1 16.7%")).to_be_visible()

    visit("/?list=dismissed")
    page.get_by_role("row", name="A token refresh").get_by_role("link").first.click()
    page.get_by_role("link", name="Record", exact=True).click()
    press_button(page, "Prune")
    confirm(page, "Delete")
    expect(page.get_by_text("or were pruned")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    press_button(page, "Undo dismissal")
    expect(page.locator("#standing")).to_have_text("Private")


def test_a_selection_is_published_once_nothing_in_it_is_blocked(page, visit, demo):
    def box(name):
        return page.locator(f'[type="checkbox"][value="{demo.runs[name].id}"]')

    visit("/")
    for name in ("game-to-publish", "performance-to-publish", "audio-to-review"):
        box(name).check()
    expect(page.get_by_role("button", name="Publish selected")).to_be_disabled()
    expect(page.get_by_role("status")).to_contain_text("1 cannot be published.")
    expect(
        page.get_by_role("row")
        .filter(has_text="Review this run before")
        .filter(has=page.locator(":checked"))
    ).to_have_count(1)

    box("audio-to-review").uncheck()
    press_button(page, "Publish selected")
    confirm(page, "Publish")

    expect(page.get_by_role("status")).to_have_text("2 of 2 public")


def test_both_reference_tabs_play_at_once_and_with_no_caveat(page, visit):
    visit("/cases/brickline")
    page.get_by_role("link", name="Reference").click()
    expect(page.frame_locator("iframe").locator("#game")).to_have_attribute("data-phase", "title")
    assert "unedited" not in page.locator("main").inner_text().lower()
    press_button(page, "Fullscreen")
    expect(page.locator(".stage:fullscreen")).to_be_visible()
    press_button(page, "Fullscreen")
    expect(page.locator(".stage:fullscreen")).to_have_count(0)
    page.get_by_role("link", name="Rush").click()
    expect(page.get_by_role("link", name="Reference")).to_have_count(0)

    visit("/cases/slime-hop?tab=reference")
    frames = page.locator(".reference img")
    assert frames.count() >= 4
    assert frames.evaluate_all("all => Promise.all(all.map(each => each.decode())).then(() => 1)")


def test_the_policy_lets_a_private_voxel_model_load(page, visit):
    page.emulate_media(reduced_motion="reduce")
    visit("/runs/{voxel-model-to-publish}")

    expect(page.locator("tcab-voxel[data-ready] canvas").first).to_be_visible()


def test_two_runs_are_played_side_by_side(page, visit, demo):
    visit("/?case=brickline&status=published")
    for name in ("game-good", "game-grey"):
        page.locator(f'[value="{demo.runs[name].id}"]').check()
    press_button(page, "Compare two")
    games = [page.frame_locator("iframe >> nth=" + n).locator("#game") for n in "01"]

    for game in games:
        page.get_by_role("button", name="Play the build").first.click()
        expect(game).to_have_attribute("data-phase", "title")
    page.frames[2].wait_for_function("document.hasFocus()")
    page.keyboard.press("Space")

    expect(games[1]).not_to_have_attribute("data-phase", "title")
    expect(games[0]).to_have_attribute("data-phase", "title")
    expect(page.get_by_role("row", name="Best score")).to_contain_text(
        re.compile("Pass.*Fail", re.S)
    )


def test_filters_go_into_the_address_and_the_download(page, visit):
    visit("/")
    page.get_by_label("Case").select_option("Glowgrid")
    page.get_by_label("Sort by").select_option("Lowest cost")
    press_button(page, "Apply")
    expect(page).to_have_url(re.compile(r"/\?case=glowgrid&sort=lowest_cost$"))

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()

    rows = download.value.path().read_text().splitlines()
    cells = list(csv.DictReader(rows))
    assert {row["caseSlug"] for row in cells} == {"glowgrid"}
    costs = [float(row["cost"]) for row in cells]
    assert costs == sorted(costs)


def test_every_page_is_accessible_and_fits_a_phone(page, visit, check_accessible, subtests):
    for number, path in enumerate(TOUR):
        with subtests.test(path):
            page.set_viewport_size({"width": 1280, "height": 800})
            page.emulate_media(color_scheme=("light", "dark")[number % 2])
            assert visit(path).ok
            check_accessible(page)
            page.set_viewport_size({"width": 360, "height": 740})
            assert not page.evaluate(IS_TOO_WIDE), path
            assert page.evaluate(CUT_RESULTS) == [], path


def test_the_chosen_theme_outlasts_the_page(page, visit):
    visit("/cases")
    press_button(page, "Switch between light and dark")
    visit("/models")

    expect(page.locator("html")).to_have_css("color-scheme", "dark")
