"""What the resolvers of one request share: the caller, a read transaction and its limits."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
import strawberry
from sqlmodel import Session

from models.accounts.accounts import find_caller
from models.cabinet import Cabinet
from models.common.enums import Role
from models.database.connection import Database
from models.rules.access import Caller, require_role
from resolvers.engine.budget import (
    AnswerTooLarge,
    Budget,
    bound_postgres,
    bound_sqlite,
    full_budget,
)
from resolvers.engine.plan_cache import PlanCache, PreparedRequest
from resolvers.engine.planner import Plan
from resolvers.engine.sources import Bindings
from resolvers.engine.visibility import restrict_connection, restrict_sql

T = TypeVar("T")


class Context:
    """One request's caller and read transaction. Its resolvers all run in one thread."""

    def __init__(
        self,
        cabinet: Cabinet,
        plan_cache: PlanCache,
        token: str | None,
        budget: Budget | None = None,
    ) -> None:
        self.cabinet = cabinet
        self.db = cabinet.db
        self.plan_cache = plan_cache
        self.token = token
        self.is_socket = False
        self.connection_params: dict[str, object] = {}
        self.prepared: PreparedRequest | None = None
        self.committed: dict[str, None] = {}
        self.find_viewer = cache(lambda: find_caller(self.db, self.token))
        self.budget = budget or full_budget()
        self._answer_bytes = 0
        self._python_deadline = time.thread_time() + self.budget.python_seconds
        self._transaction: TimedTransaction | None = None

    def check_may_read(self) -> int | None:
        """Refuse a caller who may not read. Return the id of one who may read only its own runs."""
        policy = self.cabinet.read_policy
        return policy.only_reporter(self.find_viewer() if policy.needs_account else None)

    def renewed(self) -> "Context":
        """Return a context for one event of a socket, which checks the token and reads anew."""
        return Context(self.cabinet, self.plan_cache, self.token)

    def begin_mutation(self, role: Role) -> Caller:
        """Check the caller's role, and end the read transaction, which would hide the write."""
        self.close()
        return require_role(self.find_viewer(), role)

    def count_answer(self, size: int) -> None:
        """Count text that the answer will hold."""
        self._answer_bytes += size
        self.check_limits()

    def check_limits(self) -> None:
        """Raise if the answer has become too large, or has taken too long."""
        if self._answer_bytes > self.budget.answer_bytes:
            raise AnswerTooLarge
        is_overdue = self._transaction and self._transaction.is_overdue
        if is_overdue or time.thread_time() > self._python_deadline:
            raise TimeoutError from None

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        self.check_limits()
        self._transaction = self._transaction or TimedTransaction(
            self.db, self.check_may_read(), self.budget.seconds
        )
        try:
            yield self._transaction.connection
        except Exception:
            self.check_limits()  # An interrupted statement is reported as the timeout that it is.
            raise

    def read(self, find: Callable[..., T], *arguments: object) -> T:
        """Call `find(session, *arguments)` in the request's read transaction."""
        with self.connection() as connection, Session(connection) as session:
            return find(session, *arguments)

    def run_plan(self, plan: Plan, variables: dict[str, Any]) -> bytes:
        """Return a plan's answer, as read in the request's transaction."""
        values = plan.statement.bind(Bindings(variables, self.find_viewer()))
        most = self.budget.answer_bytes
        with self.connection() as connection:
            sql = restrict_sql(plan.statement.sql, self.check_may_read(), connection.dialect)
            driver: Any = connection.connection.driver_connection
            if self.db.is_sqlite:
                with bound_sqlite(driver, most):
                    [(text,)] = driver.execute(sql, values).fetchall()
            else:
                cursor = psycopg.RawCursor(driver)
                [(text,)] = cursor.execute(bound_postgres(sql, most), values).fetchall()
        answer = plan.finish((text or "").encode())
        self.count_answer(len(answer))
        return answer

    def close(self) -> None:
        if self._transaction is not None:
            self._transaction.close()
            self._transaction = None


Info = strawberry.Info[Context]


class TimedTransaction:
    """A read transaction that is interrupted once it has been open for `seconds`."""

    def __init__(self, db: Database, reporter: int | None, seconds: int) -> None:
        self.is_overdue = False
        self.connection = db.connect_reader()
        restrict_connection(self.connection, reporter)
        # Otherwise each `Session` would begin a transaction of its own, and end it.
        self.connection.begin()
        driver: Any = self.connection.connection.driver_connection
        self._interrupt = driver.interrupt if db.is_sqlite else driver.cancel_safe
        self._alarm = threading.Timer(seconds, self._expire)
        self._alarm.start()

    def close(self) -> None:
        # Waited for, so that it cannot interrupt whoever gets the connection next.
        self._alarm.cancel()
        self._alarm.join()
        self.connection.close()

    def _expire(self) -> None:
        self.is_overdue = True
        with suppress(psycopg.OperationalError):
            self._interrupt()
