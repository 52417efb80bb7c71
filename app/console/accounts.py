"""Signing in and out, and the operators' pages of accounts and of the audit log."""

import asyncio
import secrets
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from app.api.guard import SESSION_COOKIE
from app.console.requests import Data, PageRequest
from models.accounts.accounts import LIFETIMES, end_session, start_session
from models.common.enums import Role, TokenKind
from models.common.limits import KIB
from models.common.refusals import InvalidInput, Unauthenticated

# A random value that tells the browser which used a link from every other. It grants nothing.
_BROWSER_COOKIE = "tcab_browser"

_ACCOUNTS = """{
  accounts {
    username role createdAt closed
    validTokens { id kind createdAt expiresAt begunWith { id kind } }
  }
}"""
_AUDIT_LOG = """query ($runId: ID, $after: String) {
  auditLog(runId: $runId, first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { at action runId detail account { username } }
  }
}"""


async def show_sign_in(request: PageRequest) -> Response:
    """Show the form. Only its POST uses up a link, since chat programs fetch links to preview."""
    link, target = request.parameter("link"), _own_path(request.parameter("next"))
    response = await request.render("console/sign_in.html", link=link, target=target, fault=None)
    browser_key = request.http.cookies.get(_BROWSER_COOKIE) or secrets.token_hex()
    _set_cookie(request, response, _BROWSER_COOKIE, browser_key, TokenKind.SIGN_IN_LINK)
    return response


async def sign_in(request: PageRequest) -> Response:
    """Trade a token or a one-time link for a session cookie."""
    try:
        form = await request.http.form(max_files=0, max_fields=4, max_part_size=16 * KIB)
    except HTTPException as error:
        raise InvalidInput(f"This is not the sign-in form. {error.detail}") from None
    target = _own_path(str(form.get("next", "")))
    secret, cookies = _pasted_secret(str(form.get("secret"))), request.http.cookies
    try:
        session = await asyncio.to_thread(
            start_session, request.cabinet.db, secret, cookies.get(_BROWSER_COOKIE)
        )
    except Unauthenticated as refusal:
        return await request.render(
            "console/sign_in.html", refusal.status, link=None, target=target, fault=refusal.message
        )
    if cookies.get(SESSION_COOKIE) != session.secret:
        await _end_session(request)
    response = RedirectResponse(target, 303)
    _set_cookie(request, response, SESSION_COOKIE, session.secret, TokenKind.SESSION)
    return response


async def sign_out(request: PageRequest) -> Response:
    await _end_session(request)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    response.delete_cookie(_BROWSER_COOKIE)
    return response


async def _end_session(request: PageRequest) -> None:
    if secret := request.http.cookies.get(SESSION_COOKIE):
        await asyncio.to_thread(end_session, request.cabinet.db, secret)


def _set_cookie(
    request: PageRequest, response: Response, name: str, value: str, lasts_like: TokenKind
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(LIFETIMES[lasts_like].total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.cabinet.links.console.startswith("https:"),
    )


def _pasted_secret(text: str) -> str:
    """Return the secret of a whole sign-in link, or else the text as it is."""
    return parse_qs(text.partition("?")[2]).get("link", [text])[0]


def _own_path(target: str | None) -> str:
    """Return the target if it is a path on this site. The redirect escapes any backslash in it."""
    return target if target and target.startswith("/") and not target.startswith("//") else "/"


async def show_accounts(request: PageRequest) -> Response:
    request.require(Role.OPERATOR)
    accounts = (await request.query(_ACCOUNTS))["accounts"]
    return await request.render("console/accounts.html", accounts=accounts)


async def show_audit_log(request: PageRequest) -> Response:
    return await request.render("console/audit.html", log=await read_audit_log(request, None))


async def read_audit_log(request: PageRequest, run_id: str | None) -> Data:
    request.require(Role.OPERATOR)
    after = request.parameter("after")
    log = (await request.query(_AUDIT_LOG, runId=run_id, after=after))["auditLog"]
    return {**log, "isFirst": after is None}
