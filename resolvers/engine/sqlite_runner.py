"""Runs the SQL of plans on SQLite, within the budget of a light read."""

import asyncio
import sqlite3
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from models.database.connection import Database
from resolvers.engine.budget import LIGHT, bound_sqlite

_PAGE_CACHE_KIB = 24 * 1024
_QUICK_SECONDS = 0.005
_STEPS_BETWEEN_CHECKS = 5_000
# Not the loop's own, in which slow reads would hold up the console.
_SLOW_THREADS = ThreadPoolExecutor(8, "slow-read")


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
