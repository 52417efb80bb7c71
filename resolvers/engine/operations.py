"""From a request to its plan, through bounded caches.

A plan serves every request whose variables have the same shape: the same nulls, flags, numbers,
enums and list lengths. Only text is bound later, so `@skip` and `@include` are always followed,
and variables of a shape that has a plan are known to be valid.
"""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import strawberry
from cachetools import LRUCache
from graphql import FieldNode, GraphQLEnumType, GraphQLError, OperationType
from graphql.execution.values import get_variable_values
from strawberry.types.field import StrawberryField

from models import limits
from models.cabinet import Cabinet
from models.refusals import Refusal, TooLarge
from models.rules.batches import check_batch
from resolvers.engine.completion import Unplannable
from resolvers.engine.documents import Document, InvalidDocument, read_document
from resolvers.engine.fields import BATCHED, BatchedMutation
from resolvers.engine.inputs import argument_reader
from resolvers.engine.nodes import Siblings
from resolvers.engine.planner import Plan, Planner
from resolvers.engine.readings import Bindings, Late, Rows
from resolvers.engine.selections import Selection, select

ROW_KEY = "row key"
"""The variable that holds the key of the row that a mutation returned. No client can name it."""

_CACHED_CHARACTERS = 500_000
_CACHED_OPERATIONS = 512


@dataclass(frozen=True)
class WritePlan:
    mutation: BatchedMutation
    read_arguments: Callable[[dict[str, Any]], dict[str, Any]]


@dataclass
class Operation:
    """`plan` answers a whole query, and `row_plans` each a root field of a mutation.

    `write` is for an operation that is one batched mutation and no more.
    """

    selections: tuple[Selection, ...]
    plan: Plan | None = None
    write: WritePlan | None = None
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
        self._enum_names = {
            name
            for kind in schema._schema.type_map.values()
            if isinstance(kind, GraphQLEnumType)
            for name in kind.values
        }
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
        steering = {name: given[name] for name in document.steering if name in given}
        operation = self._cached(
            self._operations,
            (text, operation_name, self._shape(steering)),
            lambda: self._plan_operation(document, steering),
        )
        return Prepared(document, operation, steering)

    def plan_row(self, operation: Operation, key: object, rows: Siblings) -> Plan | None:
        """Plan what the root field `key` selects of the row that its resolver returns."""
        if key not in operation.row_plans and rows.table is not None:
            [selection] = [each for each in operation.selections if each.key == key]
            row = rows.table.alias().c
            where = [row[name] == _row_key(place) for place, name in enumerate(rows.identity)]
            operation.row_plans[key] = self._plan(selection.children, Rows(row, where))
        return operation.row_plans.get(key)

    def _plan_operation(self, document: Document, steering: dict[str, Any]) -> Operation:
        declared = [
            each
            for each in document.operation.variable_definitions or ()
            if each.variable.name.value in document.steering
        ]
        marked = self._mark_text(steering, lambda given: given.variables)
        values = get_variable_values(self._schema._schema, declared, marked, max_errors=20)
        if isinstance(values, list):
            raise InvalidDocument(values)
        try:
            selections = select(self._schema, document, _with_late_text(values.coerced))
        except GraphQLError as error:
            raise InvalidDocument([error]) from None
        if document.operation.operation is OperationType.QUERY:
            return Operation(selections, self._plan(selections))
        return Operation(selections, write=self._plan_write(document, selections))

    def _plan_write(
        self, document: Document, selections: tuple[Selection, ...]
    ) -> WritePlan | None:
        match selections, document.operation.selection_set.selections:
            case [Selection(field=StrawberryField(metadata=metadata), name=name)], [
                FieldNode() as node
            ]:
                root = self._schema._schema.mutation_type
                if root and BATCHED in metadata:
                    with suppress(Unplannable):
                        read = argument_reader(document.operation, node, root.fields[name])
                        return WritePlan(metadata[BATCHED], read)
        return None

    def _plan(self, selections: tuple[Selection, ...], of: Rows[Any] | None = None) -> Plan | None:
        try:
            return Planner(self._cabinet.db.engine.dialect, self._cabinet.links).plan(
                selections, of
            )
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

    def _shape(self, value: Any, depth: int = 0) -> Hashable:
        kind: Hashable = type(value)
        if kind is str:
            return value if value in self._enum_names else str
        if depth > limits.RECORD_DEPTH:
            raise TooLarge(f"The variables are nested more than {limits.RECORD_DEPTH} deep.")
        if kind is dict:
            return kind, *[(name, self._shape(each, depth + 1)) for name, each in value.items()]
        if kind is list:
            check_batch("A list in the variables", value)
            return kind, *[self._shape(each, depth + 1) for each in value]
        return kind, value

    def _mark_text(self, value: Any, get: Callable[[Bindings], Any]) -> Any:
        def at(key: object) -> Any:
            return self._mark_text(value[key], lambda given: get(given)[key])

        if type(value) is dict:
            return {name: at(name) for name in value}
        if type(value) is list:
            return [at(place) for place in range(len(value))]
        if self._shape(value) is str:
            value = _Text(value)
            value.late = Late(get)
        return value


def _row_key(place: int) -> Late:
    return Late(lambda given: given.variables[ROW_KEY][place])


class _Text(str):
    """Text from the variables that remembers, through coercion, where it stood."""

    late: Late


def _with_late_text(value: Any) -> Any:
    if type(value) is dict:
        return {name: _with_late_text(each) for name, each in value.items()}
    if type(value) is list:
        return [_with_late_text(each) for each in value]
    return value.late if isinstance(value, _Text) else value
