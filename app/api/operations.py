"""Reads a request's query, variables and operation name from a body, an address or a message."""

import json

from starlette.datastructures import QueryParams

from models.common.refusals import InvalidInput, TooLarge
from resolvers.engine.api import Request


def read_body(body: bytes | bytearray, token: str | None) -> Request:
    return read_parameters(_parse_json("The request", body), token)


def read_query_string(query_string: bytes, token: str | None) -> Request:
    given: dict[str, object] = dict(parameters := QueryParams(query_string))
    for name in ("variables", "extensions"):
        given[name] = _parse_json(f'"{name}"', parameters.get(name) or "null")
    return read_parameters(given, token)._replace(may_write=False)


def read_parameters(given: object, token: str | None) -> Request:
    if isinstance(given, dict):
        get = given.get
        match get("query"), get("variables"), get("operationName"), get("extensions"):
            case [str() as query, None | dict() as variables, None | str() as name, None | dict()]:
                return Request(query, name or None, variables or {}, token)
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
