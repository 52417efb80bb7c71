"""Paces costly work, so that it leaves the processor to the requests beside it."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")


class ShortTurns:
    """Lets `count` pieces of work run at once. One that outlasts `seconds` counts no longer.

    So quick work runs in turns, and slow work delays the next piece by no more than `seconds`.
    """

    def __init__(self, count: int, seconds: float) -> None:
        self._free = asyncio.Semaphore(count)
        self._seconds = seconds

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        await self._free.acquire()
        release_once = cache(self._free.release)
        timer = asyncio.get_running_loop().call_later(self._seconds, release_once)
        try:
            yield
        finally:
            timer.cancel()
            release_once()


class TimeAllowance:
    """A reserve of processor time, which is refilled with a `share` of the time that passes."""

    def __init__(self, reserve_seconds: float, share: float) -> None:
        self._left = self._reserve = reserve_seconds
        self._share = share
        self._refilled_at = time.monotonic()
        self._lock = threading.Lock()

    def spend(self, work: Callable[[], T]) -> T | None:
        """Do the work in this thread, or return None if no time is left."""
        with self._lock:
            passed = time.monotonic() - self._refilled_at
            self._refilled_at += passed
            self._left = min(self._left + passed * self._share, self._reserve)
            if self._left <= 0:
                return None
        began = time.thread_time()
        try:
            return work()
        finally:
            with self._lock:
                self._left -= time.thread_time() - began
