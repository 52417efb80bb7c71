"""Answers GraphQL requests: by one planned statement where it can, and else by Strawberry."""

import json
from typing import Any

import anyio.to_thread
import strawberry
from graphql import GraphQLError

from models.cabinet import Cabinet
from models.database import POSTGRES_ARGUMENTS
from models.refusals import Refusal, Relayed
from resolvers.engine.context import Context
from resolvers.engine.documents import InvalidDocument
from resolvers.engine.errors import explain, explain_exception
from resolvers.engine.operations import Operations
from resolvers.engine.planner import Plan
from resolvers.engine.postgres_reader import PostgresReader
from resolvers.engine.readings import Bindings
from resolvers.engine.sqlite_reader import SqliteReader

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
        self._reader = (
            SqliteReader(db) if db.is_sqlite else PostgresReader(db.engine, POSTGRES_ARGUMENTS)
        )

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
            if self._operations.knows(query, operation_name):
                prepared = self._operations.prepare(*request)
            else:
                prepared = await self._in_thread(self._operations.prepare, *request)
            plan = prepared.operation.plan
            if plan and (data := await self._follow(plan, prepared.variables, token)):
                return b'{"data":%b}' % data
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
        finally:
            context.close()
        return _response(result.data, result.errors)

    async def data(
        self, query: str, variables: dict[str, Any] | None = None, *, token: str | None = None
    ) -> dict[str, Any]:
        """For callers in this process. Raises the first error as a Refusal."""
        answer = json.loads(await self.answer(query, variables, token=token))
        for error in answer.get("errors", ()):
            raise Relayed(error["message"], error["extensions"])
        data: dict[str, Any] = answer["data"]
        return data

    def close(self) -> None:
        self._reader.close()

    async def _follow(
        self, plan: Plan, variables: dict[str, Any], token: str | None
    ) -> bytes | None:
        """None leaves a refusal to the executor, which reports it at the right path."""
        viewer = None
        guarded = self._cabinet.links.reads_need_account
        if token and (guarded or plan.statement.needs_viewer):
            viewer = await self._in_thread(self.context(token).find_viewer)
        if guarded and viewer is None:
            return None
        try:
            values = plan.statement.bind(Bindings(variables, viewer))
        except Refusal:
            return None
        return plan.finish(await self._reader.fetch(plan.statement.sql, values))

    async def _in_thread(self, function: Any, *arguments: object) -> Any:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._threads)


def _response(data: object, errors: list[GraphQLError] | None) -> bytes:
    problems = {"errors": [error.formatted for error in errors]} if errors else {}
    # The standard encoder, since a record may hold lone surrogates and very large integers.
    return json.dumps({"data": data, **problems}, separators=(",", ":")).encode()
