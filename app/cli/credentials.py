"""Which backend the client commands talk to, and with which token."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from models.common.refusals import InvalidInput

DEFAULT_BACKEND_URL = "http://127.0.0.1:8787"


class Login(NamedTuple):
    backend_url: str
    username: str
    token: str


def backend_url() -> str:
    url = os.environ.get("TCAB_BACKEND_URL", "").strip() or DEFAULT_BACKEND_URL
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", url):
        raise InvalidInput(f"TCAB_BACKEND_URL must be a URL such as {DEFAULT_BACKEND_URL}.")
    return url.rstrip("/").removesuffix("/graphql")


def find_token(url: str) -> str | None:
    """`TCAB_TOKEN`, or else the stored one if it was stored for this very backend."""
    if token := os.environ.get("TCAB_TOKEN", "").strip():
        return token
    login = find_login()
    return login.token if login and login.backend_url == url else None


def advise_on_token(url: str) -> str:
    """What to do when the backend at `url` did not take `find_token`'s answer."""
    if os.environ.get("TCAB_TOKEN", "").strip():
        return f"{url} does not accept the token in TCAB_TOKEN."
    login = find_login()
    if login is None:
        return "Run `tcab login`, or set TCAB_TOKEN."
    if login.backend_url != url:
        return f"The stored login is for {login.backend_url}, not {url}. Run `tcab login`."
    return "The stored token is no longer valid. Run `tcab login` with another."


def login_path() -> Path:
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "tcab"
    return Path(os.environ.get("TCAB_CONFIG_DIR") or usual).expanduser() / "credentials.json"


def find_login() -> Login | None:
    try:
        stored = json.loads(login_path().read_bytes())
        return Login(*(str(stored[key]) for key in ("backendUrl", "username", "token")))
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise InvalidInput(f"{login_path()} is not a stored login. Run `tcab login`.") from None


def store_login(login: Login) -> None:
    """Replace the file in one step, with one that only its owner could ever read."""
    from tempfile import NamedTemporaryFile

    path = login_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    stored = {"backendUrl": login.backend_url, "username": login.username, "token": login.token}
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        json.dump(stored, file, indent=2)
    Path(file.name).replace(path)
