"""From a request to its plan, through bounded caches.

A plan serves every request whose variables have the same shape: the same nulls, flags, numbers,
enums and list lengths. Only text is bound later, so `@skip` and `@include` are always followed.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
import strawberry
from cachetools import LRUCache
from graphql import GraphQLError, OperationType
from graphql.execution.values import get_variable_values

from models import limits
from models.cabinet import Cabinet
from models.refusals import Refusal, TooLarge
from resolvers.engine.completion import Unplannable
from resolvers.engine.documents import Document, InvalidDocument, read_document
from resolvers.engine.planner import Plan, Planner
from resolvers.engine.readings import Bindings, Late, Rows
from resolvers.engine.selections import Selection, select
from resolvers.engine.spelling import POSTGRESQL, SQLITE

ROW_KEY = "row key"
"""The variable that holds the key of the row that a mutation returned. No client can name it."""

_CACHED_CHARACTERS = 500_000
_CACHED_OPERATIONS = 512


@dataclass
class Operation:
    """`plan` answers a whole query. `row_plans` answer a root field of any other operation."""

    selections: tuple[Selection, ...]
    plan: Plan | None = None
    row_plans: dict[object, Plan | None] = field(default_factory=dict)


@dataclass
class Prepared:
    document: Document
    operation: Operation
    variables: dict[str, Any]


class Operations:
    def __init__(self, schema: strawberry.Schema, cabinet: Cabinet) -> None:
        self._schema = schema
        self._cabinet = cabinet
        self._lock = threading.Lock()
        self._documents: LRUCache[Hashable, Document] = LRUCache(
            _CACHED_CHARACTERS, getsizeof=lambda document: document.size + 200
        )
        self._operations: LRUCache[Hashable, Operation] = LRUCache(_CACHED_OPERATIONS)

    def knows(self, text: str, operation_name: str | None) -> bool:
        return (text, operation_name) in self._documents

    def prepare(self, text: str, operation_name: str | None, given: dict[str, Any]) -> Prepared:
        """Raises InvalidDocument or TooLarge."""
        core = self._schema._schema
        document = self._cached(
            self._documents,
            (text, operation_name),
            lambda: read_document(core, text, operation_name),
        )
        # A mutation's input is left for the executor to check, so that it is coerced once.
        declared = document.operation.variable_definitions or ()
        steering = [each for each in declared if each.variable.name.value in document.steering]
        values = get_variable_values(core, steering, given, max_errors=20)
        if isinstance(values, list):
            raise InvalidDocument(values)
        variables = values.coerced
        operation = self._cached(
            self._operations,
            (text, operation_name, _shape(variables)),
            lambda: self._plan_operation(document, variables),
        )
        return Prepared(document, operation, variables)

    def plan_row(self, operation: Operation, key: object, table: sa.Table) -> Plan | None:
        """Plan what the root field `key` selects of the row that its resolver returns."""
        if key not in operation.row_plans:
            [selection] = [each for each in operation.selections if each.key == key]
            alias = table.alias()
            [identity] = alias.primary_key
            row: Rows[Any] = Rows(
                alias.c, [identity == Late(lambda given: given.variables[ROW_KEY])]
            )
            operation.row_plans[key] = self._plan(selection.children, row)
        return operation.row_plans[key]

    def _plan_operation(self, document: Document, variables: dict[str, Any]) -> Operation:
        try:
            selections = select(self._schema, document, _abstract(variables, _variables_of))
        except GraphQLError as error:
            raise InvalidDocument([error]) from None
        is_query = document.operation.operation is OperationType.QUERY
        return Operation(selections, self._plan(selections) if is_query else None)

    def _plan(self, selections: tuple[Selection, ...], of: Rows[Any] | None = None) -> Plan | None:
        db = self._cabinet.db
        spelling = SQLITE if db.is_sqlite else POSTGRESQL
        try:
            return Planner(db.engine.dialect, spelling, self._cabinet.links).plan(selections, of)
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
            with self._lock:
                cache[key] = found
        return found


def _shape(value: Any) -> Hashable:
    kind = type(value)
    if kind is str:
        return str
    if kind is dict:
        return tuple([(name, _shape(each)) for name, each in value.items()])
    if kind is list:
        if len(value) > limits.BATCH_RUNS:
            raise TooLarge(f"A list in the variables has more than {limits.BATCH_RUNS:,} items.")
        return tuple([_shape(each) for each in value])
    return value  # type: ignore[no-any-return]


def _variables_of(given: Bindings) -> Any:
    return given.variables


def _abstract(value: Any, get: Callable[[Bindings], Any]) -> Any:
    """Replace each text in the variables by a `Late` that finds it in a later request's."""

    def at(key: object) -> Any:
        return _abstract(value[key], lambda given: get(given)[key])

    if type(value) is dict:
        return {name: at(name) for name in value}
    if type(value) is list:
        return [at(place) for place in range(len(value))]
    return Late(get) if type(value) is str else value
