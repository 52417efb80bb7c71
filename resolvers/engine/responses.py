"""Writes a GraphQL response as JSON, and finds the errors of a request in one."""

import json
from collections.abc import Collection
from typing import Any

from graphql import GraphQLError

from resolvers.engine.errors import explain, explain_exception, note_committed
from resolvers.engine.parsing import InvalidRequest


def answer_exception(exception: Exception) -> bytes:
    if isinstance(exception, InvalidRequest):
        for error in exception.errors:
            explain(error)
        return write_response(None, exception.errors)
    return write_response(None, [explain_exception(exception)])


def find_request_errors(answer: bytes) -> list[dict[str, Any]]:
    """Return the errors of an answer that has no `data`, without parsing one that has."""
    return [] if answer.startswith(b'{"data"') else list(json.loads(answer)["errors"])


def write_response(
    data: object, errors: list[GraphQLError] | None, committed: Collection[str] = ()
) -> bytes:
    if errors and committed:
        for error in errors:
            note_committed(error, list(committed))
    problems = {"errors": [error.formatted for error in errors]} if errors else {}
    # An error of the whole request, unlike that of a field, comes with no `data` at all.
    has_data = data is not None or committed or any(error.path for error in errors or ())
    result = {"data": data} if has_data else {}
    # The standard encoder, since a record may hold lone surrogates and very large integers.
    return json.dumps(result | problems, separators=(",", ":")).encode()
