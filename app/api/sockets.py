"""Subscriptions, over a WebSocket at /graphql."""

import asyncio
from typing import Any

from strawberry.asgi import GraphQL

from app.api.credentials import find_bearer, find_token
from resolvers.engine.api import Api
from resolvers.engine.context import Context


class Sockets(GraphQL[Context, None]):
    """The token is in the upgrade's headers, or under `Authorization` in `connection_init`."""

    def __init__(self, api: Api) -> None:
        super().__init__(api.schema, graphql_ide=None, max_subscriptions_per_connection=10)
        self._api = api

    def is_websocket_origin_allowed(self, request: Any, origin: str) -> bool:
        """The guard has judged it, knowing TCAB_PUBLIC_URL and TCAB_ALLOWED_ORIGINS."""
        return True

    async def get_context(self, request: Any, response: Any) -> Context:
        context = self._api.context(find_token(request))
        context.is_socket = True
        return context

    async def on_ws_connect(self, context: Context) -> None:
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        context.token = find_bearer(given.get("authorization")) or context.token
        await asyncio.to_thread(context.find_viewer)
