"""`/graphql`: queries and mutations by POST, and subscriptions over a WebSocket.

POST is bare ASGI, since a planned read costs less than a framework's request object.
"""

import asyncio
import json
from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send
from strawberry.asgi import GraphQL

from app.api.guard import find_bearer, find_token, refusal_response
from models.common import limits
from models.common.refusals import InvalidInput, Refusal, TooLarge
from resolvers.engine.api import Api
from resolvers.engine.context import Context

LARGE_BYTES = 256 * limits.KIB
LARGE_AT_ONCE = 4
LARGE_BODY_SECONDS = 60

_HEADERS = [
    (b"content-type", b"application/json"),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
]


class GraphQLEndpoint:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._large_requests = asyncio.Semaphore(LARGE_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        if await _read_until(body, LARGE_BYTES, receive):
            await self._answer(body, scope, receive, send)
            return
        # Large requests take turns, so that many connections cannot fill the memory.
        async with self._large_requests:
            try:
                async with asyncio.timeout(LARGE_BODY_SECONDS):
                    await _read_until(body, limits.REQUEST_BYTES, receive)
            except TimeoutError:
                slow = TooLarge(f"The request took over {LARGE_BODY_SECONDS} seconds to arrive.")
                await refusal_response(slow)(scope, receive, send)
            else:
                await self._answer(body, scope, receive, send)

    async def _answer(self, request: bytearray, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            query, variables, name = _read_request(request)
        except Refusal as refusal:
            await refusal_response(refusal)(scope, receive, send)
            return
        token = find_token(HTTPConnection(scope))
        body = await self._api.answer(query, variables, token=token, operation_name=name)
        headers = [*_HEADERS, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


async def _read_until(body: bytearray, most: int, receive: Receive) -> bool:
    """Add to `body` until it has more than `most` bytes. Return whether it is whole."""
    while len(body) <= most:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            return True
    return False


def _check_size(body: bytearray) -> None:
    if len(body) > limits.REQUEST_BYTES:
        raise TooLarge(f"The request is larger than {limits.REQUEST_BYTES:,} bytes.")
    # Counted before parsing, since `[]` takes 20 times its size in memory.
    most = limits.REQUEST_VALUES
    if len(body) > most and sum(map(body.count, b",[{")) > most:
        raise TooLarge(f"The request has more than {most:,} values (commas and opening brackets).")


def _read_request(body: bytearray) -> tuple[str, dict[str, Any] | None, str | None]:
    _check_size(body)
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
