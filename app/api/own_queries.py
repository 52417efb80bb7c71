"""Sends our own queries to the API, on behalf of the client of a page or a REST route."""

import asyncio
from functools import partial
from typing import Any

from starlette.requests import Request

from app.api.guard import find_token
from resolvers.engine.api import Api


async def query_for(
    request: Request, api: Api, query: str, /, **variables: object
) -> dict[str, Any]:
    """Read with the client's token, and for only as long as the client stays."""
    hung_up = partial(wait_for_hang_up, request)
    return await api.data(query, variables, token=find_token(request), hung_up=hung_up)


async def wait_for_hang_up(request: Request) -> None:
    """For a form it never returns, since it would take the body away from the form's handler."""
    if request.method == "POST":
        await asyncio.Future()
    while (await request.receive())["type"] != "http.disconnect":
        pass
