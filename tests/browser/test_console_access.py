"""Handing access over, ending it, and signing in again."""

import httpx
import pytest
from playwright.sync_api import expect

from models.accounts.accounts import find_caller, issue_token, revoke_access
from models.common.enums import TokenKind
from tests.support.browser.steps import confirm, press_button, sign_in


@pytest.fixture
def database():
    return "sqlite"


def create_account(page, username, role):
    press_button(page, "New account")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Role").select_option(role)
    confirm(page, "Create")


def test_a_reviewer_gets_a_link_and_is_signed_in_until_an_operator_ends_it(
    open_page, served, factory, check_accessible
):
    page, newcomer = open_page(permissions=["clipboard-read"]), open_page()
    page.goto(f"{sign_in(page, served, factory.token())}/accounts")
    create_account(page, "driver-9", "DRIVER")
    token = page.get_by_role("dialog", name="Permanent token for driver-9").get_by_role("textbox")
    assert find_caller(factory.db, token.input_value()).username == "driver-9"
    with page.expect_event("load"):
        press_button(page, "Done")
    create_account(page, "reviewer-9", "REVIEWER")
    press_button(page.get_by_role("dialog", name="Sign-in link for reviewer-9"), "Copy")
    check_accessible(page)
    newcomer.goto(page.evaluate("navigator.clipboard.readText()"))

    # The backend takes a first click, whose answer never reaches the browser.
    cookies = {each["name"]: each["value"] for each in newcomer.context.cookies()}
    form = {"secret": newcomer.url.partition("link=")[2]}
    assert httpx.post(newcomer.url, data=form, cookies=cookies, verify=False).status_code == 303
    press_button(newcomer, "Sign in with this link")
    newcomer.get_by_role("link", name="Review queue").click()

    with page.expect_event("load"):
        press_button(page, "Done")
    row = page.get_by_role("row", name="reviewer-9")
    expect(row.get_by_role("listitem")).to_contain_text(["from a link"])
    press_button(row, "Revoke all")
    confirm(page, "Revoke all")
    expect(row).to_contain_text("None")
    press_button(newcomer, "Review the next run")
    expect(newcomer.locator("#session")).to_contain_text("Your session has ended.")

    press_button(page.get_by_role("row", name="driver-9"), "Revoke")
    expect(page.get_by_role("dialog")).to_contain_text("Token ")
    with page.expect_event("load"):
        confirm(page, "Revoke")
    page.get_by_role("link", name="Audit log").click()
    expect(page.locator("tbody tr")).to_contain_text(["Token revoked", "Access revoked"])
    press_button(page, "Signed in as operator")
    press_button(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_an_ended_session_says_so_and_signing_in_again_keeps_the_work(
    page, served, factory, watcher, check_accessible
):
    factory.request_publish(factory.report("live", state="hung"))
    factory.report("failed", state="hung")
    console = sign_in(page, served, factory.token())
    following = page.context.new_page()
    following.goto(f"{console}/runs/live/release")
    page.goto(f"{console}/failures")
    press_button(page.get_by_role("article").filter(has_text="Private"), "Dismiss")
    revoke_access(factory.db, "operator", by=None)

    expect(following.get_by_role("button", name="Sign in again")).to_be_visible()
    assert following.url.endswith("/release")
    confirm(page, "Dismiss", reason="A long reason")
    press_button(page.get_by_role("dialog"), "Sign in again")
    again = page.get_by_role("dialog", name="Sign in again as operator")
    again.get_by_label("Token or link").fill("tcab_wrong")
    press_button(again, "Sign in")
    expect(again.get_by_role("alert")).to_contain_text("This token or link is not valid.")
    assert ["401" in each for each in watcher.take()] == [True]
    check_accessible(page)
    link = issue_token(factory.db, "operator", TokenKind.SIGN_IN_LINK, by=None).secret
    again.get_by_label("Token or link").fill(served.links.sign_in(link))
    press_button(again, "Sign in")

    for each in (page, following):
        expect(each.get_by_role("button", name="Sign in again")).to_have_count(0)
    following.close()
    with page.expect_event("load"):
        confirm(page, "Dismiss")
    page.goto(f"{console}/?list=dismissed")
    expect(page.get_by_role("row", name="A long reason")).to_be_visible()
