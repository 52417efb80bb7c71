"""The artifact service: its routes, and what every answer has in common."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.guard import refusal_response
from app.artifacts import repositories, run_files, sites, source_pages
from app.artifacts.files import no_such_file
from app.artifacts.imports import receive_import
from app.artifacts.run_files import Uploads, requested_host
from app.vendor import STATIC_DIR
from models.cabinet import Cabinet
from models.common.refusals import Refusal
from models.config.settings import origin_of
from models.formats.run_directory import EVENTS_NAME, RAW_LOG_NAME
from models.stores.buckets import StoreError

# Unless an answer says otherwise, a browser treats it as inert and of no origin.
DEFAULT_HEADERS = {
    "Content-Security-Policy": "sandbox",
    "X-Content-Type-Options": "nosniff",
    # A private URL is a key.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_LABEL = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")


class ArtifactService:
    """Hands a request for a build's host to that build, and any other to the routes."""

    def __init__(self, cabinet: Cabinet) -> None:
        self._own_host = urlsplit(cabinet.links.artifacts).hostname
        self._builds_domain = urlsplit(f"//{cabinet.links.builds_domain}").hostname
        self._builds = _application([Route("/{path:path}", partial(sites.send_build, cabinet))])
        self._routes = _application(_routes(cabinet))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._choose(scope) if scope["type"] == "http" else self._routes
        await app(scope, receive, send_with_defaults)

    def _choose(self, scope: Scope) -> ASGIApp:
        if "\0" in scope["path"]:  # Neither a file system nor PostgreSQL can be asked about it.
            return refusal_response(no_such_file())
        host = requested_host(Request(scope))
        label, _, domain = host.partition(".")
        if host == self._own_host or domain != self._builds_domain or not _LABEL.fullmatch(label):
            return self._routes
        scope["path_params"] = {"label": label}
        return self._builds


def _routes(cabinet: Cabinet) -> list[BaseRoute]:
    def route(path: str, handler: Callable[..., object], method: str = "GET") -> Route:
        return Route(path, partial(handler, cabinet), methods=[method], name=path)

    def compressed(path: str, handler: Callable[..., object]) -> Route:
        gzip = Middleware(GZipMiddleware, compresslevel=5)
        return Route(path, partial(handler, cabinet), name=path, middleware=[gzip])

    run_routes = [
        Route("/artifacts", Uploads(cabinet).receive, methods=["POST"]),
        route("/tree.tar", run_files.send_tree),
        route("/archive.tar.gz", run_files.send_archive),
        route("/events.jsonl", partial(run_files.send_log, EVENTS_NAME)),
        route("/raw.jsonl", partial(run_files.send_log, RAW_LOG_NAME)),
        route("/{group}/{name}", run_files.send_media),
    ]
    console_only = Middleware(
        CORSMiddleware, allow_origins=_console_origins(cabinet), allow_headers=["authorization"]
    )
    return [
        Route("/healthz", lambda _: PlainTextResponse("ok")),
        route("/imports", receive_import, "POST"),
        Mount("/runs/{run_id}", routes=run_routes, middleware=[console_only]),
        Mount("/public/source/static", StaticFiles(directory=STATIC_DIR)),
        route("/public/source/{name}.git", source_pages.send_page),
        route("/public/source/{name}.git/raw", source_pages.send_file),
        route("/public/source/{name}.git/archive.zip", source_pages.send_archive),
        route("/public/source/{name}.git/info/refs", repositories.send_refs),
        route("/public/source/{name}.git/git-upload-pack", repositories.send_pack, "POST"),
        compressed("/public/snapshot/{path:path}", sites.send_snapshot),
        Route("/public/gallery", lambda _: RedirectResponse("./gallery/")),
        compressed("/public/gallery/{path:path}", sites.send_gallery),
    ]


def _console_origins(cabinet: Cabinet) -> list[str]:
    port = cabinet.settings.backend_bind.port
    on_this_machine = [f"http://{host}:{port}" for host in ("localhost", "127.0.0.1", "[::1]")]
    return [
        origin_of(cabinet.links.console),
        *([] if cabinet.settings.public_url else on_this_machine),
        *cabinet.settings.allowed_origins,
    ]


def _application(routes: list[BaseRoute]) -> Starlette:
    async def answer(_: Request, error: Exception) -> Response:
        return refusal_response(no_such_file() if isinstance(error, HTTPException) else error)

    # Starlette raises again what only the handler for Exception took.
    handled = (404, Refusal, StoreError, Exception)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(handled, answer))
