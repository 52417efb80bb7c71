"""Answers GraphQL requests, with one planned statement where it can and otherwise by Strawberry.

A query is first tried within the budget of a light read. If that is too small, the query starts
again as a heavy read, with the API's full limits, where it cannot hold up other requests.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Collection, Hashable
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import anyio.to_thread
import orjson
import sqlalchemy as sa
import strawberry
from cachetools import LRUCache, TTLCache
from graphql import GraphQLError, OperationType

from models.accounts.accounts import digest_of, select_caller
from models.cabinet import Cabinet
from models.common import limits
from models.common.clock import now
from models.common.enums import Role
from models.common.refusals import ApiRefusal, Refusal, Unavailable, WrongMethod
from models.rules.access import Caller
from resolvers.engine.budget import LIGHT, OVER_BUDGET, Budget
from resolvers.engine.context import Context
from resolvers.engine.errors import (
    Locked,
    explain,
    explain_exception,
    is_lock_timeout,
    note_committed,
)
from resolvers.engine.parsing import InvalidRequest
from resolvers.engine.plan_cache import PlanCache, PreparedRequest
from resolvers.engine.planner import Plan
from resolvers.engine.postgres_runner import PostgresRunner
from resolvers.engine.response_cache import ResponseCache, SqlRunner
from resolvers.engine.sources import Bindings, Deferred
from resolvers.engine.sql import JSON_DIALECTS, compile_statement, or_null
from resolvers.engine.sqlite_runner import SqliteRunner

# Each holds a pooled connection and may ask for a second, so the pool must be over twice their sum.
_READING_THREADS = 4
_WRITING_THREADS = 12
# A mutation that meets a lock gives up its thread after this long, and tries again after a pause.
_LOCK_TRY_SECONDS = 0.2
_LOCK_PAUSE_SECONDS = 0.5
# A heavy read that comes again within this time is not tried as a light one first.
_HEAVY_FOR_SECONDS = 30


class Request(NamedTuple):
    query: str
    operation_name: str | None
    variables: dict[str, Any]
    token: str | None

    @property
    def fingerprint(self) -> int:
        return hash((self.query, self.operation_name, repr(self.variables), self.token))


class Api:
    """The entry point for every GraphQL request. Use it from one event loop.

    `read_elsewhere` calls `answer_blocking` in another process. Without it, a thread does.
    """

    def __init__(
        self,
        schema: strawberry.Schema,
        cabinet: Cabinet,
        read_elsewhere: Callable[[Request], Awaitable[bytes]] | None = None,
    ) -> None:
        self.schema = schema
        db = cabinet.db.waiting_at_most(_LOCK_TRY_SECONDS)
        self._cabinet = replace(cabinet, db=db)
        self._plan_cache = PlanCache(schema, cabinet)
        self._readers = anyio.CapacityLimiter(_READING_THREADS)
        self._writers = anyio.CapacityLimiter(_WRITING_THREADS)
        self._read_elsewhere = read_elsewhere or self._read_in_thread
        self._heavy: TTLCache[Hashable, bool] = TTLCache(1_000, _HEAVY_FOR_SECONDS)
        self._introspections: LRUCache[Hashable, bytes] = LRUCache(8)
        self._runner: SqlRunner = SqliteRunner(db) if db.is_sqlite else PostgresRunner(db.engine)
        most_bytes = cabinet.settings.response_cache_mb * limits.MIB
        self._responses = ResponseCache(self._runner, db.engine.dialect, most_bytes=most_bytes)
        self._tokens = TokenLookup(self._runner, db.engine.dialect)

    def context(self, token: str | None, budget: Budget | None = None) -> Context:
        return Context(self._cabinet, self._plan_cache, token, budget)

    async def answer(
        self,
        query: str,
        variables: dict[str, Any] | None = None,
        *,
        token: str | None = None,
        operation_name: str | None = None,
        hung_up: Callable[[], Awaitable[object]] = asyncio.Future,
        may_write: bool = True,
    ) -> bytes:
        """Return the response as JSON. Every failure is in its `errors`.

        `hung_up` waits until the client has left, at which a heavy read is given up.
        """
        request = Request(query, operation_name, variables or {}, token)
        try:
            prepared = await self._prepare(*request[:3])
            kind = prepared.document.operation.operation
            if kind is OperationType.MUTATION and not may_write:
                raise WrongMethod("Send a mutation by POST.")
            if kind is not OperationType.QUERY:
                return await self._write(request)
            if prepared.operation.is_introspection:
                return await self._introspect(request)
            if not (prepared.operation.has_been_heavy and request.fingerprint in self._heavy):
                try:
                    return await self._read_lightly(request, prepared)
                except OVER_BUDGET:
                    prepared.operation.has_been_heavy = self._heavy[request.fingerprint] = True
            return await _unless(hung_up(), self._read_elsewhere(request))
        except InvalidRequest as invalid:
            for error in invalid.errors:
                explain(error)
            return _response(None, invalid.errors)
        except Exception as exception:
            return answer_exception(exception)

    async def is_subscription(
        self, query: str, variables: dict[str, Any] | None, operation_name: str | None
    ) -> bool:
        """Say whether this is a valid subscription. `answer` takes every other request."""
        try:
            prepared = await self._prepare(query, operation_name, variables or {})
        except Exception:
            return False
        return prepared.document.operation.operation is OperationType.SUBSCRIPTION

    def answer_blocking(self, request: Request) -> bytes:
        """Answer a valid query within the API's full limits."""
        try:
            prepared = self._plan_cache.prepare_shared(*request[:3])
            with suppress(Refusal), closing(self.context(request.token)) as context:
                if plan := prepared.operation.plan:
                    return b'{"data":%b}' % context.run_plan(plan, prepared.variables)
            return self.execute(request)
        except Exception as exception:
            return answer_exception(exception)

    def execute(self, request: Request, budget: Budget | None = None) -> bytes:
        """Answer with Strawberry's executor. This blocks.

        It raises if `budget` is too small, or if a lock kept the request from changing anything.
        """
        query, operation_name, variables, token = request
        with closing(self.context(token, budget)) as context:
            try:
                result = self.schema.execute_sync(query, variables, context, None, operation_name)
                context.check_limits()  # One error for the whole answer, not one for each value.
            except OVER_BUDGET as past_limit:
                if budget:
                    raise
                return _response(None, [explain_exception(past_limit)], context.committed)
        if not context.committed and any(map(is_lock_timeout, result.errors or ())):
            raise Locked
        return _response(result.data, result.errors, context.committed)

    async def find_caller(self, token: str | None) -> Caller | None:
        return await self._tokens.find(token)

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

    async def _prepare(self, *request: Any) -> PreparedRequest:
        return self._plan_cache.find_shared(*request) or await anyio.to_thread.run_sync(
            self._plan_cache.prepare_shared, *request
        )

    async def _write(self, request: Request) -> bytes:
        deadline = time.monotonic() + limits.LOCK_SECONDS
        while True:
            try:
                return await anyio.to_thread.run_sync(self.execute, request, limiter=self._writers)
            except Locked:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_LOCK_PAUSE_SECONDS)

    async def _read_in_thread(self, request: Request) -> bytes:
        return await asyncio.to_thread(self.answer_blocking, request)

    async def _introspect(self, request: Request) -> bytes:
        """Tools ask for the schema again and again. It is slow to write, and never changes."""
        if self._cabinet.read_policy.needs_account and not await self._tokens.find(request.token):
            return await self._read_in_thread(request)
        key = request._replace(token=None).fingerprint
        if (answer := self._introspections.get(key)) is None:
            answer = await anyio.to_thread.run_sync(self.execute, request, limiter=self._readers)
            if answer.startswith(b'{"data":{'):
                self._introspections[key] = answer
        return answer

    async def _read_lightly(self, request: Request, prepared: PreparedRequest) -> bytes:
        # The executor meets a refusal again, and reports it at the right path.
        with suppress(Refusal):
            if plan := prepared.operation.plan:
                return b'{"data":%b}' % await self._read(plan, prepared, request.token)
        return await anyio.to_thread.run_sync(self.execute, request, LIGHT, limiter=self._readers)

    async def _read(self, plan: Plan, prepared: PreparedRequest, token: str | None) -> bytes:
        policy = self._cabinet.read_policy
        needs_viewer = policy.needs_account or plan.statement.needs_viewer
        viewer = await self._tokens.find(token) if needs_viewer else None
        reporter = policy.only_reporter(viewer)
        values = plan.statement.bind(Bindings(prepared.variables, viewer))
        return await self._responses.get(plan, values, reporter)


