"""Stops a request's reads once they have had their time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa

from models.common import limits
from models.database.connection import Database
from resolvers.engine.visibility import restrict_connection


class TimedView:
    """One view of the database, which raises TimeoutError from `QUERY_SECONDS` after it opened."""

    def __init__(self, db: Database, reporter: int | None) -> None:
        self.is_overdue = False
        self._connection = db.connect_reader()
        restrict_connection(self._connection, reporter)
        driver: Any = self._connection.connection.driver_connection
        self._interrupt = driver.interrupt if db.is_sqlite else driver.cancel_safe
        self._alarm = threading.Timer(limits.QUERY_SECONDS, self._expire)
        self._alarm.start()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        self.check()
        try:
            yield self._connection
        except Exception:
            self.check()
            raise

    def check(self) -> None:
        if self.is_overdue:
            raise TimeoutError from None

    def close(self) -> None:
        # Waited for, so that it cannot interrupt whoever gets the connection next.
        self._alarm.cancel()
        self._alarm.join()
        self._connection.close()

    def _expire(self) -> None:
        self.is_overdue = True
        with suppress(psycopg.OperationalError):
            self._interrupt()
