"""What the resolvers of one request share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import psycopg
import sqlalchemy as sa

from models import limits
from models.cabinet import Cabinet
from models.operations.accounts import find_caller
from models.rules.roles import Caller, require_caller, require_role
from models.vocabulary import Role
from resolvers.engine.errors import AnswerTooLarge

if TYPE_CHECKING:
    from resolvers.engine.operations import Operations, Prepared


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
        self._connection: sa.Connection | None = None

    def find_viewer(self) -> Caller | None:
        if not self._viewer:
            self._viewer.append(find_caller(self.db, self.token))
        return self._viewer[0]

    def check_may_read(self) -> None:
        if self.cabinet.links.reads_need_account:
            require_caller(self.find_viewer())

    def begin_event(self) -> None:
        """A socket may outlive its token, and each of its events is an answer of its own."""
        self._viewer = [find_caller(self.db, self.token)]
        self._answer_bytes = 0
        self.check_may_read()

    def act_as(self, role: Role) -> Caller:
        """Begin a mutation. What is read after it must see its write, so the old view ends."""
        self.close()
        return require_role(self.find_viewer(), role)

    def count_answer(self, size: int) -> None:
        """Count text that the answer will hold. Once it is too large, every call raises."""
        self._answer_bytes += size
        if self._answer_bytes > limits.ANSWER_BYTES:
            raise AnswerTooLarge

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        if self._connection is None:
            self._connection = self.db.connect_reader()
        try:
            yield self._connection
        finally:
            # A socket stays open for long, and each event is to show the present.
            if self.is_socket:
                self.close()

    def fetch_raw(self, sql: str, values: list[Any]) -> bytes:
        """Run a compiled plan."""
        with self.reading() as connection:
            driver: Any = connection.connection.driver_connection
            cursor = driver.cursor() if self.db.is_sqlite else psycopg.RawCursor(driver)
            try:
                [(text,)] = cursor.execute(sql, values).fetchall()
            except MemoryError:
                raise AnswerTooLarge from None
        self.count_answer(len(text or ""))
        return str(text or "").encode()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
