"""`/graphql`: queries and mutations by POST, and subscriptions over a WebSocket.

POST is bare ASGI, since a planned read costs less than a framework's request object.
"""

import asyncio
import json
from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send
from strawberry.asgi import GraphQL

from app.api.bodies import Body, LargeBodies
from app.api.guard import find_bearer, find_token, refusal_response
from models.common.refusals import InvalidInput, TooLarge
from resolvers.engine.api import Api
from resolvers.engine.context import Context

_HEADERS = [
    (b"content-type", b"application/json"),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
]


class GraphQLEndpoint:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._large_bodies = LargeBodies(api)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        token, body = find_token(HTTPConnection(scope)), Body(receive)
        try:
            if await body.is_small():
                answer = await self._answer(body.start, token, receive)
            else:
                async with self._large_bodies.received(body, token) as whole:
                    answer = await self._answer(whole, token, receive)
        except Exception as exception:
            await refusal_response(exception)(scope, receive, send)
            return
        headers = [*_HEADERS, (b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})

    async def _answer(self, body: bytes | bytearray, token: str | None, receive: Receive) -> bytes:
        query, variables, name = _read_request(body)
        # After the body, the only message that can come says that the client has left.
        return await self._api.answer(
            query, variables, token=token, operation_name=name, hung_up=receive
        )


def _read_request(body: bytes | bytearray) -> tuple[str, dict[str, Any] | None, str | None]:
    try:
        # Not orjson: a record may hold lone surrogates, and its NaN is to be refused by name.
        request = json.loads(body)
    except ValueError as error:
        raise InvalidInput(f"The request is not JSON: {error}") from None
    except RecursionError:
        raise TooLarge("The request is nested too deeply.") from None
    if isinstance(request, dict):
        parts = request.get("query"), request.get("variables"), request.get("operationName")
        match parts:
            case (str() as query, dict() | None as variables, str() | None as name):
                return query, variables, name or None
    raise InvalidInput(
        'Send a JSON object with the text "query", and optionally the object "variables" '
        'and the text "operationName".'
    )


class SubscriptionEndpoint(GraphQL[Context, None]):
    """The token is in the upgrade's headers, or under `Authorization` in `connection_init`."""

    def __init__(self, api: Api) -> None:
        super().__init__(api.schema, graphql_ide=None, max_subscriptions_per_connection=10)
        self._api = api

    def is_websocket_origin_allowed(self, request: Any, origin: str) -> bool:
        """Allow it, since `OriginGuard` has already checked it against the settings."""
        return True

    async def get_context(self, request: Any, response: Any) -> Context:
        context = self._api.context(find_token(request))
        context.is_socket = True
        return context

    async def on_ws_connect(self, context: Context) -> None:
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        context.token = find_bearer(given.get("authorization")) or context.token
        await asyncio.to_thread(context.find_viewer)
