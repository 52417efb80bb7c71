"""Receives the body of a GraphQL request, so that neither slow nor large ones hold up others."""

import asyncio
import re
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import IO

from starlette.types import Receive

from app.api.children import Children
from app.api.operations import read_body
from models.common import limits
from models.common.refusals import TooLarge, Unauthenticated, Unavailable
from resolvers.engine.api import Api
from resolvers.engine.responses import answer_exception
from resolvers.engine.waiting import retry_while_locked, unless

LARGE_BODY_SECONDS = 60

# A string, with the colon that makes it a key, or the start of any other value.
_JSON_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?\s*+(:?)|[\[{]|[^\s,:"\[\]{}]++', re.DOTALL)


class Body:
    """A request's body, of which `start` is what has been received so far."""

    def __init__(self, receive: Receive) -> None:
        self.start = bytearray()
        self.receive = receive
        self._size = 0
        self._has_more = True

    async def is_small(self) -> bool:
        """Receive a small body whole, and of any other only its start."""
        return await self.receive_into(self.start.extend, limits.ANONYMOUS_REQUEST_BYTES)

    async def receive_into(self, keep: Callable[[bytes], object], most: int) -> bool:
        """Pass on chunks until the body ends or exceeds `most` bytes. Return whether it fits."""
        while self._has_more and self._size <= most:
            message = await self.receive()
            keep(chunk := message.get("body", b""))
            self._size += len(chunk)
            self._has_more = message.get("more_body", False)
        return self._size <= most


class LargeBodies:
    """Only an account may send a large body. It waits on disk until it is whole and has a turn.

    A child process then answers it, since no other thread can run while JSON is being parsed.
    """

    def __init__(self, api: Api, children: Children) -> None:
        self._api = api
        self._children = children

    async def answer(self, body: Body, token: str | None) -> bytes:
        if await self._api.find_caller(token) is None:
            raise Unauthenticated(
                f"A request of more than {limits.ANONYMOUS_REQUEST_BYTES:,} bytes needs a valid "
                "token."
            )
        with tempfile.TemporaryFile() as file:
            file.write(body.start)
            try:
                async with asyncio.timeout(LARGE_BODY_SECONDS):
                    fits = await body.receive_into(file.write, limits.REQUEST_BYTES)
            except TimeoutError:
                raise TooLarge(
                    f"The request took over {LARGE_BODY_SECONDS} seconds to arrive."
                ) from None
            if not fits:
                raise TooLarge(f"The request is larger than {limits.REQUEST_BYTES:,} bytes.")
            return await self._hand_over(_WaitingBody(file), token, body.receive)

    async def _hand_over(self, body: "_WaitingBody", token: str | None, hung_up: Receive) -> bytes:
        """The children for large bodies wait for no lock and run no query, so none is slow."""
        try:
            write = partial(self._children.for_large_bodies.run, _write, body, token)
            if answer := await retry_while_locked(write):
                return answer
            return await unless(hung_up(), self._children.for_heavy_reads.run(_read, body, token))
        except Unavailable as refusal:
            return answer_exception(refusal)


class _WaitingBody:
    """It stays on disk until a child is free for it, and arrives there as bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        self._file.seek(0)
        return bytes, (self._file.read(),)


def _write(api: Api, body: bytes, token: str | None) -> bytes | None:
    _check_values(body)
    return api.write(read_body(body, token))


def _read(api: Api, body: bytes, token: str | None) -> bytes:
    return api.read(read_body(body, token))


def _check_values(body: bytes) -> None:
    """Count the values before they are parsed, since `[]` takes 20 times its size in memory."""
    most = limits.REQUEST_VALUES
    if sum(map(body.count, b",[{")) < most:
        return
    values = (token for token in _JSON_TOKEN.finditer(body) if not token[1])
    if next(islice(values, most, None), None):
        raise TooLarge(f"The request has more than {most:,} JSON values.")
