import re

import pytest
from playwright.sync_api import expect

from models.common.enums import Rating
from tests.support.browser.steps import confirm, press_button, sign_in
from tests.support.runs import GAME_FILES

# It notes keys and stops none, so the browser would scroll for them.
CARELESS_GAME = GAME_FILES | {
    "implementation/dist/assets/game.js": "onkeyup = (e) => (document.title = e.key)"
}
SIZE = "(frame) => [frame.clientWidth, frame.clientHeight]"


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def visit(page, served, factory):
    """`visit(path, by=)` opens a page as that account. The run `one` is there to review."""
    factory.report("one", files=CARELESS_GAME, model="acme/first", finished="2026-07-01T00:00:00Z")

    def visit(path, by="reviewer"):
        page.goto(sign_in(page, served, factory.token(by)) + path)

    return visit


def choice(page, question, answer):
    return page.get_by_role("group", name=question).get_by_role("radio", name=answer)


def test_keys_in_the_game_never_scroll_the_page_or_set_a_verdict(page, visit):
    page.set_viewport_size({"width": 600, "height": 600})
    visit("/runs/one/review")
    size = page.locator("iframe").evaluate(SIZE)
    page.locator("iframe").click()
    expect(page.locator(".stage")).to_contain_class("has-keys")
    before = page.evaluate("scrollY")

    for key in ("Space", "ArrowDown", "PageDown", "End", "p"):
        page.keyboard.press(key, delay=50)
    page.frames[1].wait_for_function("document.title === 'p'", polling=20)

    assert (page.evaluate("scrollY"), page.locator("iframe").evaluate(SIZE)) == (before, size)
    assert page.get_by_role("radio", checked=True).count() == 0
    page.get_by_role("heading", level=1).click()
    page.keyboard.press("Alt+c")
    page.keyboard.press("p")
    expect(choice(page, "The ball is served", "Pass")).to_be_checked()
    expect(page.get_by_text("Draft saved.")).to_be_visible()
    page.locator("iframe").click(force=True)
    expect(page.locator(".stage")).to_contain_class("has-keys")
    page.mouse.move(5, 300)
    page.mouse.wheel(0, 800)
    expect(page.get_by_role("heading", level=1)).not_to_be_in_viewport()


def test_an_incomplete_review_says_what_is_missing(page, visit, factory, check_accessible):
    visit("/runs/one/review")
    press_button(page, "Answer with keys")
    page.keyboard.type("ppjf")
    expect(page.get_by_label("Score so far")).to_have_text("33.3% 1.33 of 4 points")
    expect(page.get_by_text("Missing: 2 verdicts, 1 rating, the writeup")).to_be_visible()
    expect(page.get_by_text("Draft saved.")).to_be_visible()

    press_button(page, "Submit review")

    expect(page.get_by_role("group", name="Bottom")).to_be_in_viewport()
    expect(page.locator(".question.current")).to_have_attribute("data-point", "bounce.bottom")
    assert factory.run("one").review_count == 0
    check_accessible(page)


def test_the_queue_is_blind_until_the_review_is_in_and_can_skip(page, visit, factory):
    factory.report("two", files=CARELESS_GAME, model="acme/second")
    visit("/queue")
    expect(page.get_by_text("2 runs are waiting for you.")).to_be_visible()
    assert "sieve" not in page.get_by_role("combobox").inner_text()
    page.get_by_role("combobox").select_option("gem")
    expect(page.get_by_text("Your queue is empty for this case.")).to_be_visible()
    page.get_by_role("combobox").select_option("")
    press_button(page, "Review the next run")
    expect(page).to_have_url(re.compile("/queue/one$"))
    press_button(page, "Skip this run")
    page.wait_for_url("**/queue/two")
    assert "acme/" not in page.content()

    press_button(page, "Answer with keys")
    page.keyboard.type("ppppp2wFine.")
    press_button(page, "Submit review")

    expect(page.get_by_text("This was acme/second, driven by codex.")).to_be_visible()
    press_button(page, "Review the next run")
    expect(page.get_by_text("Your queue is empty.")).to_be_visible()


def test_disagreement_is_shown_and_a_review_is_set_aside_and_restored(page, visit, factory):
    factory.review("one", by="operator")
    factory.review("one", by="reviewer", fail=["tally"], rating=Rating.BROKEN)
    factory.mark_published("one")
    visit("/cases/rally?tab=agreement", by="operator")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"counted.*\s0%", re.S))
    visit("/runs/one/reviews", by="operator")
    differences = page.get_by_role("region", name="Disagreements").locator("tbody tr")
    expect(differences).to_have_text([re.compile(r"Great\s+Broken"), re.compile(r"Pass\s+Fail")])

    press_button(page, "Exclude")
    confirm(page, "Exclude", reason="Played another build")
    expect(page.locator(".scorecard")).to_contain_text("100%")
    expect(page.get_by_text("Excluded: Played another build")).to_be_visible()
    press_button(page, "Retract")
    confirm(page, "Retract", reason="Too hasty")
    expect(page.get_by_role("dialog")).to_contain_text("the last review of a published run")
    confirm(page, "Cancel")

    press_button(page, "Restore")
    expect(page.locator(".scorecard")).to_contain_text("75%")
    page.wait_for_load_state()
    press_button(page, "Retract")
    confirm(page, "Retract", reason="Too hasty")
    expect(page.locator(".scorecard")).to_contain_text("50%")
    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody tr").first).to_contain_text("operator: Too hasty")
