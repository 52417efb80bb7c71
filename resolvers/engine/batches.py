"""Lets callers that arrive together share one call."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_ITEMS = 64


class Batcher(Generic[Item, Result]):
    """One call runs at a time, and never for an item that came after it began.

    No batch has two items of one key. If a batch fails its items are tried one by one, so that
    each caller meets only its own error.
    """

    def __init__(self, call: Callable[[list[Item]], Awaitable[Result]]) -> None:
        self._call = call
        self._waiting: list[tuple[Hashable, Item, asyncio.Future[Result]]] = []
        self._working: asyncio.Task[None] | None = None

    def submit(self, item: Item, key: Hashable = None) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((future if key is None else key, item, future))
        if self._working is None:
            self._working = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            batch: dict[Hashable, tuple[Item, asyncio.Future[Result]]] = {}
            for key, item, future in waiting:
                if key in batch or len(batch) == _MOST_ITEMS:
                    self._waiting.append((key, item, future))
                else:
                    batch[key] = (item, future)
            await self._settle(list(batch.values()))
        self._working = None

    async def _settle(self, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            result = await self._call([item for item, _ in batch])
        except Exception as error:
            if len(batch) > 1:
                await asyncio.gather(*(self._settle([each]) for each in batch))
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        for _, future in batch:
            if not future.done():
                future.set_result(result)
