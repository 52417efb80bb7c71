"""`/graphql` over a WebSocket, by the protocol graphql-transport-ws or the older graphql-ws.

Strawberry speaks the protocols, and its schema runs the subscriptions. Every other operation, valid
or not, gets the answer that it would get by POST, and leaves the rest of the socket alone.
"""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any, cast

from graphql import GraphQLError, SourceLocation
from strawberry.asgi import GraphQL
from strawberry.schema import BaseSchema
from strawberry.types.execution import ExecutionResult, PreExecutionError

from app.api.guard import find_bearer, find_token
from app.api.operations import read_parameters
from models.common import limits
from models.common.refusals import Refusal, TooLarge
from resolvers.engine.api import Api
from resolvers.engine.context import Context
from resolvers.engine.errors import explain_exception
from resolvers.engine.responses import answer_exception, find_request_errors

_TOO_MANY = TooLarge(
    f"A socket runs at most {limits.SOCKET_OPERATIONS} operations at once. End one first. "
    "One subscription can follow many publications."
)


class SocketEndpoint(GraphQL[Context, None]):
    """The token is in the upgrade's headers, or under `Authorization` in `connection_init`."""

    def __init__(self, api: Api) -> None:
        super().__init__(
            cast(BaseSchema, _Operations(api)),
            graphql_ide=None,
            max_subscriptions_per_connection=limits.SOCKET_OPERATIONS,
        )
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

    def decode_json(self, data: str | bytes) -> object:
        """Check a message's form, which Strawberry takes on trust."""
        message: Any = None
        with suppress(ValueError, RecursionError):
            message = json.loads(data)
        match message:
            case {"type": "subscribe" | "start", "id": str() | int(), "payload": {"query": _}}:
                return message
            case {"type": "subscribe" | "start", "id": str() | int()}:
                return message | {"payload": {"query": None}}  # It is refused, and ends no other.
            case {"type": "complete" | "stop", "id": str() | int()}:
                return message
            case {"type": kind} if kind not in ("subscribe", "start", "complete", "stop"):
                return message
        # Each protocol has its own way with a message that is not JSON.
        raise json.JSONDecodeError("The message is not of the protocol", "", 0)

    def encode_json(self, data: Any) -> str:
        match data:
            case {"payload": {"data": bytes(answer)}}:
                envelope = json.dumps({"type": data["type"], "id": data["id"]})
                return f'{envelope[:-1]}, "payload": {answer.decode()}}}'
            # The only error that Strawberry words itself, and so without a code, is its limit's.
            case {"type": "error", "payload": [error, *_] | error} if "extensions" not in error:
                error.update(explain_exception(_TOO_MANY).formatted)
        return json.dumps(data)


class _Operations:
    """Stands in for the schema, of which each protocol calls one method."""

    def __init__(self, api: Api) -> None:
        self._api = api

    async def stream(
        self,
        query: object,
        variable_values: object,
        context_value: Context,
        root_value: None,
        operation_name: object,
    ) -> AsyncGenerator[ExecutionResult, None]:
        given = {"query": query, "variables": variable_values, "operationName": operation_name}
        try:
            request = read_parameters(given, context_value.token)
        except Refusal as refusal:
            return _as_result(answer_exception(refusal))
        if await self._api.is_subscription(request):
            return await self._api.schema.subscribe(
                request.query, request.variables, context_value, None, request.operation_name
            )
        return _as_result(await self._api.answer(request))

    subscribe = stream


async def _as_result(answer: bytes) -> AsyncGenerator[ExecutionResult, None]:
    if errors := find_request_errors(answer):
        yield PreExecutionError(None, [_as_error(each) for each in errors])
    else:
        # `encode_json` sends these bytes as the whole payload, so that they are never parsed.
        yield ExecutionResult(cast(Any, answer), None)


def _as_error(formatted: dict[str, Any]) -> GraphQLError:
    error = GraphQLError(formatted["message"], extensions=formatted["extensions"])
    error.locations = [SourceLocation(**each) for each in formatted.get("locations", ())] or None
    return error
