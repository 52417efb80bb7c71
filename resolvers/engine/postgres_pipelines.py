"""Sends prepared statements to PostgreSQL through libpq, without leaving the event loop.

It works by callbacks. A task would begin only after every other request that is ready, and
PostgreSQL would stand idle until then.
"""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGresult as Result

CONNECTIONS = 8
PREPARED_PER_CONNECTION = 256
# A connection can die without a sign, and then no time limit of PostgreSQL's own would ever arrive.
SILENCE_SECONDS = 3
_HAS_ROWS = pq.ExecStatus.TUPLES_OK
_END_OF_EXCHANGE = pq.ExecStatus.PIPELINE_SYNC
_FAILED = pq.ExecStatus.FATAL_ERROR

Values = Sequence[bytes | None]
Outcome = list[Result] | BaseException


class Exchange(NamedTuple):
    """A statement to run once for each row of values.

    `on_end` is called once, with the results or the error, unless the pool is closed first.
    """

    sql: str
    rows: list[Values]
    on_end: Callable[[Outcome], None]


class PipelinePool:
    """Opens connections as they are needed. An exchange waits only when they are all busy."""

    def __init__(self, connect: Callable[[], psycopg.Connection[Any]]) -> None:
        self._connect = connect
        self._opening: set[asyncio.Task[psycopg.Connection[Any]]] = set()
        self._open: set[_Pipeline] = set()
        self._idle: list[_Pipeline] = []
        self._waiting: deque[Exchange] = deque()
        self._is_closed = False

    def send(self, exchange: Exchange) -> None:
        self._waiting.append(exchange)
        self._dispatch()

    def close(self) -> None:
        self._is_closed = True
        for opening in self._opening:
            opening.cancel()
        while self._open:
            self._open.pop().close()

    def _dispatch(self) -> None:
        if self._is_closed:
            return
        while self._waiting and self._idle:
            self._begin(self._idle.pop(), self._waiting.popleft(), was_idle=True)
        while self._waiting and len(self._open) + len(self._opening) < CONNECTIONS:
            opening = asyncio.create_task(asyncio.to_thread(self._connect))
            opening.add_done_callback(partial(self._on_opened, self._waiting.popleft()))
            self._opening.add(opening)

    def _on_opened(
        self, exchange: Exchange, opening: asyncio.Task[psycopg.Connection[Any]]
    ) -> None:
        self._opening.remove(opening)
        if opening.cancelled():
            return
        try:
            pipeline = _Pipeline(opening.result())
        except Exception as error:
            exchange.on_end(error)
            self._dispatch()
        else:
            self._open.add(pipeline)
            self._begin(pipeline, exchange, was_idle=False)

    def _begin(self, pipeline: "_Pipeline", exchange: Exchange, *, was_idle: bool) -> None:
        answer = pipeline.send(exchange.sql, exchange.rows)
        answer.add_done_callback(partial(self._on_answer, pipeline, exchange, was_idle))

    def _on_answer(
        self,
        pipeline: "_Pipeline",
        exchange: Exchange,
        was_idle: bool,
        answer: asyncio.Future[list[Result]],
    ) -> None:
        error = answer.exception()
        if error or len(pipeline.prepared) >= PREPARED_PER_CONNECTION:
            pipeline.close()
            self._open.discard(pipeline)
        else:
            self._idle.append(pipeline)
        # An idle connection may have died with its server. A read is safe to send again.
        if was_idle and isinstance(error, _Disconnected):
            self._waiting.appendleft(exchange)
        else:
            exchange.on_end(error or answer.result())
        self._dispatch()


class _Disconnected(psycopg.OperationalError):
    pass


class _Pipeline:
    """A connection in libpq's pipeline mode, which has one exchange under way at a time."""

    def __init__(self, owner: psycopg.Connection[Any]) -> None:
        self.prepared: dict[str, bytes] = {}
        self._owner = owner
        self._pq = owner.pgconn
        # Requests are small, so sending may as well wait until all of one is written.
        self._pq.nonblocking = 0
        self._pq.enter_pipeline_mode()
        self._loop = asyncio.get_running_loop()
        self._answer: asyncio.Future[list[Result]] | None = None
        self._results: list[Result] = []
        self._deadline: asyncio.TimerHandle | None = None
        # libpq closes its descriptor at any error, and a new client could get the same number.
        self._socket = os.dup(self._pq.socket)
        self._loop.add_reader(self._socket, self._receive)

    def send(self, sql: str, rows: list[Values]) -> asyncio.Future[list[Result]]:
        """Return a future of each row's result. After an error in it, the connection is closed."""
        self._answer = answer = self._loop.create_future()
        self._results = []
        self._deadline = self._loop.call_later(SILENCE_SECONDS, self._fail, TimeoutError())
        try:
            if (name := self.prepared.get(sql)) is None:
                name = self.prepared[sql] = b"plan%d" % len(self.prepared)
                self._pq.send_prepare(name, sql.encode())
            for values in rows:
                self._pq.send_query_prepared(name, values)
            self._pq.pipeline_sync()
        except psycopg.OperationalError as error:
            self._fail(_Disconnected(str(error)))
        except Exception as error:
            self._fail(error)
        return answer

    def close(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        if self._socket >= 0:
            self._loop.remove_reader(self._socket)
            os.close(self._socket)
            self._socket = -1
            self._owner.close()

    def _receive(self) -> None:
        try:
            self._pq.consume_input()
        except psycopg.OperationalError as error:
            self._fail(_Disconnected(str(error)))
        while self._answer and not self._pq.is_busy():
            if (result := self._pq.get_result()) is None:
                continue
            if (status := result.status) == _HAS_ROWS:
                self._results.append(result)
            elif status == _FAILED:
                self._fail(_error_of(result))
            elif status == _END_OF_EXCHANGE:
                assert self._deadline
                self._deadline.cancel()
                self._answer.set_result(self._results)
                self._answer = None

    def _fail(self, error: Exception) -> None:
        self.close()
        if self._answer:
            self._answer.set_exception(error)
            self._answer = None


def _error_of(result: Result) -> Exception:
    error = psycopg.errors.error_from_result(result)
    if error.diag.severity_nonlocalized == "FATAL":  # The server is ending this connection.
        return _Disconnected(str(error))
    return TimeoutError() if isinstance(error, psycopg.errors.QueryCanceled) else error
