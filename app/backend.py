"""The ASGI application on the backend's port: the API and the console."""

from time import perf_counter

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.endpoint import Endpoint
from app.api.guard import Guard
from app.api.metrics import Metrics
from app.api.routes import api_routes
from app.console.routes import Console
from models.cabinet import Cabinet
from resolvers.engine.api import Api


def create_backend_app(cabinet: Cabinet, api: Api) -> ASGIApp:
    endpoint = Endpoint(api)
    metrics = Metrics(cabinet.db)
    console = Console(cabinet, api)
    pages = Starlette(
        routes=[metrics.route, *api_routes(cabinet, api), *console.routes()],
        exception_handlers={404: console.show_missing},
    )

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        is_operation = scope["path"] == "/graphql" and scope.get("method") == "POST"
        began = perf_counter()
        await (endpoint if is_operation else pages)(scope, receive, send)
        if scope["type"] == "http":
            (metrics.operations if is_operation else metrics.pages).add(perf_counter() - began)

    app: ASGIApp = dispatch
    if origins := cabinet.settings.allowed_origins:
        app = CORSMiddleware(app, origins, ["GET", "POST"], ["authorization"])
    return Guard(app, cabinet.settings)
