"""Runs plans on PostgreSQL from the event loop, through libpq and prepared statements."""

import asyncio
from collections.abc import Hashable, Sequence
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import pq
from psycopg.pq.abc import PGresult as Result

from models.common import limits

_CONNECTIONS = 8
_PREPARED_PER_CONNECTION = 256
_OPTIONS = f" -c plan_cache_mode=force_generic_plan -c statement_timeout={limits.QUERY_SECONDS}s"
# Every commit changes the snapshot. After a restore transaction ids may repeat, but not the start.
_STATE = "concat(pg_current_snapshot(), pg_postmaster_start_time())"


class PostgresReader:
    def __init__(self, engine: sa.Engine, connect_arguments: dict[str, Any]) -> None:
        _, arguments = engine.dialect.create_connect_args(engine.url)
        self._arguments = {**arguments, **connect_arguments}
        self._arguments["options"] += _OPTIONS
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Connection] = []
        self._state_turn = asyncio.Lock()
        self._next_state: asyncio.Task[bytes] | None = None

    async def fetch(self, sql: str, parameters: Sequence[Any]) -> bytes:
        return (await self._query(sql, parameters)).get_value(0, 0) or b""

    async def fetch_with_state(self, sql: str, parameters: Sequence[Any]) -> tuple[bytes, Hashable]:
        result = await self._query(f"{sql}, {_STATE}", parameters)
        return result.get_value(0, 0) or b"", result.get_value(0, 1)

    async def state(self) -> Hashable:
        """Callers that wait together share one query, which is sent after the last has come."""
        self._next_state = self._next_state or asyncio.create_task(self._read_state())
        return await asyncio.shield(self._next_state)

    async def _read_state(self) -> bytes:
        async with self._state_turn:
            self._next_state = None
            return await self.fetch(f"SELECT {_STATE}", ())

    async def _query(self, sql: str, parameters: Sequence[Any]) -> Result:
        values = [None if each is None else str(each).encode() for each in parameters]
        async with self._turns:
            # An idle connection may have died with its server. A read is safe to send again.
            while self._idle:
                connection = self._idle.pop()
                try:
                    return await self._fetch_on(connection, sql, values)
                except _Disconnected:
                    continue
            opened = await asyncio.to_thread(psycopg.connect, **self._arguments)
            return await self._fetch_on(_Connection(opened), sql, values)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _fetch_on(self, connection: "_Connection", sql: str, values: list[Any]) -> Result:
        try:
            answer = await connection.fetch(sql, values)
        except BaseException:
            # After a cancellation, too, the connection is in the middle of an exchange.
            connection.close()
            raise
        if len(connection.prepared) < _PREPARED_PER_CONNECTION:
            self._idle.append(connection)
        else:
            connection.close()
        return answer


class _Disconnected(psycopg.OperationalError):
    pass


class _Connection:
    def __init__(self, owner: psycopg.Connection[Any]) -> None:
        self.prepared: dict[str, bytes] = {}
        self._owner = owner
        self._pq = owner.pgconn
        # Requests are small, so sending may as well wait until all of one is written.
        self._pq.nonblocking = 0
        self._loop = asyncio.get_running_loop()
        self._socket = self._pq.socket
        self._waiting: asyncio.Future[Result] | None = None
        self._result: Result | None = None
        self._loop.add_reader(self._socket, self._receive)

    async def fetch(self, sql: str, values: list[Any]) -> Result:
        if self._owner.closed:
            raise _Disconnected("The connection to PostgreSQL was lost.")
        name = self.prepared.get(sql)
        if name is None:
            name = b"plan%d" % len(self.prepared)
            await self._exchange(self._pq.send_prepare, name, sql.encode())
            self.prepared[sql] = name
        return await self._exchange(self._pq.send_query_prepared, name, values)

    def close(self) -> None:
        if self._socket >= 0:
            self._loop.remove_reader(self._socket)
            self._socket = -1
            self._owner.close()

    def _exchange(self, send: Any, *arguments: object) -> asyncio.Future[Result]:
        self._waiting = waiting = self._loop.create_future()
        try:
            send(*arguments)
        except psycopg.OperationalError as error:
            self._lose(error)
        return waiting

    def _receive(self) -> None:
        try:
            self._pq.consume_input()
        except psycopg.OperationalError as error:
            self._lose(error)
            return
        while self._waiting and not self._pq.is_busy():
            if (result := self._pq.get_result()) is not None:
                self._result = result
            elif self._result is not None:
                self._deliver(self._waiting, self._result)

    def _deliver(self, waiting: asyncio.Future[Result], result: Result) -> None:
        self._waiting = self._result = None
        if waiting.done():
            return
        if result.status == pq.ExecStatus.FATAL_ERROR:
            waiting.set_exception(psycopg.errors.error_from_result(result))
        else:
            waiting.set_result(result)

    def _lose(self, error: Exception) -> None:
        self.close()
        if self._waiting and not self._waiting.done():
            self._waiting.set_exception(_Disconnected(str(error)))
