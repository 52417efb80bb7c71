"""Reads a request's token, checks its host and origin, and answers a request that is refused."""

import json
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from models.common.refusals import Forbidden
from models.config.settings import Settings, is_localhost_or_ip, origin_of
from resolvers.engine.errors import explain_exception

SESSION_COOKIE = "tcab_session"


_PROBES = ("/healthz", "/readyz", "/metrics")


def find_bearer(authorization: object) -> str | None:
    scheme, _, secret = str(authorization or "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def find_token(request: HTTPConnection) -> str | None:
    """Return the bearer token, or else the console's session cookie."""
    headers = dict(request.scope["headers"])  # Starlette is slow to find that one is missing.
    if authorization := headers.get(b"authorization"):
        return find_bearer(authorization.decode("latin-1"))
    return request.cookies.get(SESSION_COOKIE) if b"cookie" in headers else None


def check_not_embedded(request: HTTPConnection) -> None:
    """Refuse a GET that another origin's page sent as an image, a script, a frame or a link.

    Such a request has no `Origin` for `OriginGuard` to check, and may still have the cookie.
    """
    site = request.headers.get("sec-fetch-site")
    if site in ("same-site", "cross-site") and "origin" not in request.headers:
        raise Forbidden("A page of another origin must send its queries with `fetch` and CORS.")


def refusal_response(exception: Exception) -> Response:
    error = explain_exception(exception)
    status = (error.extensions or {})["status"]
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(
        json.dumps({"errors": [error.formatted]}), status, challenge, "application/json"
    )


class OriginGuard:
    """Refuses a Host that is not ours (DNS rebinding) and an Origin that is not allowed."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        own = [origin_of(settings.public_url)] if settings.public_url else []
        self._origins = {*settings.allowed_origins, *own}
        self._names = {settings.backend_bind.host}
        self._names |= {str(urlsplit(origin).hostname) for origin in self._origins}
        self._cached_fault = lru_cache(maxsize=256)(self._find_fault)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        fault = self._cached_fault(headers.get(b"host", b""), headers.get(b"origin"))
        if fault is None or scope["path"] in _PROBES:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal_response(Forbidden(fault))(scope, receive, send)

    def _find_fault(self, raw_host: bytes, raw_origin: bytes | None) -> str | None:
        host = raw_host.decode("latin-1").lower()
        if not self._is_ours(host):
            return "This backend does not answer to that host name. Set TCAB_PUBLIC_URL."
        origin = raw_origin.decode("latin-1") if raw_origin is not None else None
        if origin is None or origin in self._origins or origin.partition("://")[2] == host:
            return None
        return "Pages of that origin may not use this backend. Add it to TCAB_ALLOWED_ORIGINS."

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self._names or is_localhost_or_ip(name)
