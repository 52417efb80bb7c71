"""Steps that many tests of the console take."""

from app.api.guard import SESSION_COOKIE
from models.accounts.accounts import start_session


def sign_in(page, cabinet, token):
    """Give the page's browser a session without the form, and return the console's URL."""
    session = start_session(cabinet.db, token).secret
    cookie = {"name": SESSION_COOKIE, "value": session, "httpOnly": True, "sameSite": "Lax"}
    page.context.add_cookies([{**cookie, "url": cabinet.links.console}])
    return cabinet.links.console


def press_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name, reason=None):
    """Answer the dialog that is open."""
    dialog = page.get_by_role("dialog")
    if reason:
        dialog.get_by_label("Reason").fill(reason)
    press_button(dialog, name)
