"""Answers GraphQL requests, with one planned statement where it can and otherwise by Strawberry.

A query is first tried within the budget of a light read. If that is too small, the query starts
again as a heavy read, with the API's full limits, where it cannot hold up other requests. Many
light reads would hold them up too, so this process has only so much time for planning queries and
for executing those that have no plan. While that is spent, they are also sent elsewhere.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Hashable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import anyio.to_thread
import strawberry
from cachetools import LRUCache, TTLCache
from graphql import OperationType

from models.cabinet import Cabinet
from models.common import limits
from models.common.refusals import ApiRefusal, Refusal, WrongMethod
from models.rules.access import Caller
from resolvers.engine.budget import LIGHT, OVER_BUDGET, Budget
from resolvers.engine.context import Context
from resolvers.engine.errors import (
    Locked,
    explain_exception,
    is_lock_timeout,
)
from resolvers.engine.pacing import ShortTurns, TimeAllowance
from resolvers.engine.plan_cache import Miss, PlanCache, PreparedRequest
from resolvers.engine.postgres_runner import PostgresRunner
from resolvers.engine.response_cache import ResponseCache, SqlRunner
from resolvers.engine.responses import answer_exception, write_response
from resolvers.engine.sources import Bindings
from resolvers.engine.sqlite_runner import SqliteRunner
from resolvers.engine.tokens import TokenLookup
from resolvers.engine.waiting import HungUp, retry_while_locked, unless

# Each holds a pooled connection and may ask for a second, so the pool must be over twice their sum.
_READING_THREADS = 4
_WRITING_THREADS = 12
# Threads share the interpreter equally, so reads go in turns, unless one takes longer than this.
_READING_TURN_SECONDS = 0.02
# A mutation that meets a lock gives up its turn after this long, and tries again after a pause.
_LOCK_TRY_SECONDS = 0.2
# A heavy read that comes again within this time is not tried as a light one first.
_HEAVY_FOR_SECONDS = 30


class Request(NamedTuple):
    query: str
    operation_name: str | None
    variables: dict[str, Any]
    token: str | None
    may_write: bool = True

    @property
    def fingerprint(self) -> int:
        return hash((self.query, self.operation_name, repr(self.variables), self.token))


class Api:
    """The entry point for every GraphQL request. Use it from one event loop.

    `read_elsewhere` calls `read` in another process. Without it, this process does it all.
    """

    def __init__(
        self,
        schema: strawberry.Schema,
        cabinet: Cabinet,
        read_elsewhere: Callable[[Request, Budget | None], Awaitable[bytes]] | None = None,
    ) -> None:
        self.schema = schema
        db = cabinet.db.waiting_at_most(_LOCK_TRY_SECONDS)
        self._cabinet = replace(cabinet, db=db)
        self._plan_cache = PlanCache(schema, cabinet)
        self._readers = anyio.CapacityLimiter(_READING_THREADS)
        self._reading_turns = ShortTurns(1, _READING_TURN_SECONDS)
        self._writers = anyio.CapacityLimiter(_WRITING_THREADS)
        self._read_elsewhere = read_elsewhere or self._read_in_thread
        self._is_alone = read_elsewhere is None
        self._planning_turn = asyncio.Lock()
        # Queries that come only once cannot use up the time of those that come again.
        self._planning_time = {
            each: TimeAllowance(limits.PLANNING_RESERVE_SECONDS, limits.PLANNING_SHARE)
            for each in Miss
        }
        self._executor_time = TimeAllowance(limits.EXECUTOR_RESERVE_SECONDS, limits.EXECUTOR_SHARE)
        self._heavy: TTLCache[Hashable, bool] = TTLCache(1_000, _HEAVY_FOR_SECONDS)
        self._introspections: LRUCache[Hashable, bytes] = LRUCache(8)
        self._runner: SqlRunner = SqliteRunner(db) if db.is_sqlite else PostgresRunner(db.engine)
        most_bytes = cabinet.settings.response_cache_mb * limits.MIB
        self._responses = ResponseCache(self._runner, db.engine.dialect, most_bytes=most_bytes)
        self._tokens = TokenLookup(self._runner, db.engine.dialect)

    def context(self, token: str | None, budget: Budget | None = None) -> Context:
        return Context(self._cabinet, self._plan_cache, token, budget)

    async def answer(self, request: Request, hung_up: HungUp = asyncio.Future) -> bytes:
        """Return the response as JSON. Every failure is in its `errors`.

        A read elsewhere is given up when the client has `hung_up`.
        """

        async def read_elsewhere(budget: Budget | None) -> bytes:
            return await unless(hung_up(), self._read_elsewhere(request, budget))

        try:
            found = self._plan_cache.find_shared(*request[:3])
            prepared = (
                await self._prepare_if_allowed(request, found) if isinstance(found, Miss) else found
            )
            if prepared is None:
                with suppress(*OVER_BUDGET):
                    return await read_elsewhere(LIGHT)
            elif _check_kind(request, prepared) is not OperationType.QUERY:
                return await retry_while_locked(partial(self._write_in_thread, request))
            elif prepared.operation.is_introspection:
                return await self._introspect(request)
            elif not (prepared.operation.has_been_heavy and request.fingerprint in self._heavy):
                try:
                    answer = await self._read_lightly(request, prepared)
                    return answer or await read_elsewhere(LIGHT)
                except OVER_BUDGET:
                    prepared.operation.has_been_heavy = self._heavy[request.fingerprint] = True
            return await read_elsewhere(None)
        except Exception as exception:
            return answer_exception(exception)

    async def is_subscription(self, request: Request) -> bool:
        """Say whether this is a valid subscription. `answer` takes every other request."""
        if "subscription" not in request.query:
            return False
        try:
            prepared = await self._prepare(request)
        except Exception:
            return False
        return prepared.document.operation.operation is OperationType.SUBSCRIPTION

    def read(self, request: Request, budget: Budget | None = None) -> bytes:
        """Answer a request that changes nothing. It blocks, and raises past its `budget`."""
        try:
            prepared = self._plan_cache.prepare_shared(*request[:3])
            _check_kind(request, prepared)
            with suppress(Refusal), closing(self.context(request.token, budget)) as context:
                if plan := prepared.operation.plan:
                    return b'{"data":%b}' % context.run_plan(plan, prepared.variables)
            return self.execute(request, budget)
        except Exception as exception:
            if budget and isinstance(exception, OVER_BUDGET):
                raise
            return answer_exception(exception)

    def write(self, request: Request) -> bytes | None:
        """Make one attempt at a mutation, and return None for a query. It may raise `Locked`."""
        try:
            prepared = self._plan_cache.prepare(*request[:3])
            if _check_kind(request, prepared) is OperationType.QUERY:
                return None
            return self.execute(request)
        except Locked:
            raise
        except Exception as exception:
            return answer_exception(exception)

    def execute(self, request: Request, budget: Budget | None = None) -> bytes:
        """Answer with Strawberry's executor. This blocks.

        It raises if `budget` is too small, or if a lock kept the request from changing anything.
        """
        query, operation_name, variables, token, _ = request
        with closing(self.context(token, budget)) as context:
            try:
                result = self.schema.execute_sync(query, variables, context, None, operation_name)
                context.check_limits()  # One error for the whole answer, not one for each value.
            except OVER_BUDGET as past_limit:
                if budget:
                    raise
                return write_response(None, [explain_exception(past_limit)], context.committed)
        if not context.committed and any(map(is_lock_timeout, result.errors or ())):
            raise Locked
        return write_response(result.data, result.errors, context.committed)

    async def find_caller(self, token: str | None) -> Caller | None:
        return await self._tokens.find(token)

    async def data(
        self,
        query: str,
        variables: dict[str, Any] | None = None,
        *,
        token: str | None = None,
        hung_up: HungUp = asyncio.Future,
    ) -> dict[str, Any]:
        """Return the data for a caller in this process, or raise the first error as a Refusal."""
        request = Request(query, None, variables or {}, token)
        # Our own queries are few, so they are always planned here. `answer` reports a failure.
        with suppress(Exception):
            await self._prepare(request)
        answer = json.loads(await self.answer(request, hung_up))
        for error in answer.get("errors", ()):
            raise ApiRefusal(error["message"], error["extensions"])
        data: dict[str, Any] = answer["data"]
        return data

    def close(self) -> None:
        self._runner.close()

    async def _prepare(self, request: Request) -> PreparedRequest:
        found = self._plan_cache.find_shared(*request[:3])
        if isinstance(found, Miss):
            return await anyio.to_thread.run_sync(self._plan_cache.prepare_shared, *request[:3])
        return found

    async def _prepare_if_allowed(self, request: Request, miss: Miss) -> PreparedRequest | None:
        """Return None if there is no time left to plan it here. Whatever may write is planned."""
        if self._is_alone or (
            "mutation" in request.query and await self._tokens.find(request.token)
        ):
            return await self._prepare(request)
        prepare = partial(self._plan_cache.prepare_shared, *request[:3])
        async with self._planning_turn:
            return await anyio.to_thread.run_sync(self._planning_time[miss].spend, prepare)

    async def _read_in_thread(self, request: Request, budget: Budget | None) -> bytes:
        return await asyncio.to_thread(self.read, request, budget)

    async def _write_in_thread(self, request: Request) -> bytes:
        return await anyio.to_thread.run_sync(self.execute, request, limiter=self._writers)

    async def _introspect(self, request: Request) -> bytes:
        """Tools ask for the schema again and again. It is slow to write, and never changes."""
        if self._cabinet.read_policy.needs_account and not await self._tokens.find(request.token):
            return await self._read_in_thread(request, None)
        key = request._replace(token=None).fingerprint
        if (answer := self._introspections.get(key)) is None:
            answer = await anyio.to_thread.run_sync(self.execute, request, limiter=self._readers)
            if answer.startswith(b'{"data":{'):
                self._introspections[key] = answer
        return answer

    async def _read_lightly(self, request: Request, prepared: PreparedRequest) -> bytes | None:
        """Return None if it needs the executor, and there is no time left for that here."""
        if plan := prepared.operation.plan:
            policy = self._cabinet.read_policy
            needs_viewer = policy.needs_account or plan.statement.needs_viewer
            try:
                viewer = await self._tokens.find(request.token) if needs_viewer else None
                reporter = policy.only_reporter(viewer)
                values = plan.statement.bind(Bindings(prepared.variables, viewer))
                return b'{"data":%b}' % await self._responses.get(plan, values, reporter)
            except Refusal:
                pass  # The executor meets it again, and reports it at the right path.
        async with self._reading_turns.take():
            return await anyio.to_thread.run_sync(
                self._executor_time.spend,
                partial(self.execute, request, LIGHT),
                limiter=self._readers,
            )


def _check_kind(request: Request, prepared: PreparedRequest) -> OperationType:
    kind = prepared.document.operation.operation
    if kind is OperationType.MUTATION and not request.may_write:
        raise WrongMethod("Send a mutation by POST.")
    return kind
