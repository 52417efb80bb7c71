"""What the resolvers of one request share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

import psycopg
import sqlalchemy as sa
import strawberry
from sqlmodel import Session

from models.accounts.accounts import find_caller
from models.cabinet import Cabinet
from models.common import limits
from models.common.enums import Role
from models.rules.access import Caller, require_role
from resolvers.engine.errors import AnswerTooLarge
from resolvers.engine.timed_view import TimedView
from resolvers.engine.visibility import restrict_sql

if TYPE_CHECKING:
    from resolvers.engine.operations import Operations, Prepared

T = TypeVar("T")


class Context:
    """Resolvers are synchronous, and run in one thread. A query sees one state of the database."""

    def __init__(self, cabinet: Cabinet, operations: "Operations", token: str | None) -> None:
        self.cabinet = cabinet
        self.db = cabinet.db
        self.operations = operations
        self.token = token
        self.is_socket = False
        self.connection_params: dict[str, object] = {}
        self.prepared: Prepared | None = None
        self.committed: dict[str, None] = {}
        self._answer_bytes = 0
        self._viewer: list[Caller | None] = []
        self._view: TimedView | None = None

    def find_viewer(self) -> Caller | None:
        if not self._viewer:
            self._viewer.append(find_caller(self.db, self.token))
        return self._viewer[0]

    def check_may_read(self) -> None:
        self._only_reporter()

    def _only_reporter(self) -> int | None:
        policy = self.cabinet.read_policy
        return policy.only_reporter(self.find_viewer() if policy.needs_account else None)

    def afresh(self) -> "Context":
        """For one event of a socket, which may outlive its token and is to show the present."""
        return Context(self.cabinet, self.operations, self.token)

    def begin_mutation(self, role: Role) -> Caller:
        """Check the caller's role, and end the read transaction, which would hide the write."""
        self.close()
        return require_role(self.find_viewer(), role)

    def count_answer(self, size: int) -> None:
        """Count text that the answer will hold."""
        self._answer_bytes += size
        self.check_limits()

    def check_limits(self) -> None:
        """Once the answer is too large or too late, every call raises."""
        if self._answer_bytes > limits.ANSWER_BYTES:
            raise AnswerTooLarge
        if self._view is not None:
            self._view.check()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        self.check_limits()
        if self._view is None:
            self._view = TimedView(self.db, self._only_reporter())
        return self._view.reading()

    def read(self, find: Callable[..., T], *arguments: object) -> T:
        """Call `find(session, *arguments)` in the request's view."""
        with self.reading() as connection, Session(connection) as session:
            return find(session, *arguments)

    def fetch_raw(self, sql: str, values: list[Any]) -> bytes:
        """Run a compiled plan."""
        with self.reading() as connection:
            sql = restrict_sql(sql, self._only_reporter(), connection.dialect)
            driver: Any = connection.connection.driver_connection
            cursor = driver.cursor() if self.db.is_sqlite else psycopg.RawCursor(driver)
            try:
                [(text,)] = cursor.execute(sql, values).fetchall()
            except MemoryError:
                raise AnswerTooLarge from None
        self.count_answer(len(text or ""))
        return str(text or "").encode()

    def close(self) -> None:
        if self._view is not None:
            self._view.close()
            self._view = None


Info = strawberry.Info[Context]
