"""Runs the SQL of plans from the event loop, within the budget of a light read."""

import asyncio
import sqlite3
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import psycopg
import sqlalchemy as sa
from psycopg import pq
from psycopg.pq.abc import PGresult as Result

from models.database.connection import Database, connect_postgres
from resolvers.engine.budget import LIGHT, bound_postgres, bound_sqlite

_CONNECTIONS = 8
_PREPARED_PER_CONNECTION = 256
_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "statement_timeout": f"{LIGHT.seconds}s",
}
# Every commit changes the snapshot. After a restore transaction ids may repeat, but not the start.
_STATE = "concat(pg_current_snapshot(), pg_postmaster_start_time())"


_PAGE_CACHE_KIB = 24 * 1024
_QUICK_SECONDS = 0.005
_STEPS_BETWEEN_CHECKS = 5_000
# Not the loop's own, in which slow reads would hold up the console.
_SLOW_THREADS = ThreadPoolExecutor(8, "slow-read")


class SqlRunner(Protocol):
    """Runs a plan's SQL. The `state` changes with every commit to the database."""

    async def fetch(self, sql: str, parameters: Sequence[Any]) -> bytes: ...

    async def fetch_with_state(
        self, sql: str, parameters: Sequence[Any]
    ) -> tuple[bytes, Hashable]: ...

    async def state(self) -> Hashable: ...

    def close(self) -> None: ...


class PostgresRunner:
    """Sends prepared statements through libpq, without leaving the event loop."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Connection] = []
        self._state_turn = asyncio.Lock()
        self._next_state: asyncio.Task[bytes] | None = None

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
            opened = await asyncio.to_thread(connect_postgres, self._engine, _SETTINGS)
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
            error = psycopg.errors.error_from_result(result)
            is_late = isinstance(error, psycopg.errors.QueryCanceled)
            waiting.set_exception(TimeoutError() if is_late else error)
        else:
            waiting.set_result(result)

    def _lose(self, error: Exception) -> None:
        self.close()
        if self._waiting and not self._waiting.done():
            self._waiting.set_exception(_Disconnected(str(error)))


class SqliteRunner:
    """Runs a statement on the event loop while it is quick, and otherwise again in a thread."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._own = db.engine.raw_connection()
        self._own.cursor().execute(f"PRAGMA cache_size = -{_PAGE_CACHE_KIB}")

    async def fetch(self, sql: str, parameters: Sequence[Any]) -> bytes:
        # A reader never waits for a lock in WAL mode, and a thread costs more than most reads.
        try:
            return _fetch(self._own.driver_connection, sql, parameters, _QUICK_SECONDS)
        except TimeoutError:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(_SLOW_THREADS, self._fetch_slowly, sql, parameters)

    async def fetch_with_state(self, sql: str, parameters: Sequence[Any]) -> tuple[bytes, Hashable]:
        # Taken first: a commit in between makes the answer look older than it is, never newer.
        state = await self.state()
        return await self.fetch(sql, parameters), state

    async def state(self) -> Hashable:
        """It changes with each commit of another connection, and ours never writes."""
        driver: Any = self._own.driver_connection
        return tuple(driver.execute("PRAGMA data_version").fetchall())

    def close(self) -> None:
        self._own.close()

    def _fetch_slowly(self, sql: str, parameters: Sequence[Any]) -> bytes:
        with self._db.engine.connect() as connection:
            driver = connection.connection.driver_connection
            return _fetch(driver, sql, parameters, LIGHT.seconds)


def _fetch(connection: Any, sql: str, parameters: Sequence[Any], seconds: float) -> bytes:
    deadline = time.monotonic() + seconds
    connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
    connection.text_factory = bytes
    try:
        with bound_sqlite(connection, LIGHT.answer_bytes):
            [(answer,)] = connection.execute(sql, parameters).fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise TimeoutError from None
        raise
    finally:
        connection.text_factory = str
        connection.set_progress_handler(None, 0)
    return answer or b""
