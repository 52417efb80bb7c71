"""Connects Strawberry's executor to the plan cache and to our error codes."""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import strawberry
from graphql import DocumentNode, GraphQLError, OperationType
from strawberry.extensions import SchemaExtension

from models.common.refusals import InvalidInput, Refusal
from resolvers.engine.context import Context
from resolvers.engine.errors import explain, explain_exception
from resolvers.engine.graphql_internals import ExecutorHooks
from resolvers.engine.nodes import Event, Node
from resolvers.engine.parsing import InvalidRequest
from resolvers.engine.plan_cache import ROW_KEY
from resolvers.engine.strawberry_internals import StrawberryExecutor

# Not the loop's own, in which slow events would hold up the console.
_EVENT_THREADS = ThreadPoolExecutor(4, "event")


class Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: object = None) -> None:
        for error in errors:
            explain(error)


class UsePlanCache(SchemaExtension):
    """Takes the parsed and validated request from the plan cache, over HTTP or a socket."""

    def on_parse(self) -> Iterator[None]:
        request = self.execution_context
        request.validation_rules = ()
        try:
            request.graphql_document = self._prepare(request.context)
        except InvalidRequest as invalid:
            request.pre_execution_errors = invalid.errors
        except Refusal as refusal:
            request.pre_execution_errors = [explain_exception(refusal)]
        yield

    def _prepare(self, context: Context) -> DocumentNode:
        request = self.execution_context
        context.check_may_read()
        context.prepared = context.plan_cache.prepare(
            request.query or "", request.operation_name, request.variables or {}
        )
        document = context.prepared.document
        if document.operation.operation is OperationType.SUBSCRIPTION and not context.is_socket:
            raise InvalidInput("Send a subscription over a WebSocket.")
        return document.tree


class PlanningExecutor(ExecutorHooks, StrawberryExecutor):
    """Reads all that a mutation selects of the row that it returns in one statement.

    A subscription's events are read in a thread, as every other operation is.
    """

    def execute_operation(self, serially: bool | None = None) -> Any:
        if self.context_value.is_socket:
            return asyncio.get_running_loop().run_in_executor(_EVENT_THREADS, self._execute_event)
        return super().execute_operation(serially)

    def _execute_event(self) -> Any:
        with closing(self.context_value.renewed()) as self.context_value:
            event: Event = self.root_value
            self.context_value.read(event.on_read)
            return super().execute_operation()

    def after_mutation(self, key: str) -> None:
        self.context_value.committed[key] = None

    def read_mutation_result(self, key: str, result: object) -> Any:
        if isinstance(result, Node):
            # The executor meets a refusal again, and reports it at the right path.
            with suppress(Refusal):
                return json.loads(self._read_planned(key, result) or "null")
        return None

    def _read_planned(self, key: object, row: Node) -> bytes | None:
        context: Context = self.context_value
        prepared = context.prepared
        assert prepared is not None
        plan = context.plan_cache.plan_row(prepared.operation, key, row.siblings)
        if plan is None:
            return None
        return context.run_plan(plan, {**prepared.variables, ROW_KEY: row.key})
