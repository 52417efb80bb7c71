"""Runs the SQL of plans on PostgreSQL from the event loop, within the budget of a light read.

Waking PostgreSQL costs more than a quick read does, so reads of one statement that arrive together
are sent together. If such a batch is late or fails, each of its reads is sent again alone.
"""

import asyncio
from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from cachetools import TTLCache
from psycopg.pq.abc import PGresult as Result

from models.database.connection import connect_postgres
from resolvers.engine.budget import LIGHT, bound_postgres
from resolvers.engine.postgres_pipelines import Exchange, Outcome, PipelinePool, Values

_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "statement_timeout": f"{LIGHT.seconds}s",
}
# Every commit changes the snapshot. After a restore transaction ids may repeat, but not the start.
_STATE = "concat(pg_current_snapshot(), pg_postmaster_start_time())"

# With larger batches, this process and PostgreSQL would take turns, and not work side by side.
_BATCH_READS = 4
_BATCH_SECONDS = 0.02
_UNBATCHED_FOR_SECONDS = 1


class _Read(NamedTuple):
    values: Values
    result: asyncio.Future[Result]


class PostgresRunner:
    """Use it from one event loop."""

    def __init__(self, engine: sa.Engine) -> None:
        self._pool = PipelinePool(partial(connect_postgres, engine, _SETTINGS))
        self._unsent: dict[str, list[_Read]] = {}
        self._unbatched: TTLCache[str, bool] = TTLCache(100, _UNBATCHED_FOR_SECONDS)
        self._state_turn = asyncio.Lock()
        self._next_state: asyncio.Task[bytes] | None = None

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """It is kept, since asking for it is a system call."""
        return asyncio.get_running_loop()

    async def fetch(self, sql: str, parameters: Sequence[Any]) -> bytes:
        result = await self._query(bound_postgres(sql, LIGHT.answer_bytes), parameters)
        return result.get_value(0, 0) or b""

    async def fetch_with_state(self, sql: str, parameters: Sequence[Any]) -> tuple[bytes, Hashable]:
        bounded = bound_postgres(sql, LIGHT.answer_bytes)
        result = await self._query(f"{bounded}, {_STATE}", parameters)
        return result.get_value(0, 0) or b"", result.get_value(0, 1)

    async def state(self) -> Hashable:
        """Callers that wait together share one query, which is sent after the last has come."""
        self._next_state = self._next_state or asyncio.create_task(self._read_state())
        return await asyncio.shield(self._next_state)

    def close(self) -> None:
        self._pool.close()

    async def _read_state(self) -> bytes:
        async with self._state_turn:
            self._next_state = None
            return await self.fetch(f"SELECT {_STATE}", ())

    def _query(self, sql: str, parameters: Sequence[Any]) -> asyncio.Future[Result]:
        """A batch goes as soon as it is full, or else after the requests that are ready now."""
        values = [None if each is None else str(each).encode() for each in parameters]
        read = _Read(values, self._loop.create_future())
        if batch := self._unsent.get(sql):
            batch.append(read)
            if len(batch) == _BATCH_READS:
                self._flush(sql)
        elif sql in self._unbatched:
            self._send(sql, [read])
        else:
            self._unsent[sql] = [read]
            self._loop.call_soon(self._flush, sql)
        return read.result

    def _flush(self, sql: str) -> None:
        if batch := self._unsent.pop(sql, None):
            self._send(sql, batch)

    def _send(self, sql: str, batch: list[_Read]) -> None:
        is_alone = len(batch) == 1
        split = None if is_alone else self._loop.call_later(_BATCH_SECONDS, self._split, sql, batch)

        def on_end(outcome: Outcome) -> None:
            if isinstance(outcome, BaseException):
                # A failed batch leaves its timer running, so that `_split` finds out whose it was.
                if is_alone and not batch[0].result.done():
                    batch[0].result.set_exception(outcome)
                return
            if split:
                split.cancel()
            for read, result in zip(batch, outcome, strict=True):
                if not read.result.done():
                    read.result.set_result(result)

        self._pool.send(Exchange(sql, [read.values for read in batch], on_end))

    def _split(self, sql: str, batch: list[_Read]) -> None:
        self._unbatched[sql] = True
        for read in batch:
            self._send(sql, [read])
