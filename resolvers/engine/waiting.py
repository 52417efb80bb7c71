"""Waits for a mutation while it is locked out, and for a read while its client stays."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from models.common import limits
from models.common.refusals import Unavailable
from resolvers.engine.errors import Locked

T = TypeVar("T")
HungUp = Callable[[], Awaitable[object]]
"""It waits until the client has left."""

_LOCK_PAUSE_SECONDS = 0.5


async def retry_while_locked(attempt: Callable[[], Awaitable[T]]) -> T:
    """Between its attempts, a mutation holds no thread and no process."""
    deadline = time.monotonic() + limits.LOCK_SECONDS
    while True:
        try:
            return await attempt()
        except Locked:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_LOCK_PAUSE_SECONDS)


async def unless(hung_up: Awaitable[object], reading: Awaitable[T]) -> T:
    """Return what is read, or stop reading if the client hangs up first."""
    left, read = asyncio.ensure_future(hung_up), asyncio.ensure_future(reading)
    try:
        await asyncio.wait([left, read], return_when=asyncio.FIRST_COMPLETED)
        if not read.done():
            raise Unavailable("The client left before its answer was ready.")
        return read.result()
    finally:
        left.cancel()
        read.cancel()
