"""Strawberry's executor, taught to use our prepared operations and plans."""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import strawberry
from graphql import DocumentNode, GraphQLError, OperationType
from graphql.pyutils import Path
from strawberry.extensions import SchemaExtension
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from models.common.refusals import InvalidInput, Refusal
from resolvers.engine.context import Context
from resolvers.engine.documents import InvalidDocument
from resolvers.engine.errors import explain, explain_exception
from resolvers.engine.nodes import Node
from resolvers.engine.operations import ROW_KEY
from resolvers.engine.readings import Bindings

# Not the loop's own, in which slow events would hold up the console.
_EVENT_THREADS = ThreadPoolExecutor(4, "event")


class Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: object = None) -> None:
        for error in errors:
            explain(error)


class PreparedOperations(SchemaExtension):
    """Takes the parsed, validated and measured operation from the cache, on any transport."""

    def on_parse(self) -> Iterator[None]:
        request = self.execution_context
        request.validation_rules = ()
        try:
            request.graphql_document = self._prepare(request.context)
        except InvalidDocument as invalid:
            request.pre_execution_errors = invalid.errors
        except Refusal as refusal:
            request.pre_execution_errors = [explain_exception(refusal)]
        yield

    def _prepare(self, context: Context) -> DocumentNode:
        request = self.execution_context
        context.check_may_read()
        context.prepared = context.operations.prepare(
            request.query or "", request.operation_name, request.variables or {}
        )
        document = context.prepared.document
        if context.is_socket != (document.operation.operation is OperationType.SUBSCRIPTION):
            raise InvalidInput(
                "Send queries and mutations by POST, and subscriptions over a WebSocket."
            )
        return document.tree


class RowPlanningExecutor(StrawberryGraphQLCoreExecutionContext):
    """Reads all that a mutation selects of the row that it returns in one statement.

    A subscription's events are read in a thread, as every other operation is.
    """

    def execute_operation(self, serially: bool | None = None) -> Any:
        if self.context_value.is_socket:
            return asyncio.get_running_loop().run_in_executor(_EVENT_THREADS, self._execute_event)
        return super().execute_operation(serially)

    def _execute_event(self) -> Any:
        with closing(self.context_value.afresh()) as self.context_value:
            return super().execute_operation()

    def complete_value(
        self, return_type: Any, fields: Any, info: Any, path: Path, *rest: Any
    ) -> Any:
        """A mutation whose value is to be completed has returned, and so has committed."""
        if path.typename == "Mutation" and info.field_name != "__typename":
            self.context_value.committed[path.key] = None
        return super().complete_value(return_type, fields, info, path, *rest)

    def complete_object_value(
        self, return_type: Any, fields: Any, info: Any, path: Path, result: Any, *rest: Any
    ) -> Any:
        is_mutated_row = path.prev is None and path.typename == "Mutation"
        if is_mutated_row and isinstance(result, Node):
            try:
                if answer := self._read_planned(path.key, result):
                    return json.loads(answer)
            except Refusal:
                pass  # Met again below, and reported at the right path.
        return super().complete_object_value(return_type, fields, info, path, result, *rest)

    def _read_planned(self, key: object, row: Node) -> bytes | None:
        context: Context = self.context_value
        prepared = context.prepared
        assert prepared is not None
        plan = context.operations.plan_row(prepared.operation, key, row.siblings)
        if plan is None:
            return None
        variables = {**prepared.variables, ROW_KEY: row.key}
        values = plan.statement.bind(Bindings(variables, context.find_viewer()))
        return plan.finish(context.fetch_raw(plan.statement.sql, values))
