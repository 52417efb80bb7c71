"""Answers GraphQL requests: by one planned statement where it can, and else by Strawberry."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import anyio.to_thread
import strawberry
from graphql import GraphQLError

from models.cabinet import Cabinet
from models.common import limits
from models.common.refusals import ApiRefusal, Refusal
from models.database.connection import POSTGRES_ARGUMENTS
from resolvers.engine.answers import Answers, Reader
from resolvers.engine.context import Context
from resolvers.engine.documents import InvalidDocument
from resolvers.engine.errors import AnswerTooLarge, explain, explain_exception, note_committed
from resolvers.engine.operations import Operations, Prepared
from resolvers.engine.planner import Plan
from resolvers.engine.postgres_reader import PostgresReader
from resolvers.engine.readings import Bindings
from resolvers.engine.sqlite_reader import SqliteReader
from resolvers.engine.viewers import Viewers

# Each holds a pooled connection and may ask for a second, so the pool must be over twice this.
_EXECUTOR_THREADS = 12


class Api:
    """Use it from one event loop."""

    def __init__(self, schema: strawberry.Schema, cabinet: Cabinet) -> None:
        self.schema = schema
        self._cabinet = cabinet
        self._operations = Operations(schema, cabinet)
        self._threads = anyio.CapacityLimiter(_EXECUTOR_THREADS)
        db = cabinet.db
        self._reader: Reader = (
            SqliteReader(db) if db.is_sqlite else PostgresReader(db.engine, POSTGRES_ARGUMENTS)
        )
        most_bytes = cabinet.settings.response_cache_mb * limits.MIB
        self._answers = Answers(self._reader, db.engine.dialect, most_bytes=most_bytes)
        self._viewers = Viewers(self._reader, db.engine.dialect)

    def context(self, token: str | None) -> Context:
        return Context(self._cabinet, self._operations, token)

    async def answer(
        self,
        query: str,
        variables: dict[str, Any] | None = None,
        *,
        token: str | None = None,
        operation_name: str | None = None,
    ) -> bytes:
        """Return the response as JSON. Every failure is in its `errors`."""
        request = (query, operation_name, variables or {})
        try:
            prepared = self._operations.find(*request) or await self._in_thread(
                self._operations.prepare, *request
            )
            # The executor meets a refusal again, and reports it at the right path.
            with suppress(Refusal):
                if plan := prepared.operation.plan:
                    return b'{"data":%b}' % await self._read(plan, prepared, token)
            return await self._in_thread(self.execute, *request, token)  # type: ignore[no-any-return]
        except InvalidDocument as invalid:
            for error in invalid.errors:
                explain(error)
            return _response(None, invalid.errors)
        except Exception as exception:
            return _response(None, [explain_exception(exception)])

    def execute(
        self, query: str, operation_name: str | None, variables: dict[str, Any], token: str | None
    ) -> bytes:
        """Answer with Strawberry's executor. This blocks."""
        context = self.context(token)
        try:
            result = self.schema.execute_sync(query, variables, context, None, operation_name)
            context.check_limits()  # One error for the whole answer, not one for each value.
        except (AnswerTooLarge, TimeoutError) as past_limit:
            return _response(None, [explain_exception(past_limit)], context.committed)
        finally:
            context.close()
        return _response(result.data, result.errors, context.committed)

    async def data(
        self, query: str, variables: dict[str, Any] | None = None, *, token: str | None = None
    ) -> dict[str, Any]:
        """For callers in this process. Raises the first error as a Refusal."""
        answer = json.loads(await self.answer(query, variables, token=token))
        for error in answer.get("errors", ()):
            raise ApiRefusal(error["message"], error["extensions"])
        data: dict[str, Any] = answer["data"]
        return data

    def close(self) -> None:
        self._reader.close()

    async def _read(self, plan: Plan, prepared: Prepared, token: str | None) -> bytes:
        policy = self._cabinet.read_policy
        needs_viewer = policy.needs_account or plan.statement.needs_viewer
        viewer = await self._viewers.find(token) if needs_viewer else None
        reporter = policy.only_reporter(viewer)
        values = plan.statement.bind(Bindings(prepared.variables, viewer))
        return await self._answers.get(plan, values, reporter)

    async def _in_thread(self, function: Any, *arguments: object) -> Any:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._threads)


def _response(
    data: object, errors: list[GraphQLError] | None, committed: Collection[str] = ()
) -> bytes:
    if errors and committed:
        for error in errors:
            note_committed(error, list(committed))
    problems = {"errors": [error.formatted for error in errors]} if errors else {}
    # The standard encoder, since a record may hold lone surrogates and very large integers.
    return json.dumps({"data": data, **problems}, separators=(",", ":")).encode()
