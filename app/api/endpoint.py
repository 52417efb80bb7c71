"""`POST /graphql`. It is bare ASGI, since a planned read costs less than a framework's request."""

import json
from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from app.api.credentials import find_token
from app.api.refusals import refusal_response
from models import limits
from models.refusals import InvalidInput, Refusal, TooLarge
from resolvers.engine.api import Api

_HEADERS = [
    (b"content-type", b"application/json"),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
]


class Endpoint:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            query, variables, name = _read_request(await _read_body(receive))
        except Refusal as refusal:
            await refusal_response(refusal)(scope, receive, send)
            return
        token = find_token(HTTPConnection(scope))
        body = await self._api.answer(query, variables, token=token, operation_name=name)
        headers = [*_HEADERS, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


async def _read_body(receive: Receive) -> bytearray:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limits.REQUEST_BYTES:
            raise TooLarge(f"The request is larger than {limits.REQUEST_BYTES:,} bytes.")
        if not message.get("more_body"):
            return body


def _read_request(body: bytearray) -> tuple[str, dict[str, Any] | None, str | None]:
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
