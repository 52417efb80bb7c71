"""Drafts across two browsers, stale tabs, and a network that is cut or stalls."""

import pytest
from playwright.sync_api import expect

from tests.support.browser.steps import press_button, sign_in
from tests.support.operations import run_field
from tests.support.runs import GAME_FILES

API = "**/graphql"


def with_game(script):
    return GAME_FILES | {"implementation/dist/assets/game.js": script}


@pytest.fixture(scope="module")
def shared_database():
    return "sqlite"


@pytest.fixture(scope="module")
def shared(serve_shared):
    return serve_shared()


@pytest.fixture
def factory(shared):
    return shared.factory


@pytest.fixture
def run_id(factory):
    return factory.report(files=with_game("// The first."), model="acme/hidden")


@pytest.fixture
def open_review(open_page, factory, run_id):
    """`open_review()` opens the run's review screen in a new browser, or else in `page`."""

    def open_review(page=None):
        page = page or open_page()
        console = sign_in(page, factory.cabinet, factory.token("reviewer"))
        page.goto(f"{console}/runs/{run_id}/review")
        return page

    return open_review


@pytest.fixture
def stored(shared, run_id):
    """`stored()` is the writeup of the backend's draft."""

    def stored(by="reviewer"):
        draft = run_field(shared.api_as(by), run_id, "myDraft")["myDraft"]
        return draft and draft["writeup"]

    return stored


@pytest.fixture
def write_offline(open_review, watcher):
    """`write_offline(text)` is a browser that left the screen before it could send the text."""

    def write_offline(text):
        page = open_review()
        page.context.set_offline(True)
        write(page, text, "in this browser alone")
        # The request that a closing page sends escapes Chromium's offline mode.
        page.evaluate("void (fetch = () => Promise.reject(new TypeError()))")
        page.goto("about:blank")
        assert all("DISCONNECTED" in each for each in watcher.take())
        page.context.set_offline(False)
        return page

    return write_offline


def writeup(page):
    return page.get_by_label("Writeup")


def write(page, text, status="Draft saved."):
    writeup(page).fill(text)
    expect(page.locator("[data-saved]")).to_contain_text(status)


def complete(page):
    press_button(page, "Answer with keys")
    page.keyboard.type("ppppp2wFine.")


def test_a_stale_tab_replaces_a_draft_only_when_told_to_and_all_can_be_undone(
    open_review, stored, check_accessible
):
    stale, other = open_review(), open_review()
    write(other, "A finished draft")

    stale.get_by_role("radio", name="Fail").first.click()
    expect(stale.get_by_role("alert").filter(has_text="another draft")).to_contain_text("3 words")
    assert stored() == "A finished draft"
    check_accessible(stale)
    press_button(stale, "Open the other draft")
    write(stale, "A finished draft, improved")

    write(other, "Second thoughts", "in this browser alone")
    press_button(other, "Go on with this draft")
    expect(other.get_by_text("Draft saved.")).to_be_visible()
    assert stored() == "Second thoughts"

    press_button(other, "Discard the draft")
    expect(other.get_by_text("A draft is kept as you work.")).to_be_visible()
    other.reload()
    assert (stored(), writeup(other).input_value()) == (None, "")
    for words, text in (("4", "A finished draft, improved"), ("2", "Second thoughts")):
        press_button(
            other.get_by_role("listitem").filter(has_text=f"{words} words"), "Bring it back"
        )
        expect(other.get_by_text("Draft saved.")).to_be_visible()
        assert stored() == writeup(other).input_value() == text


def test_work_done_offline_is_listed_and_sent_when_its_page_opens_again(
    write_offline, stored, factory, run_id
):
    page, queue = write_offline("Written on a train"), f"{factory.cabinet.links.console}/queue"

    page.goto(queue)
    assert stored() is None
    page.get_by_role("link", name="A draft that is not sent yet").click()

    expect(page.get_by_text("Draft saved.")).to_be_visible()
    assert stored() == "Written on a train"
    page.goto(queue)
    expect(page.locator(f'#drafts a[href="/queue/{run_id}"]')).to_have_text("Rally")
    assert "acme/" not in page.content()


def test_a_stalled_save_neither_holds_up_the_review_nor_outlives_it(open_review, shared, stored):
    page, stalled = open_review(), []

    def deliver():
        sent = stalled[0].request.post_data_json
        return shared.api_as("reviewer").ask(sent["query"], **sent["variables"])

    page.route(API, lambda route: stalled.append(route), times=1)
    with page.expect_request(API):
        complete(page)
    writeup(page).fill("Final.")
    # The backend stores the save, and its answer never comes.
    assert "errors" not in deliver()

    press_button(page, "Submit review")

    expect(page.locator(".review")).to_contain_text("Final.")
    assert deliver()["errors"][0]["extensions"]["code"] == "CONFLICT"
    assert stored() is None


def test_an_old_draft_never_takes_the_place_of_the_submitted_review(
    open_review, write_offline, factory, run_id
):
    page = write_offline("Half a thought")
    factory.review(run_id, writeup="The first.")

    open_review(page)
    expect(writeup(page)).to_have_value("The first.")
    expect(page.get_by_text("A draft is set aside")).to_contain_text("3 words")

    factory.review(run_id, writeup="The second.")
    write(page, "The third.", "in this browser alone")
    press_button(page, "Replace review")
    expect(page.get_by_text("You submitted a review after this draft began")).to_be_visible()
    press_button(page, "Go on with this draft")
    press_button(page, "Replace review")
    page.get_by_role("link", name="Reviews").click()
    page.locator("summary", has_text="Revision 2").click()
    expect(page.get_by_text("The second.")).to_be_visible()
    expect(page.get_by_text("The third.")).to_be_visible()


def test_a_review_waits_for_its_own_account_and_for_a_look_at_new_files(
    open_review, factory, run_id, stored
):
    page = open_review()
    complete(page)
    expect(page.get_by_text("Draft saved.")).to_be_visible()

    page.context.clear_cookies()
    write(page, "Signed out.", "Your session has ended.")
    sign_in(page, factory.cabinet, factory.token("reviewer-2"))
    press_button(page, "Submit review")
    expect(page.locator("[data-fault]")).to_contain_text("now signed in as reviewer-2")
    assert stored(by="reviewer-2") is None

    sign_in(page, factory.cabinet, factory.token("reviewer"))
    factory.upload(run_id, with_game("// The second."))
    press_button(page, "Submit review")
    press_button(page, "Load the new files")
    expect(page.get_by_text("This draft was begun on other files")).to_be_visible()
    press_button(page, "Submit review")
    expect(page.get_by_text("Choose below before you submit.")).to_be_visible()
    assert factory.run(run_id).review_count == 0

    press_button(page, "I have checked my answers")
    press_button(page, "Submit review")
    expect(page.locator(".review")).to_contain_text("Signed out.")
