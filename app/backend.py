"""The ASGI application on the backend's port: the API and the console."""

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.endpoint import Endpoint
from app.api.guard import Guard
from app.api.routes import api_routes
from models.cabinet import Cabinet
from resolvers.engine.api import Api


def create_backend_app(cabinet: Cabinet, api: Api) -> ASGIApp:
    endpoint = Endpoint(api)
    pages = Starlette(routes=api_routes(cabinet, api))

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        is_operation = scope["path"] == "/graphql" and scope.get("method") == "POST"
        await (endpoint if is_operation else pages)(scope, receive, send)

    app: ASGIApp = dispatch
    if origins := cabinet.settings.allowed_origins:
        app = CORSMiddleware(app, origins, ["GET", "POST"], ["authorization"])
    return Guard(app, cabinet.settings)
