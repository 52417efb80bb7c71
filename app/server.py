"""Runs the backend: the API and console, the artifact service and, with no Redis, the workers."""

import asyncio
import fcntl
import gc
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter

import structlog
import uvicorn
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.children import Children
from app.api.endpoint import GraphQLEndpoint, is_operation
from app.api.guard import OriginGuard
from app.api.http_protocol import HttpProtocol
from app.api.metrics import Metrics
from app.api.routes import api_routes
from app.artifacts.inspection import inspecting_old_trees
from app.artifacts.service import ArtifactService
from app.console.routes import Console
from app.gallery.build import EmbeddedGallery
from jobs.worker.workers import Workers
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog, is_catalog_empty
from models.common import limits
from models.common.disk import locked_folder
from models.common.refusals import Conflict
from models.config.settings import Bind, Settings, check_server_settings
from models.figures.scores import recompute_outdated
from models.runs.uploads import sweep_interrupted_uploads
from models.snapshot.schedule import queue_snapshot_if_outdated
from resolvers.engine.api import Api
from resolvers.schema import schema

_SWITCH_SECONDS = 0.00005
_STOP_SECONDS = 5

log = structlog.get_logger()


@contextmanager
def running(settings: Settings, *, workers: bool = True) -> Iterator[Cabinet]:
    """Serve from background threads. Port 0 is any free one: the cabinet's links name it."""
    check_server_settings(settings)
    with ExitStack() as stack:
        if not settings.redis_url:
            stack.enter_context(_sole_server(settings.data_dir))
        backend = stack.enter_context(_listen(settings.backend_bind, "TCAB_BACKEND_BIND"))
        artifacts = stack.enter_context(_listen(settings.artifacts_bind, "TCAB_ARTIFACTS_BIND"))
        bound = {
            "backend_bind": settings.backend_bind._replace(port=backend.getsockname()[1]),
            "artifacts_bind": settings.artifacts_bind._replace(port=artifacts.getsockname()[1]),
        }
        cabinet = Cabinet.open(settings.model_copy(update=bound))
        stack.callback(cabinet.close)
        stack.enter_context(cabinet.db.guarding_folder())
        recompute_outdated(cabinet.db)
        # In a deployment a pod's checkout may be stale, so only `tcab ingest` changes the catalog.
        if not settings.redis_url or is_catalog_empty(cabinet):
            report = ingest_catalog(cabinet)
            for problem in report.problems:
                log.warning("catalog_problem", problem=problem)
            for note in report.notes:
                log.info("catalog_note", note=note)
        queue_snapshot_if_outdated(cabinet)
        sweep_interrupted_uploads(cabinet)
        stack.enter_context(inspecting_old_trees(cabinet))
        if workers and not settings.redis_url:
            refresh = EmbeddedGallery(cabinet).refresh if cabinet.links.gallery else None
            embedded = Workers(cabinet, after_snapshot=refresh)
            embedded.start()
            stack.callback(embedded.stop)
        stack.enter_context(_serving(cabinet, backend, artifacts))
        # What start-up made lives for good, so no collection need walk it while requests wait.
        gc.freeze()
        stack.callback(gc.unfreeze)
        # A request gives up the interpreter's lock at every system call, and then waits this long
        # for any thread that is busy in Python.
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)
        yield cabinet


@contextmanager
def _sole_server(folder: Path) -> Iterator[None]:
    """Two servers would each write their own address into the public links, over and over."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked_folder(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise Conflict(
                f"Another `tcab serve` is using {folder}. Stop it, or set TCAB_DATA_DIR."
            ) from None
        yield


def _listen(bind: Bind, variable: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in bind.host else socket.AF_INET
    try:
        return socket.create_server(bind, family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise Conflict(
            f"Cannot listen on {bind.host}:{bind.port}: {cause}. "
            f"Stop what is using it, or set {variable}."
        ) from None


@contextmanager
def _serving(cabinet: Cabinet, *listeners: socket.socket) -> Iterator[None]:
    children = Children(cabinet)
    api = Api(schema, cabinet, children.read)
    backend = create_backend_app(cabinet, api, GraphQLEndpoint(api, children))
    artifacts = ArtifactService(cabinet)
    artifacts_port = cabinet.settings.artifacts_bind.port

    async def by_port(scope: Scope, receive: Receive, send: Send) -> None:
        await (artifacts if scope["server"][1] == artifacts_port else backend)(scope, receive, send)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # In time for their clients to be told so, before uvicorn cancels what is left.
            asyncio.get_running_loop().call_later(_STOP_SECONDS - 1, children.close)
            await super().shutdown(sockets)
            api.close()
            children.close()

    server = Server(
        uvicorn.Config(
            by_port,
            http=HttpProtocol,
            lifespan="off",
            log_config=None,
            access_log=False,  # Sign-in links and private files have secrets in their URLs.
            proxy_headers=False,
            server_header=False,
            ws_max_size=limits.QUERY_CHARACTERS,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
    )
    thread = threading.Thread(target=server.run, args=[list(listeners)], name="http")
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise RuntimeError("The HTTP server did not start.")
            time.sleep(0.005)
        yield
    finally:
        server.should_exit = True
        thread.join()


def create_backend_app(cabinet: Cabinet, api: Api, endpoint: GraphQLEndpoint) -> ASGIApp:
    metrics = Metrics(cabinet.db)
    console = Console(cabinet, api)
    pages = Starlette(
        routes=[metrics.route, *api_routes(cabinet, api), *console.routes()],
        exception_handlers={404: console.show_missing},
    )

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        is_api = is_operation(scope)
        began = perf_counter()
        await (endpoint if is_api else pages)(scope, receive, send)
        if scope["type"] == "http":
            (metrics.operations if is_api else metrics.pages).observe(perf_counter() - began)

    app: ASGIApp = dispatch
    if origins := cabinet.settings.allowed_origins:
        app = CORSMiddleware(app, origins, ["GET", "POST"], ["authorization"])
    return OriginGuard(app, cabinet.settings)
