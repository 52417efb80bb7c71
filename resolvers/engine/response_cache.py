"""Caches the answers of plans until the database reports any commit.

The database is asked about commits after each request arrives. So no writer has to announce
a change, and a client reads its own write from any process. The viewer is one of a plan's bound
values wherever the answer depends on it, and a restriction to some runs is part of an answer's key,
so no answer crosses viewers. An answer may hold file keys, so it is kept only while they are new.
"""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from models.rules.access import file_key_expiry
from resolvers.engine.planner import Plan
from resolvers.engine.visibility import restrict_sql

_ENTRY_OVERHEAD_BYTES = 500


class SqlRunner(Protocol):
    """Runs a plan's SQL. The `state` changes with every commit to the database."""

    async def fetch(self, sql: str, parameters: Sequence[Any]) -> bytes: ...

    async def fetch_with_state(
        self, sql: str, parameters: Sequence[Any]
    ) -> tuple[bytes, Hashable]: ...

    async def state(self) -> Hashable: ...

    def close(self) -> None: ...


class ResponseCache:
    def __init__(self, runner: SqlRunner, dialect: sa.Dialect, *, most_bytes: int) -> None:
        self._dialect = dialect
        self._runner = runner
        self._most_bytes = most_bytes
        self._begin(None)

    async def get(self, plan: Plan, values: list[Any], reporter: int | None) -> bytes:
        """Answer from the cache or the database. `reporter` is as in `restrict_sql`."""
        sql = restrict_sql(plan.statement.sql, reporter, self._dialect)
        if not self._most_bytes:
            return plan.finish(await self._runner.fetch(sql, values))
        key = (plan.number, reporter, file_key_expiry(), *values)
        if key in self._kept:
            state = await self._runner.state()
            if state == self._state and (answer := self._kept.get(key)):
                return answer
        text, state = await self._runner.fetch_with_state(sql, values)
        answer = plan.finish(text)
        self._keep(key, answer, state)
        return answer

    def _keep(self, key: tuple[Any, ...], answer: bytes, state: Hashable) -> None:
        size = len(answer) + sum(len(str(each)) for each in key) + _ENTRY_OVERHEAD_BYTES
        if size > self._most_bytes // 16:
            return
        # A full cache starts again, as it does at every commit.
        if state != self._state or self._bytes + size > self._most_bytes:
            self._begin(state)
        self._kept[key] = answer
        self._bytes += size

    def _begin(self, state: Hashable) -> None:
        self._state = state
        self._kept: dict[Hashable, bytes] = {}
        self._bytes = 0
