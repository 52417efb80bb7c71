"""Trades a token or a one-time link for a session cookie."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from app.api.credentials import SESSION_COOKIE
from app.console.visit import Visit
from models.limits import KIB
from models.operations.accounts import LIFETIMES, end_session, start_session
from models.refusals import InvalidInput, Unauthenticated
from models.vocabulary import TokenKind


async def show_form(visit: Visit) -> Response:
    """A link is spent by the form's POST alone, since chat programs fetch the links they show."""
    link, target = visit.parameter("link"), _own_path(visit.parameter("next"))
    return await visit.page("console/sign_in.html", link=link, target=target, fault=None)


async def sign_in(visit: Visit) -> Response:
    try:
        form = await visit.request.form(max_files=0, max_fields=4, max_part_size=16 * KIB)
    except HTTPException as error:
        raise InvalidInput(f"This is not the sign-in form. {error.detail}") from None
    target = _own_path(str(form.get("next", "")))
    try:
        session = await asyncio.to_thread(start_session, visit.cabinet.db, str(form.get("secret")))
    except Unauthenticated as refusal:
        return await visit.page(
            "console/sign_in.html", refusal.status, link=None, target=target, fault=refusal.message
        )
    await _end_session(visit)
    response = RedirectResponse(target, 303)
    response.set_cookie(
        SESSION_COOKIE,
        session.secret,
        max_age=int(LIFETIMES[TokenKind.SESSION].total_seconds()),
        httponly=True,
        samesite="lax",
        secure=visit.cabinet.links.console.startswith("https:"),
    )
    return response


async def sign_out(visit: Visit) -> Response:
    await _end_session(visit)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


async def _end_session(visit: Visit) -> None:
    if secret := visit.request.cookies.get(SESSION_COOKIE):
        await asyncio.to_thread(end_session, visit.cabinet.db, secret)


def _own_path(target: str | None) -> str:
    """Never another site's address. RedirectResponse escapes backslashes and control characters."""
    return target if target and target.startswith("/") and not target.startswith("//") else "/"
