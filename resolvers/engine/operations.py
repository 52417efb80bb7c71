"""From a request to its plans, through bounded caches."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import strawberry
from cachetools import LRUCache
from graphql import OperationType

from models.cabinet import Cabinet
from models.common.refusals import Refusal
from resolvers.engine.completion import Unplannable
from resolvers.engine.documents import Document, read_document
from resolvers.engine.nodes import Siblings
from resolvers.engine.planner import Plan, Planner
from resolvers.engine.readings import Late, Rows
from resolvers.engine.selections import Selection, select
from resolvers.engine.shapes import Shapes

ROW_KEY = "row key"
"""The variable that holds the key of the row that a mutation returned. No client can name it."""

# Each cache is bounded by the characters of its documents and statements.
_DOCUMENT_CHARACTERS = 500_000
_OPERATION_CHARACTERS = 2_000_000
_LEAST_OPERATION_CHARACTERS = _OPERATION_CHARACTERS // 512


@dataclass
class Operation:
    """`plan` answers a whole query, and `row_plans` each a root field of a mutation."""

    selections: tuple[Selection, ...]
    size: int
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
        self._shapes = Shapes(schema._schema)
        self._lock = threading.Lock()
        self._documents: LRUCache[Hashable, Document] = LRUCache(
            _DOCUMENT_CHARACTERS, getsizeof=lambda document: document.size + 200
        )
        self._operations: LRUCache[Hashable, Operation] = LRUCache(
            _OPERATION_CHARACTERS,
            getsizeof=lambda operation: max(operation.size, _LEAST_OPERATION_CHARACTERS),
        )

    def find(self, text: str, operation_name: str | None, given: dict[str, Any]) -> Prepared | None:
        """`prepare` from the caches alone, which is quick enough for the event loop."""
        with self._lock:
            document = self._documents.get((text, operation_name))
        if document is None:
            return None
        steering = document.pick_steering(given)
        key = (text, operation_name, self._shapes.of(steering))
        with self._lock:
            operation = self._operations.get(key)
        return Prepared(document, operation, steering) if operation else None

    def prepare(self, text: str, operation_name: str | None, given: dict[str, Any]) -> Prepared:
        """Raises InvalidDocument or TooLarge."""
        core = self._schema._schema
        document = self._cached(
            self._documents,
            (text, operation_name),
            lambda: read_document(core, text, operation_name),
        )
        steering = document.pick_steering(given)
        operation = self._cached(
            self._operations,
            (text, operation_name, self._shapes.of(steering)),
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
        selections = select(self._schema, document, self._shapes.coerce(document, steering))
        if document.operation.operation is not OperationType.QUERY:
            return Operation(selections, document.size)
        plan = self._plan(selections)
        return Operation(selections, document.size + (len(plan.statement.sql) if plan else 0), plan)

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


def _row_key(place: int) -> Late:
    return Late(lambda given: given.variables[ROW_KEY][place])
