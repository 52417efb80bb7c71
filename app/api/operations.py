"""Reads a request's query, variables and operation name from a body, an address or a message."""

import json
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams

from models.common.refusals import InvalidInput, TooLarge


class Operation(NamedTuple):
    query: str
    variables: dict[str, Any] | None
    name: str | None


def read_body(body: bytes | bytearray) -> Operation:
    return read_parameters(_parse_json("The request", body))


def read_query_string(query_string: bytes) -> Operation:
    given: dict[str, object] = dict(parameters := QueryParams(query_string))
    for name in ("variables", "extensions"):
        given[name] = _parse_json(f'"{name}"', parameters.get(name) or "null")
    return read_parameters(given)


def read_parameters(given: object) -> Operation:
    if isinstance(given, dict):
        match [given.get(name) for name in ("query", "variables", "operationName", "extensions")]:
            case [str() as query, dict() | None as variables, str() | None as name, dict() | None]:
                return Operation(query, variables, name or None)
    raise InvalidInput(
        'Send a JSON object with the text "query", and optionally the objects "variables" and '
        '"extensions" and the text "operationName".'
    )


def _parse_json(subject: str, text: str | bytes | bytearray) -> object:
    try:
        # Not orjson: a record may hold lone surrogates, and its NaN is to be refused by name.
        return json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"{subject} is not JSON: {error}") from None
    except RecursionError:
        raise TooLarge(f"{subject} is nested too deeply.") from None
