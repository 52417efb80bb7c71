"""An error outside GraphQL has the shape of one inside, so that a client reads both in one way."""

import json

from starlette.responses import Response

from resolvers.engine.errors import explain_exception


def refusal_response(exception: Exception) -> Response:
    error = explain_exception(exception)
    status = (error.extensions or {})["status"]
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(
        json.dumps({"errors": [error.formatted]}), status, challenge, "application/json"
    )
