import pytest
from playwright.sync_api import expect

from models.accounts.accounts import find_caller
from models.publishing import progress
from tests.support.browser.steps import confirm, press_button, sign_in
from tests.support.released import make_key
from tests.support.runs import GAME_FILES
from tests.support.workers import drain


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def console(page, served, factory):
    return sign_in(page, served, factory.token())


@pytest.mark.parametrize("workers", [True])
def test_a_preview_shows_what_would_leave_and_sends_nothing(page, console, factory):
    key = make_key()
    factory.report("one", files=GAME_FILES | {"implementation/src/config.js": f"key = '{key}'"})
    page.goto(f"{console}/runs/one")

    press_button(page, "Preview")

    expect(page.get_by_role("row", name="src/config.js")).to_contain_text("Redacted 1 secret")
    page.get_by_text("The build: 2 files").click()
    expect(page.get_by_text("index.html").filter(visible=True)).to_have_count(1)
    assert key not in page.content()
    assert factory.run("one").publication_status is None


def test_a_failed_publication_is_retried_and_then_withdrawn(page, console, factory, served):
    for run_id in ("one", "two", "three"):
        factory.review(factory.report(run_id))
        lease = factory.claim(factory.request_publish(run_id))
        progress.begin_task(factory.db, lease)
        progress.record_step(factory.db, lease, "push")
        progress.fail_task(factory.db, lease, "The host refused the token.")
    page.goto(console)
    page.get_by_role("link", name="Failed to publish 3").click()
    expect(page.locator("tbody")).to_contain_text("while pushing the source")
    expect(page.locator("tbody")).to_contain_text("The host refused the token.")

    press_button(page.locator("tbody tr").first, "Retry")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    drain(served)
    expect(page.locator("#standing")).to_have_text("Published")

    press_button(page, "Withdraw")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be recalled")
    confirm(page, "Withdraw", reason="A licence problem")
    expect(page.locator("#standing")).to_have_text("Withdrawn")
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_disabled()
    drain(served)
    expect(page.get_by_role("button", name="Publish again")).to_be_enabled()
    expect(page.get_by_text("Reason: A licence problem")).to_be_visible()

    page.goto(f"{console}/?list=failed")
    press_button(page, "Retry these 2")
    expect(page.get_by_text("Waiting for a worker")).to_have_count(2)


def test_a_new_account_signs_in_until_its_token_is_revoked(
    page, console, open_page, factory, check_accessible
):
    page.goto(f"{console}/accounts")
    press_button(page, "New account")
    page.get_by_label("Username").fill("reviewer-9")
    check_accessible(page)
    confirm(page, "Create")
    expect(page.get_by_label("Secret")).to_be_visible()
    token = page.get_by_label("Secret").input_value()
    with page.expect_event("load"):
        press_button(page, "Done")

    newcomer = open_page()
    newcomer.goto(f"{console}/queue")
    newcomer.get_by_label("Token").fill(token)
    newcomer.keyboard.press("Enter")
    expect(newcomer.get_by_role("heading", name="Review queue")).to_be_visible()

    row = page.get_by_role("row", name="reviewer-9")
    press_button(row, "Revoke")
    confirm(page, "Revoke")
    expect(row).to_contain_text("None")
    assert find_caller(factory.db, token) is None
    press_button(newcomer, "Review the next run")
    expect(newcomer.get_by_role("alert")).to_contain_text("Your session has ended.")

    page.get_by_role("link", name="Audit log").click()
    expect(page.locator("tbody tr").first).to_contain_text("Token revoked")
    press_button(page, "Signed in as operator")
    press_button(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("workers", [True])
def test_an_operator_redacts_a_secret_from_a_public_run(page, console, factory, check_accessible):
    files = GAME_FILES | {"implementation/notes.txt": "correct horse"}
    factory.request_publish(factory.report("one", state="timed_out", files=files))
    page.goto(f"{console}/runs/one/release")
    expect(page.locator("#standing")).to_have_text("Published")

    press_button(page, "Redact a secret")
    page.get_by_label("The secret's value").fill("correct horse")
    check_accessible(page)
    confirm(page, "Redact")

    expect(page.get_by_role("row", name="operator-secret implementation/notes.txt")).to_be_visible()
    expect(page.get_by_text("Staged again to take more out")).to_be_visible()
    expect(page.locator("[data-live]")).to_have_count(0)
    assert "horse" not in page.content()
