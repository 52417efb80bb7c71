"""Where a request carries its token."""

from starlette.requests import HTTPConnection

SESSION_COOKIE = "tcab_session"


def find_bearer(authorization: object) -> str | None:
    scheme, _, secret = str(authorization or "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def find_token(request: HTTPConnection) -> str | None:
    """The bearer token, or else the console's session. The guard has checked the origin."""
    if authorization := request.headers.get("authorization"):
        return find_bearer(authorization)
    return request.cookies.get(SESSION_COOKIE)
