"""`/graphql` over HTTP: queries by GET or POST, and mutations by POST.

It follows the GraphQL over HTTP specification. It is bare ASGI, since a planned read costs less
than a framework's request object.
"""

import re
from functools import lru_cache

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from app.api.bodies import Body, LargeBodies
from app.api.children import Children
from app.api.guard import check_not_embedded, find_token
from app.api.large_answers import PIECE_BYTES, LargeAnswers
from app.api.operations import read_body, read_query_string
from models.common.refusals import InvalidInput, WrongMethod
from resolvers.engine.api import Api
from resolvers.engine.responses import answer_exception, find_request_errors

_JSON = "application/json"
_GRAPHQL_JSON = "application/graphql-response+json"
_QUALITY = re.compile(r";q=([01](?:\.\d*)?)")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]
_HEADERS_OF_STATUS = {401: [(b"www-authenticate", b"Bearer")], 405: [(b"allow", b"POST")]}


def is_operation(scope: Scope) -> bool:
    """Say whether the request is for `GraphQLEndpoint`. A GET with no parameters opens GraphiQL."""
    method = scope.get("method")
    return scope["path"] == "/graphql" and (
        method == "POST" or (method == "GET" and bool(scope["query_string"]))
    )


class GraphQLEndpoint:
    def __init__(self, api: Api, children: Children) -> None:
        self._api = api
        self._large_bodies = LargeBodies(api, children)
        self._large_answers = LargeAnswers()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        media_type = _choose_media_type(dict(scope["headers"]).get(b"accept", b""))
        try:
            answer = await self._receive_and_answer(HTTPConnection(scope), receive)
            # A client of plain JSON may not read the errors that come with another status.
            is_always_ok = media_type == _JSON
        except Exception as exception:
            answer, is_always_ok = answer_exception(exception), False
        status = _status_of(answer)
        if is_always_ok and status != WrongMethod.status:
            status = 200
        headers = [
            (b"content-type", media_type.encode()),
            (b"content-length", b"%d" % len(answer)),
            *_HEADERS,
            *_HEADERS_OF_STATUS.get(status, ()),
        ]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        if len(answer) <= PIECE_BYTES:
            await send({"type": "http.response.body", "body": answer})
        else:
            await self._large_answers.send(answer, send)

    async def _receive_and_answer(self, request: HTTPConnection, receive: Receive) -> bytes:
        """Raises a Refusal if the request is turned down before its query is read."""
        body, token = Body(receive), find_token(request)
        is_post = request.scope["method"] == "POST"
        if not await body.is_small():
            if not is_post:
                raise WrongMethod("Send a large body by POST.")
            return await self._large_bodies.answer(body, token)
        if is_post:
            operation = read_body(body.start, token)
        else:
            check_not_embedded(request)
            operation = read_query_string(request.scope["query_string"], token)
        # After the body, the only message that can come says that the client has left.
        return await self._api.answer(operation, hung_up=receive)


@lru_cache(maxsize=64)
def _choose_media_type(accept: bytes) -> str:
    """Return GraphQL's own media type if the client names it and does not prefer plain JSON."""
    qualities = {
        each.partition(";")[0]: float(found[1]) if (found := _QUALITY.search(each)) else 1
        for each in accept.decode("latin-1").lower().replace(" ", "").split(",")
    }
    wanted = qualities.get(_GRAPHQL_JSON, 0)
    return _GRAPHQL_JSON if wanted and wanted >= qualities.get(_JSON, 0) else _JSON


def _status_of(answer: bytes) -> int:
    """An answer with `data` is a 200, whatever its errors. Any other has its error's status."""
    errors = find_request_errors(answer)
    status: int = errors[0]["extensions"]["status"] if errors else 200
    return 400 if status == InvalidInput.status else status