async def _unless(hung_up: Awaitable[object], reading: Awaitable[bytes]) -> bytes:
    """Return what is read, or stop reading if the client hangs up first."""
    left, read = asyncio.ensure_future(hung_up), asyncio.ensure_future(reading)
    try:
        await asyncio.wait([left, read], return_when=asyncio.FIRST_COMPLETED)
        if not read.done():
            raise Unavailable("The client left before its answer was ready.")
        return read.result()
    finally:
        left.cancel()
        read.cancel()


def answer_exception(exception: Exception) -> bytes:
    return _response(None, [explain_exception(exception)])


def find_request_errors(answer: bytes) -> list[dict[str, Any]]:
    """Return the errors of an answer that has no `data`, without parsing one that has."""
    return [] if answer.startswith(b'{"data"') else list(json.loads(answer)["errors"])


def _response(
    data: object, errors: list[GraphQLError] | None, committed: Collection[str] = ()
) -> bytes:
    if errors and committed:
        for error in errors:
            note_committed(error, list(committed))
    problems = {"errors": [error.formatted for error in errors]} if errors else {}
    # An error of the whole request, unlike that of a field, comes with no `data` at all.
    has_data = data is not None or committed or any(error.path for error in errors or ())
    result = {"data": data} if has_data else {}
    # The standard encoder, since a record may hold lone surrogates and very large integers.
    return json.dumps(result | problems, separators=(",", ":")).encode()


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
