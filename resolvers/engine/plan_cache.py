"""Finds or makes the plans for a request, and keeps them in bounded caches."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import strawberry
from cachetools import LRUCache
from graphql import GraphQLEnumType, GraphQLSchema, OperationType, get_variable_values

from models.cabinet import Cabinet
from models.common import limits
from models.common.limits import check_batch
from models.common.refusals import Refusal, TooLarge
from resolvers.engine.literals import LITERALS, DeferredText, split_literals, with_deferred_text
from resolvers.engine.nodes import Siblings
from resolvers.engine.parsing import (
    InvalidRequest,
    ParsedRequest,
    RequestText,
    Selection,
    build_selections,
    parse_request,
)
from resolvers.engine.planner import Plan, Planner
from resolvers.engine.sources import Bindings, Deferred, Rows, Unplannable
from resolvers.engine.strawberry_internals import core_schema

ROW_KEY = "row key"
"""The variable that holds the key of the row that a mutation returned. No client can name it."""

# Each cache is bounded by the characters of its documents and statements.
_DOCUMENT_CHARACTERS = 500_000
_OPERATION_CHARACTERS = 2_000_000
_LEAST_OPERATION_CHARACTERS = _OPERATION_CHARACTERS // 512
_MISSES = 10_000


@dataclass
class OperationPlans:
    """The plan of a whole query, or in `row_plans` those that read each mutation's result."""

    selections: tuple[Selection, ...]
    size: int
    plan: Plan | None = None
    row_plans: dict[object, Plan | None] = field(default_factory=dict)
    has_been_heavy: bool = False

    @property
    def is_introspection(self) -> bool:
        return self.plan is None and all(each.field is None for each in self.selections)


@dataclass
class PreparedRequest:
    """One request: its cached text and plans, and its own values of the variables."""

    document: ParsedRequest
    operation: OperationPlans
    variables: dict[str, Any]


class Miss(Enum):
    """A request has no plan. It is the first to need that plan, or others have lately needed it."""

    FIRST = auto()
    REPEATED = auto()


class PlanCache:
    """Keeps parsed requests by their text, and plans by text and signature of variables."""

    def __init__(self, schema: strawberry.Schema, cabinet: Cabinet) -> None:
        self._schema = schema
        self._cabinet = cabinet
        self._signatures = VariableSignatures(core_schema(schema))
        self._lock = threading.Lock()
        self._parsed: LRUCache[Hashable, ParsedRequest] = LRUCache(
            _DOCUMENT_CHARACTERS, getsizeof=lambda document: document.size + 200
        )
        self._plans: LRUCache[Hashable, OperationPlans] = LRUCache(
            _OPERATION_CHARACTERS,
            getsizeof=lambda operation: max(operation.size, _LEAST_OPERATION_CHARACTERS),
        )
        self._missed: LRUCache[int, Miss] = LRUCache(_MISSES)

    def find_shared(
        self, query: str, operation_name: str | None, given: dict[str, Any]
    ) -> PreparedRequest | Miss:
        """Do as `prepare_shared` from the caches alone, which is quick enough for the loop."""
        template, literals = split_literals(query)
        text = RequestText(template, operation_name, bool(literals))
        with self._lock:
            document = self._parsed.get(text)
        if document is None:
            return self._note_miss(text)
        variables = document.pick_plan_variables(given)
        key = (text, self._signatures.of(variables))
        with self._lock:
            operation = self._plans.get(key)
        if operation is None:
            return self._note_miss(key)
        variables[LITERALS] = literals
        return PreparedRequest(document, operation, variables)

    def prepare_shared(
        self, query: str, operation_name: str | None, given: dict[str, Any]
    ) -> PreparedRequest:
        """Prepare a request for its plan, which queries with other strings in them share."""
        template, literals = split_literals(query)
        if literals:
            # An error is reported of the query as it was written.
            with suppress(InvalidRequest):
                prepared = self._prepare(RequestText(template, operation_name, True), given)
                prepared.variables[LITERALS] = literals
                return prepared
        return self.prepare(query, operation_name, given)

    def prepare(
        self, query: str, operation_name: str | None, given: dict[str, Any]
    ) -> PreparedRequest:
        """Prepare a request as it was written, which the executor needs."""
        return self._prepare(RequestText(query, operation_name), given)

    def _prepare(self, text: RequestText, given: dict[str, Any]) -> PreparedRequest:
        """Parse and plan what is not cached yet. Raises InvalidRequest or TooLarge."""
        core = core_schema(self._schema)
        document = self._cached(self._parsed, text, lambda: parse_request(core, text))
        variables = document.pick_plan_variables(given)
        operation = self._cached(
            self._plans,
            (text, self._signatures.of(variables)),
            lambda: self._plan_operation(document, variables),
        )
        return PreparedRequest(document, operation, variables)

    def plan_row(self, operation: OperationPlans, key: object, rows: Siblings) -> Plan | None:
        """Plan what the root field `key` selects of the row that its resolver returns."""
        if key not in operation.row_plans and rows.table is not None:
            [selection] = [each for each in operation.selections if each.key == key]
            row = rows.table.alias().c
            where = [row[name] == _row_key(place) for place, name in enumerate(rows.identity)]
            operation.row_plans[key] = self._plan(selection.children, Rows(row, where))
        return operation.row_plans.get(key)

    def _note_miss(self, key: Hashable) -> Miss:
        miss = self._missed.get(hash(key), Miss.FIRST)
        self._missed[hash(key)] = Miss.REPEATED
        return miss

    def _plan_operation(
        self, document: ParsedRequest, plan_variables: dict[str, Any]
    ) -> OperationPlans:
        selections = build_selections(
            self._schema, document, self._signatures.coerce(document, plan_variables)
        )
        if document.operation.operation is not OperationType.QUERY:
            return OperationPlans(selections, document.size)
        plan = self._plan(selections)
        return OperationPlans(
            selections, document.size + (len(plan.statement.sql) if plan else 0), plan
        )

    def _plan(self, selections: tuple[Selection, ...], of: Rows[Any] | None = None) -> Plan | None:
        try:
            return Planner(self._cabinet).plan(selections, of)
        except (Unplannable, Refusal):
            # The executor meets the refusal again, and reports it at the right path.
            return None

    def _cached(
        self, cache: LRUCache[Hashable, Any], key: Hashable, make: Callable[[], Any]
    ) -> Any:
        with self._lock:
            found = cache.get(key)
        if found is None:
            found = make()
            if cache.getsizeof(found) <= cache.maxsize:
                with self._lock:
                    cache[key] = found
        return found


