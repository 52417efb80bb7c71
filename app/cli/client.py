"""The client commands' way to the backend.

Queries go through urllib, since importing httpx would double the time of a short command.
"""

import json
import ssl
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from http.client import HTTPException
from typing import Any, Self
from urllib.parse import urlsplit

from app.cli.credentials import backend_url, find_token
from models.common.batching import batched
from models.common.enums import Role
from models.common.refusals import InvalidInput, NotFound, Refusal, Relayed, Unauthenticated
from models.config.settings import is_loopback_host
from models.rules.access import Caller, require_role

TIMEOUT_SECONDS = 300

Node = dict[str, Any]

# Few enough that runs with their checklists and reports stay under the limit on a query's cost.
_RUNS_PER_QUERY = 50


class Unreachable(Refusal):
    """Nothing that speaks the API answered."""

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

    def one(self, query: str, /, **variables: object) -> Any:
        """The value of the one root field. An error in the answer is raised as `Relayed`."""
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
            page = self.one(query, **variables)
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def runs(self, fields: str, **conditions: object) -> Iterator[Node]:
        """The `id` and `fields` of every run that meets the conditions of a `RunFilter`."""
        query = f"""query ($filter: RunFilter, $after: String) {{
          runs(filter: $filter, first: {_RUNS_PER_QUERY}, after: $after) {{
            pageInfo {{ hasNextPage endCursor }} nodes {{ id {fields} }}
          }}
        }}"""
        return self.nodes(query, filter=conditions)

    def runs_by_id(self, run_ids: Sequence[str], fields: str) -> dict[str, Node]:
        """Those of the runs that exist."""
        chunks = batched(run_ids, _RUNS_PER_QUERY)
        return {run["id"]: run for chunk in chunks for run in self.runs(fields, ids=chunk)}

    def require_run(self, run_id: str, fields: str) -> Node:
        if run := self.one(f"query ($id: ID!) {{ run(id: $id) {{ id {fields} }} }}", id=run_id):
            return dict(run)
        raise no_such_run(run_id)

    def find_viewer(self) -> Node | None:
        viewer: Node | None = self.one("{ viewer { username role } }")
        return viewer

    def require_role(self, role: Role) -> None:
        """Refuse now what the backend would refuse only partway through a batch."""
        viewer = self.find_viewer()
        if viewer is None:
            raise Unauthenticated("This needs a valid token.")
        require_role(Caller(0, viewer["username"], Role[viewer["role"]], 0), role)

    def upload(self, url: str, chunks: Iterable[bytes], size: int) -> Node:
        # Unlike urllib, it still reads a refusal that arrives before the body is all sent.
        import httpx

        headers = {**self.headers, "Content-Type": "application/x-tar", "Content-Length": str(size)}
        try:
            with httpx.Client(
                verify=_authorities(), trust_env=not is_loopback(url), timeout=TIMEOUT_SECONDS
            ) as http:
                response = http.post(url, content=chunks, headers=headers)
        except httpx.TransportError as error:
            raise Unreachable(
                f"Cannot upload to {url}: {error}. If that is not the artifact service's "
                "address from here, set TCAB_ARTIFACTS_PUBLIC_URL on the backend."
            ) from None
        return _read_answer(url, response.status_code, response.content, holds="digest")

    @cached_property
    def _opener(self) -> urllib.request.OpenerDirector:
        """It follows no redirect, which would take the token elsewhere."""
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
    """A proxy that the environment names cannot reach this machine's own listeners."""
    return is_loopback_host(urlsplit(url).hostname or "")


@cache
def _authorities() -> ssl.SSLContext:
    """Those that queries trust. Loading them takes longer than a small upload."""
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
            raise Relayed(text, more)
        case dict() if answer.get(holds):
            return answer
    advice = {
        3: "It redirects: set TCAB_BACKEND_URL to the address that it redirects to.",
        5: "A proxy in front of it may have lost the backend.",
    }.get(status // 100, "Check the address, and the limits of any proxy in front of it.")
    raise Unreachable(f"{url} answered with HTTP {status}, and not as a backend does. {advice}")
