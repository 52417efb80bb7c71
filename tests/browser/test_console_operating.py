import pytest
from playwright.sync_api import expect

from models.publishing import progress, requests
from models.runs import dismissal
from models.tables.publishing import Reconciliation, Surface
from tests.support.browser.steps import confirm, press_button, sign_in
from tests.support.released import make_key
from tests.support.runs import GAME_FILES
from tests.support.workers import drain


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def console(page, served, factory):
    yield sign_in(page, served, factory.token())
    # A page that follows live work would go on asking a server that has stopped.
    page.close()


@pytest.mark.parametrize("workers", [True])
def test_a_preview_shows_what_would_leave_and_sends_nothing(page, console, factory):
    key = make_key()
    factory.report("one", files=GAME_FILES | {"implementation/src/config.js": f"key = '{key}'"})
    page.goto(f"{console}/runs/one")

    press_button(page, "Preview")

    expect(page.get_by_role("row", name="src/config.js repository")).to_contain_text(
        "Redacted 1 secret"
    )
    page.get_by_text("The build: 2 files").click()
    expect(page.get_by_text("index.html").filter(visible=True)).to_have_count(1)
    assert key not in page.content()
    assert factory.run("one").publication_status is None


def test_a_record_is_amended_from_its_tab(page, console, factory):
    factory.published("one", model="sample/typo", tokens=2**60 + 1)
    page.goto(f"{console}/runs/one/record")
    press_button(page, "Amend")
    dialog = page.get_by_role("dialog")
    field = dialog.get_by_label("The corrected record")
    record = field.input_value()
    dialog.get_by_label("Reason").fill("A typing error.")

    for text, fault in ((record[:-1], "not valid JSON"), (record.replace('"one"', '"two"'), "id")):
        field.fill(text)
        press_button(dialog, "Amend")
        expect(dialog.get_by_role("alert")).to_contain_text(fault)
    field.fill(record.replace("sample/typo", "sample/one"))
    press_button(dialog, "Amend")

    expect(page.locator("summary", has_text="A typing error.")).to_be_visible()
    run = factory.run("one")
    assert (run.model_id, run.output_tokens) == ("sample/one", 2**60 + 1)


def test_a_failed_publication_is_retried_and_then_withdrawn(page, console, factory, served):
    for run_id in ("one", "two", "three"):
        factory.review(factory.report(run_id))
        lease = factory.claim(factory.request_publish(run_id))
        progress.begin_task(factory.db, lease)
        progress.record_step(factory.db, lease, "push")
        progress.fail_task(factory.db, lease, "The host refused the token.")
    page.goto(console)
    page.get_by_role("link", name="Failed publications 3").click()
    expect(page.locator("tbody")).to_contain_text("while pushing the source")
    expect(page.locator("tbody")).to_contain_text("The host refused the token.")

    press_button(page.locator("tbody tr").first, "Retry")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    drain(served)
    expect(page.locator("#standing")).to_have_text("Public")

    press_button(page, "Withdraw")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be recalled")
    confirm(page, "Withdraw", reason="A licence problem")
    expect(page.locator("#standing")).to_have_text("Being removed")
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_disabled()
    drain(served)
    expect(page.locator("#standing")).to_have_text("Withdrawn")
    expect(page.get_by_role("button", name="Publish again")).to_be_enabled()
    expect(page.get_by_text("Reason: A licence problem")).to_be_visible()

    page.goto(f"{console}/?list=failed")
    press_button(page, "Retry these 2")
    expect(page.get_by_text("Waiting for a worker")).to_have_count(2)


def test_a_run_that_turns_public_gets_its_links_without_a_reload(page, console, factory, served):
    factory.request_publish(factory.report("one", state="timed_out"))
    page.goto(f"{console}/runs/one")
    expect(page.locator("#standing")).to_have_text("Publishing")

    drain(served)

    expect(page.get_by_role("link", name="Public build")).to_be_visible()
    expect(page.locator("#details")).to_contain_text("Published")


