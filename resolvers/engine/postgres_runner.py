"""Runs the SQL of plans on PostgreSQL from the event loop, within the budget of a light read.

Waking PostgreSQL costs more than a quick read does, so reads of one statement that arrive together
are sent together. If such a batch is late or fails, each of its reads is sent again alone.
"""

import asyncio
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import psycopg
import sqlalchemy as sa
from cachetools import TTLCache
from psycopg import pq
from psycopg.pq.abc import PGresult as Result

from models.database.connection import connect_postgres
from resolvers.engine.budget import LIGHT, bound_postgres

_CONNECTIONS = 8
_PREPARED_PER_CONNECTION = 256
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
_END_OF_EXCHANGE, _FAILED = pq.ExecStatus.PIPELINE_SYNC, pq.ExecStatus.FATAL_ERROR


class _Read(NamedTuple):
    values: list[bytes | None]
    result: asyncio.Future[Result]


class PostgresRunner:
    """Sends prepared statements through libpq, without leaving the event loop."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Connection] = []
        self._unsent: dict[str, list[_Read]] = {}
        self._sending: set[asyncio.Task[None]] = set()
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
        for task in self._sending:
            task.cancel()
        while self._idle:
            self._idle.pop().close()

    async def _read_state(self) -> bytes:
        async with self._state_turn:
            self._next_state = None
            return await self.fetch(f"SELECT {_STATE}", ())

    def _query(self, sql: str, parameters: Sequence[Any]) -> asyncio.Future[Result]:
        values = [None if each is None else str(each).encode() for each in parameters]
        read = _Read(values, self._loop.create_future())
        batch = self._unsent.get(sql)
        if batch and len(batch) < _BATCH_READS:
            batch.append(read)
        else:
            self._start(sql, batch := [read])
            if sql not in self._unbatched:
                self._unsent[sql] = batch
        return read.result

    def _start(self, sql: str, batch: list[_Read]) -> None:
        """The task begins after the requests that are ready now, which may add to its batch."""
        task = self._loop.create_task(self._send(sql, batch))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _send(self, sql: str, batch: list[_Read]) -> None:
        self._unsent.pop(sql, None)
        is_alone = len(batch) == 1
        split = None if is_alone else self._loop.call_later(_BATCH_SECONDS, self._split, sql, batch)
        try:
            results = await self._fetch(sql, [read.values for read in batch])
        except Exception as error:
            # After the failure of a batch, `_split` finds out whose it was.
            if is_alone and not batch[0].result.done():
                batch[0].result.set_exception(error)
            return
        if split:
            split.cancel()
        for read, result in zip(batch, results, strict=True):
            if not read.result.done():
                read.result.set_result(result)

    def _split(self, sql: str, batch: list[_Read]) -> None:
        self._unbatched[sql] = True
        for read in batch:
            self._start(sql, [read])

    async def _fetch(self, sql: str, batch: list[list[Any]]) -> list[Result]:
        async with self._turns:
            # An idle connection may have died with its server. A read is safe to send again.
            while self._idle:
                try:
                    return await self._fetch_on(self._idle.pop(), sql, batch)
                except _Disconnected:
                    continue
            opened = await asyncio.to_thread(connect_postgres, self._engine, _SETTINGS)
            return await self._fetch_on(_Connection(opened), sql, batch)

    async def _fetch_on(
        self, connection: "_Connection", sql: str, batch: list[list[Any]]
    ) -> list[Result]:
        try:
            results = await connection.fetch(sql, batch)
        except BaseException:
            # After a cancellation, too, the connection is in the middle of an exchange.
            connection.close()
            raise
        if len(connection.prepared) < _PREPARED_PER_CONNECTION:
            self._idle.append(connection)
        else:
            connection.close()
        return results


class _Disconnected(psycopg.OperationalError):
    pass


class _Connection:
    """A connection in libpq's pipeline mode, which has one exchange under way at a time."""

    def __init__(self, owner: psycopg.Connection[Any]) -> None:
        self.prepared: dict[str, bytes] = {}
        self._owner = owner
        self._pq = owner.pgconn
        # Requests are small, so sending may as well wait until all of one is written.
        self._pq.nonblocking = 0
        self._pq.enter_pipeline_mode()
        self._loop = asyncio.get_running_loop()
        self._socket = self._pq.socket
        self._waiting: asyncio.Future[list[Result]] | None = None
        self._results: list[Result] = []
        self._loop.add_reader(self._socket, self._receive)

    async def fetch(self, sql: str, batch: list[list[Any]]) -> list[Result]:
        """Run the statement once for each list of values."""
        if self._owner.closed:
            raise _Disconnected("The connection to PostgreSQL was lost.")
        try:
            if (name := self.prepared.get(sql)) is None:
                name = self.prepared[sql] = b"plan%d" % len(self.prepared)
                self._pq.send_prepare(name, sql.encode())
            for values in batch:
                self._pq.send_query_prepared(name, values)
            self._pq.pipeline_sync()
        except psycopg.OperationalError as error:
            raise _Disconnected(str(error)) from None
        self._results = []
        self._waiting = self._loop.create_future()
        return (await self._waiting)[-len(batch) :]

    def close(self) -> None:
        if self._socket >= 0:
            self._loop.remove_reader(self._socket)
            self._socket = -1
            self._owner.close()

    def _receive(self) -> None:
        try:
            self._pq.consume_input()
        except psycopg.OperationalError as error:
            self.close()
            if self._waiting and not self._waiting.done():
                self._waiting.set_exception(_Disconnected(str(error)))
            return
        while self._waiting and not self._waiting.done() and not self._pq.is_busy():
            if (result := self._pq.get_result()) is None:
                continue
            if result.status == _END_OF_EXCHANGE:
                self._waiting.set_result(self._results)
            elif result.status == _FAILED:
                failure = psycopg.errors.error_from_result(result)
                is_late = isinstance(failure, psycopg.errors.QueryCanceled)
                self._waiting.set_exception(TimeoutError() if is_late else failure)
            else:
                self._results.append(result)
