"""The client of the backend's API, its stored login, and `tcab login` and `tcab logout`.

Queries go through urllib, since importing httpx would double the time of a short command.
"""

import json
import os
import re
import ssl
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from http.client import HTTPException
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, NamedTuple, Self
from urllib.parse import urlsplit

import typer

from app.cli.terminal import AsJson, fail, print_result, print_status, read_secret
from models.common.enums import Role
from models.common.limits import batched
from models.common.refusals import ApiRefusal, InvalidInput, NotFound, Refusal, Unauthenticated
from models.config.settings import is_loopback_host
from models.rules.access import Caller, require_role

DEFAULT_BACKEND_URL = "http://127.0.0.1:8787"


TIMEOUT_SECONDS = 300

Node = dict[str, Any]

# Few enough that runs with their checklists and reports stay under the limit on a query's cost.
_RUNS_PER_QUERY = 50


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
    """Return `TCAB_TOKEN`, or else the stored token if it was stored for this backend."""
    if token := os.environ.get("TCAB_TOKEN", "").strip():
        return token
    login = find_login()
    return login.token if login and login.backend_url == url else None


def advise_on_token(url: str) -> str:
    """Say what to do after the backend at `url` rejected the token."""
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
    path = login_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    stored = {"backendUrl": login.backend_url, "username": login.username, "token": login.token}
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        json.dump(stored, file, indent=2)
    Path(file.name).replace(path)


class Unreachable(Refusal):
    """The backend did not answer, or something else answered in its place."""

    code = "UNREACHABLE"
    status = 503


@dataclass(frozen=True)
class Backend:
    url: str
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise InvalidInput("The token holds characters that no token has. Copy it again.")

    @classmethod
    def from_environment(cls) -> Self:
        url = backend_url()
        return cls(url, find_token(url))

    @property
    def headers(self) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return {"User-Agent": "tcab", **bearer}

    def query(self, query: str, /, **variables: object) -> Any:
        """Return the value of the one root field, or raise the API's error as `ApiRefusal`."""
        request = urllib.request.Request(
            f"{self.url}/graphql",
            json.dumps({"query": query, "variables": variables}).encode(),
            {**self.headers, "Content-Type": "application/json"},
        )
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                # The artifact service's 404 has the shape of a refusal, and the API has no 404.
                body = b"" if response.status == 404 else response.read()
                answer = _read_answer(self.url, response.status, body, holds="data")
        except (OSError, HTTPException) as error:
            raise Unreachable(
                f"Cannot reach the backend at {self.url}: {getattr(error, 'reason', error)}. "
                "Start it with `tcab serve`, or set TCAB_BACKEND_URL."
            ) from None
        [value] = answer["data"].values()
        return value

    def nodes(self, query: str, /, **variables: object) -> Iterator[Node]:
        """Every node of a connection whose query takes `$after` and selects `pageInfo`."""
        while True:
            page = self.query(query, **variables)
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def runs(self, fields: str, **conditions: object) -> Iterator[Node]:
        """Read the `id` and `fields` of every run that meets the conditions of a `RunFilter`."""
        query = f"""query ($filter: RunFilter, $after: String) {{
          runs(filter: $filter, first: {_RUNS_PER_QUERY}, after: $after) {{
            pageInfo {{ hasNextPage endCursor }} nodes {{ id {fields} }}
          }}
        }}"""
        return self.nodes(query, filter=conditions)

    def runs_by_id(self, run_ids: Sequence[str], fields: str) -> dict[str, Node]:
        """Return the runs by id, leaving out those that do not exist."""
        chunks = batched(run_ids, _RUNS_PER_QUERY)
        return {run["id"]: run for chunk in chunks for run in self.runs(fields, ids=chunk)}

    def require_run(self, run_id: str, fields: str) -> Node:
        if run := self.query(f"query ($id: ID!) {{ run(id: $id) {{ id {fields} }} }}", id=run_id):
            return dict(run)
        raise no_such_run(run_id)

    def find_viewer(self) -> Node | None:
        viewer: Node | None = self.query("{ viewer { username role } }")
        return viewer

    def require_role(self, role: Role) -> None:
        """Refuse now what the backend would refuse only partway through a batch."""
        viewer = self.find_viewer()
        if viewer is None:
            raise Unauthenticated("This needs a valid token.")
        require_role(Caller(0, viewer["username"], Role[viewer["role"]], 0), role)

    def upload(
        self, url: str, chunks: Iterable[bytes], size: int, *, holds: str = "digest"
    ) -> Node:
        """Send a tar, and return the answer, which must have the key `holds`."""
        # Unlike urllib, it still reads a refusal that arrives before the body is all sent.
        import httpx

        headers = {**self.headers, "Content-Type": "application/x-tar", "Content-Length": str(size)}
        try:
            with httpx.Client(
                verify=_ssl_context(), trust_env=not is_loopback(url), timeout=TIMEOUT_SECONDS
            ) as http:
                response = http.post(url, content=chunks, headers=headers)
        except httpx.TransportError as error:
            raise Unreachable(
                f"Cannot upload to {url}: {error}. If that is not the artifact service's "
                "address from here, set TCAB_ARTIFACTS_PUBLIC_URL on the backend."
            ) from None
        return _read_answer(url, response.status_code, response.content, holds=holds)

    @cached_property
    def _opener(self) -> urllib.request.OpenerDirector:
        """Build an opener that follows no redirect, which would take the token elsewhere."""
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler({} if is_loopback(self.url) else None))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
        return opener