def test_a_batch_keeps_its_ticks_and_marks_the_rows_that_block_it(page, console, factory):
    for name in ("first", "second", "stale", "refresh"):
        factory.report(name, state="hung", files=None, detail=f"The {name} one.")
    first, second, stale, refresh = (
        page.get_by_role("article").filter(has_text=f"The {name} one.")
        for name in ("first", "second", "stale", "refresh")
    )
    page.goto(f"{console}/failures")
    for card in (first, second, stale):
        card.get_by_role("checkbox").check()

    press_button(stale, "Dismiss")
    confirm(page, "Cancel", reason="Meant for another run")
    press_button(refresh, "Dismiss")
    expect(page.get_by_role("dialog").get_by_label("Reason")).to_be_empty()
    confirm(page, "Dismiss", reason=" ")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "reason must not be empty."
    )
    confirm(page, "Dismiss", reason="A token refresh")
    expect(refresh).to_have_count(0)
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(3)

    dismissal.dismiss_run(factory.db, "stale", "Not: the model", by=factory.caller())
    press_button(page, "Publish selected")
    expect(page.get_by_role("dialog")).to_contain_text("Publish 3 runs?")
    confirm(page, "Publish")
    expect(stale.get_by_text("This run was dismissed (Not: the model).")).to_be_visible()
    confirm(page, "Cancel")
    expect(page.get_by_role("button", name="Publish selected")).to_be_disabled()
    press_button(page, "Untick the marked")
    press_button(page, "Publish selected")
    confirm(page, "Publish")
    expect(page.get_by_role("heading", name="Publishing 2 runs")).to_be_visible()

    page.goto(f"{console}/?list=dismissed")
    press_button(page.get_by_role("row", name="A token refresh"), "Undo dismissal")
    expect(page.get_by_role("row", name="A token refresh")).to_have_count(0)


def test_each_unsettled_surface_has_its_action(page, console, factory, check_accessible):
    requests.request_withdrawal(factory.db, factory.published("stuck"), "Key", by=factory.caller())
    factory.mark_surface("stuck", "repository", "removing", stuck=True, error="No such token.")
    factory.mark_surface(factory.published("hidden"), "repository", "missing")
    factory.mark_surface("lost", "build", "untracked")
    factory.mark_surface(factory.report("restored"), "repository", "untracked", name="tcab-found")
    dismissal.dismiss_run(factory.db, "restored", None, by=factory.caller())
    page.goto(console)
    page.get_by_role("link", name="Unsettled at hosts 5").click()
    check_accessible(page)

    press_button(page.get_by_role("row", name="No such token."), "Try again now")
    expect(page.get_by_text("Removal stuck")).to_have_count(0)
    for name in ("does not have this run", "tcab-found"):
        press_button(page.get_by_role("row", name=name), "Take down")
        with page.expect_event("load"):
            page.get_by_role("dialog").get_by_label("Reason").fill("Not ours to show")
            page.keyboard.press("Enter")
    press_button(page, "Put back")
    confirm(page, "Put back")

    expect(page.get_by_text("Waiting for a worker to compare")).to_be_visible()
    removing = {each.run_id for each in factory.rows(Surface) if each.state == "removing"}
    assert removing == {"stuck", "lost", "restored"}
    assert [each.restores for each in factory.rows(Reconciliation)] == [True]


@pytest.mark.parametrize("workers", [True])
def test_an_operator_redacts_a_secret_from_a_public_run(page, console, factory, check_accessible):
    files = GAME_FILES | {"implementation/notes.txt": "correct horse"}
    factory.request_publish(factory.report("one", state="timed_out", files=files))
    page.goto(f"{console}/runs/one/release")
    expect(page.locator("#standing")).to_have_text("Public")

    press_button(page, "Redact a secret")
    page.get_by_label("The secret's value").fill("correct horse")
    check_accessible(page)
    confirm(page, "Redact")

    expect(page.get_by_role("row", name="operator-secret implementation/notes.txt")).to_be_visible()
    expect(page.get_by_text("Staged again to take more out")).to_be_visible()
    expect(page.locator("[data-live]")).to_have_count(0)
    assert "horse" not in page.content()