def _row_key(place: int) -> Deferred:
    return Deferred(lambda given: given.variables[ROW_KEY][place])


class VariableSignatures:
    """Finds the signature of a request's variables: their nulls, flags, numbers, enums and lengths.

    Only text is left out and bound later, so a plan follows `@skip` and `@include`. It serves all
    requests with its signature, and variables whose signature has a plan are known to be valid.
    """

    def __init__(self, schema: GraphQLSchema) -> None:
        self._schema = schema
        self._enum_names = {
            name
            for kind in schema.type_map.values()
            if isinstance(kind, GraphQLEnumType)
            for name in kind.values
        }

    def of(self, value: Any, depth: int = 0) -> Hashable:
        kind: Any = type(value)
        if kind is str:
            return value if value in self._enum_names else str
        if depth > limits.RECORD_DEPTH:
            raise TooLarge(f"The variables are nested more than {limits.RECORD_DEPTH} deep.")
        if kind is dict:
            return kind, *[(name, self.of(each, depth + 1)) for name, each in value.items()]
        if kind is list:
            check_batch("A list in the variables", value)
            return kind, *[self.of(each, depth + 1) for each in value]
        return kind, value

    def coerce(self, document: ParsedRequest, plan_variables: dict[str, Any]) -> dict[str, Any]:
        """Check the variables, and return their values with a `Deferred` in place of each text."""
        declared = [
            each
            for each in document.operation.variable_definitions or ()
            if each.variable.name.value in document.plan_variables
        ]
        marked = self._mark_text(plan_variables, lambda given: given.variables)
        values = get_variable_values(self._schema, declared, marked, max_errors=20)
        if isinstance(values, list):
            raise InvalidRequest(values)
        return {name: with_deferred_text(each) for name, each in values.coerced.items()}

    def _mark_text(self, value: Any, get: Callable[[Bindings], Any]) -> Any:
        def at(key: object) -> Any:
            return self._mark_text(value[key], lambda given: get(given)[key])

        if type(value) is dict:
            return {name: at(name) for name in value}
        if type(value) is list:
            return [at(place) for place in range(len(value))]
        return DeferredText.of(value, Deferred(get)) if self.of(value) is str else value