def no_such_run(run_id: str) -> NotFound:
    return NotFound(
        f"The backend has no run {run_id}. `tcab runs` lists the ids; `tcab report` sends a run."
    )


def is_loopback(url: str) -> bool:
    """Tell whether the URL names this machine, which a proxy could not reach."""
    return is_loopback_host(urlsplit(url).hostname or "")


@cache
def _ssl_context() -> ssl.SSLContext:
    """Load the trusted certificates once, since that takes longer than a small upload."""
    return ssl.create_default_context()


def _read_answer(url: str, status: int, body: bytes, *, holds: str) -> Node:
    try:
        answer = json.loads(body)
    except ValueError:
        answer = None
    match answer:
        case {
            "errors": [{"message": str(text), "extensions": {"code": _, "status": _} as more}, *_]
        }:
            raise ApiRefusal(text, more)
        case dict() if answer.get(holds):
            return answer
    advice = {
        3: "It redirects: set TCAB_BACKEND_URL to the address that it redirects to.",
        5: "A proxy in front of it may have lost the backend.",
    }.get(status // 100, "Check the address, and the limits of any proxy in front of it.")
    raise Unreachable(f"{url} answered with HTTP {status}, and not as a backend does. {advice}")


def login(
    token: Annotated[
        str | None, typer.Option(help="Without it, the token is read from a prompt or stdin.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a token against the backend, and store it for that backend."""
    url = backend_url()
    secret = read_secret(f"Token for {url}: ") if token is None else token.strip()
    if not secret:
        raise InvalidInput("No token was given. An operator makes one with `tcab account create`.")
    try:
        viewer = Backend(url, secret).find_viewer()
    except Unreachable as refusal:
        # A token that came through a pipe is gone, and its account cannot be created twice.
        again = "Nothing was stored. `tcab account token NAME` prints another token."
        raise Unreachable(refusal.message, [again]) from None
    except Refusal as refusal:
        if refusal.code != Unauthenticated.code:
            raise
        viewer = None
    if viewer is None:
        print_status(
            f"{Unauthenticated.code}: {url} does not accept this token. Nothing was stored."
        )
        fail("A token fits one cabinet. Run `tcab account` with the settings of `tcab serve`.")
    store_login(Login(url, viewer["username"], secret))
    line = f"Logged in to {url} as {viewer['username']} ({viewer['role'].lower()})."
    print_result({"backendUrl": url, **viewer}, line, as_json=as_json)
    _warn_of_token_variable()


def logout(as_json: AsJson = False) -> None:
    """Forget the stored token. It stays valid until an operator revokes it."""
    was_stored = login_path().exists()
    login_path().unlink(missing_ok=True)
    line = "Logged out." if was_stored else "No login was stored."
    print_result({"wasStored": was_stored}, line, as_json=as_json)
    _warn_of_token_variable()


def _warn_of_token_variable() -> None:
    if os.environ.get("TCAB_TOKEN"):
        print_status("TCAB_TOKEN is set, and commands use it whatever is stored.")
