"""Answers GraphQL requests, with one planned statement where it can and otherwise by Strawberry."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import anyio.to_thread
import orjson
import sqlalchemy as sa
import strawberry
from graphql import GraphQLError

from models.accounts.accounts import digest_of, select_caller
from models.cabinet import Cabinet
from models.common import limits
from models.common.clock import now
from models.common.enums import Role
from models.common.refusals import ApiRefusal, Refusal
from models.rules.access import Caller
from resolvers.engine.context import Context
from resolvers.engine.errors import AnswerTooLarge, explain, explain_exception, note_committed
from resolvers.engine.parsing import InvalidRequest
from resolvers.engine.plan_cache import PlanCache, PreparedRequest
from resolvers.engine.planner import Plan
from resolvers.engine.response_cache import ResponseCache
from resolvers.engine.runners import PostgresRunner, SqliteRunner, SqlRunner
from resolvers.engine.sources import Bindings, Deferred
from resolvers.engine.sql import JSON_DIALECTS, compile_statement, or_null

# Each holds a pooled connection and may ask for a second, so the pool must be over twice this.
_EXECUTOR_THREADS = 12


class Api:
    """The entry point for every GraphQL request. Use it from one event loop."""

    def __init__(self, schema: strawberry.Schema, cabinet: Cabinet) -> None:
        self.schema = schema
        self._cabinet = cabinet
        self._plan_cache = PlanCache(schema, cabinet)
        self._threads = anyio.CapacityLimiter(_EXECUTOR_THREADS)
        db = cabinet.db
        self._runner: SqlRunner = SqliteRunner(db) if db.is_sqlite else PostgresRunner(db.engine)
        most_bytes = cabinet.settings.response_cache_mb * limits.MIB
        self._responses = ResponseCache(self._runner, db.engine.dialect, most_bytes=most_bytes)
        self._tokens = TokenLookup(self._runner, db.engine.dialect)

    def context(self, token: str | None) -> Context:
        return Context(self._cabinet, self._plan_cache, token)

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
            prepared = self._plan_cache.find(*request) or await self._in_thread(
                self._plan_cache.prepare, *request
            )
            # The executor meets a refusal again, and reports it at the right path.
            with suppress(Refusal):
                if plan := prepared.operation.plan:
                    return b'{"data":%b}' % await self._read(plan, prepared, token)
            return await self._in_thread(self.execute, *request, token)  # type: ignore[no-any-return]
        except InvalidRequest as invalid:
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
        """Return the data for a caller in this process, or raise the first error as a Refusal."""
        answer = json.loads(await self.answer(query, variables, token=token))
        for error in answer.get("errors", ()):
            raise ApiRefusal(error["message"], error["extensions"])
        data: dict[str, Any] = answer["data"]
        return data

    def close(self) -> None:
        self._runner.close()

    async def _read(self, plan: Plan, prepared: PreparedRequest, token: str | None) -> bytes:
        policy = self._cabinet.read_policy
        needs_viewer = policy.needs_account or plan.statement.needs_viewer
        viewer = await self._tokens.find(token) if needs_viewer else None
        reporter = policy.only_reporter(viewer)
        values = plan.statement.bind(Bindings(prepared.variables, viewer))
        return await self._responses.get(plan, values, reporter)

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


class TokenLookup:
    """Finds a token's account on the event loop. Nothing is cached, so revoking acts at once."""

    def __init__(self, runner: SqlRunner, dialect: sa.Dialect) -> None:
        json_sql = JSON_DIALECTS[dialect.name]
        query = select_caller(
            Deferred(lambda given: digest_of(given.variables["token"])), Deferred(lambda _: now())
        )
        values = [part for each in query.selected_columns for part in (",", *json_sql.value(each))]
        found = query.with_only_columns(json_sql.join(["[", *values[1:], "]"])).scalar_subquery()
        self._statement = compile_statement(sa.select(or_null(found)), dialect)
        self._runner = runner

    async def find(self, token: str | None) -> Caller | None:
        if not token:
            return None
        values = self._statement.bind(Bindings({"token": token}, None))
        match orjson.loads(await self._runner.fetch(self._statement.sql, values)):
            case [account_id, username, role, token_id]:
                return Caller(account_id, username, Role[role], token_id)
        return None
