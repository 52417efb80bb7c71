"""Signing in and out, and the operators' pages of accounts and of the audit log."""

import asyncio
from datetime import datetime

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from app.api.guard import SESSION_COOKIE
from app.console.requests import Data, PageRequest
from models.accounts.accounts import LIFETIMES, end_session, start_session
from models.common.clock import now
from models.common.enums import Role, TokenKind
from models.common.limits import KIB
from models.common.refusals import InvalidInput, Unauthenticated

_ACCOUNTS = """{
  accounts { username role createdAt closed tokens { id kind createdAt expiresAt revokedAt } }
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
    return await request.render("console/sign_in.html", link=link, target=target, fault=None)


async def sign_in(request: PageRequest) -> Response:
    """Trade a token or a one-time link for a session cookie."""
    try:
        form = await request.http.form(max_files=0, max_fields=4, max_part_size=16 * KIB)
    except HTTPException as error:
        raise InvalidInput(f"This is not the sign-in form. {error.detail}") from None
    target = _own_path(str(form.get("next", "")))
    try:
        session = await asyncio.to_thread(
            start_session, request.cabinet.db, str(form.get("secret"))
        )
    except Unauthenticated as refusal:
        return await request.render(
            "console/sign_in.html", refusal.status, link=None, target=target, fault=refusal.message
        )
    await _end_session(request)
    response = RedirectResponse(target, 303)
    response.set_cookie(
        SESSION_COOKIE,
        session.secret,
        max_age=int(LIFETIMES[TokenKind.SESSION].total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.cabinet.links.console.startswith("https:"),
    )
    return response


async def sign_out(request: PageRequest) -> Response:
    await _end_session(request)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


async def _end_session(request: PageRequest) -> None:
    if secret := request.http.cookies.get(SESSION_COOKIE):
        await asyncio.to_thread(end_session, request.cabinet.db, secret)


def _own_path(target: str | None) -> str:
    """Return the target if it is a path on this site. The redirect escapes any backslash in it."""
    return target if target and target.startswith("/") and not target.startswith("//") else "/"


async def show_accounts(request: PageRequest) -> Response:
    request.require(Role.OPERATOR)
    accounts = (await request.query(_ACCOUNTS))["accounts"]
    for account in accounts:
        account["tokens"] = [token for token in account["tokens"] if _is_live(token)]
    return await request.render("console/accounts.html", accounts=accounts)


async def show_audit_log(request: PageRequest) -> Response:
    return await request.render("console/audit.html", log=await read_audit_log(request, None))


async def read_audit_log(request: PageRequest, run_id: str | None) -> Data:
    request.require(Role.OPERATOR)
    after = request.parameter("after")
    log = (await request.query(_AUDIT_LOG, runId=run_id, after=after))["auditLog"]
    return {**log, "isFirst": after is None}


def _is_live(token: Data) -> bool:
    expiry = token["expiresAt"]
    return not token["revokedAt"] and (not expiry or datetime.fromisoformat(expiry) > now())
