"""Reads SQL fields for Strawberry's executor, with one statement for all the rows of a list."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, cast

import sqlalchemy as sa
import strawberry
from graphql import get_named_type, get_nullable_type, is_list_type
from sqlmodel import Session, SQLModel

from models.common.limits import batched
from models.tables import table_of
from resolvers.engine.sources import Computed, Expression, Nested, Row, Rows, Source, Value
from resolvers.engine.strawberry_internals import current_field

Key = tuple[Any, ...]
Read = Callable[[Any], Source[Any]]

COST = "cost"
_HEAVY_ROWS_AT_ONCE = 16
_KEYS_AT_ONCE = 10_000


class TableType:
    """A GraphQL type whose objects are rows of `table`."""

    table: ClassVar[type[SQLModel]]


S = TypeVar("S", bound=TableType)


@dataclass
class Siblings:
    """All the objects at one place in a response. The root has no table, and one empty key.

    A key holds the values of the columns `identity`, which are unique together.
    """

    table: sa.Table | None
    identity: Sequence[str]
    keys: Sequence[Key]
    parent_of: Callable[[Row], Any] = lambda row: row
    answers: dict[object, dict[Key, Any]] = field(default_factory=dict)
    sizes: Counter[tuple[object, Key]] = field(default_factory=Counter)


@dataclass
class Node:
    """Stands for one row while the executor resolves its fields."""

    siblings: Siblings
    key: Key


@dataclass
class Event(Node):
    """A row that a subscription sends. `on_read` runs in the transaction that reads its fields."""

    on_read: Callable[[Session], None]


def event(kind: type[S], key: object, on_read: Callable[[Session], None]) -> S:
    row = cast(Node, node(kind, key))
    return cast(S, Event(row.siblings, row.key, on_read))


def nodes(kind: type[S], keys: Iterable[object]) -> list[S]:
    """Return stand-ins for the rows with these ids. Their fields are read when selected."""
    siblings = Siblings(table_of(kind.table), ["id"], [(key,) for key in keys])
    return cast(list[S], [Node(siblings, key) for key in siblings.keys])


def node(kind: type[S], key: object) -> S:
    return nodes(kind, [key])[0]


def key_of(root: object) -> Any:
    return cast(Node, root).key[0]


def for_all_siblings(root: object, info: strawberry.Info, find: Callable[[Any], Any]) -> Any:
    """Resolve a field for all rows with one call of `find`, which maps ids to their answers."""
    keys = cast(Node, root).siblings.keys
    return _once(root, info, lambda: dict(zip(keys, find([key for (key,) in keys]), strict=True)))


def resolve_source(root: Node | None, info: strawberry.Info, read: Read) -> Any:
    parent = root or Node(Siblings(None, [], [()]), ())
    answer = _once(parent, info, lambda: _FieldLoader(parent.siblings, info).answers(read))
    # A row is read once, but the answer holds its text wherever the row appears.
    info.context.count_answer(parent.siblings.sizes[info.path.key, parent.key])
    return answer


def _once(root: object, info: strawberry.Info, find: Callable[[], dict[Key, Any]]) -> Any:
    parent = cast(Node, root)
    answers = parent.siblings.answers
    if info.path.key not in answers:
        answers[info.path.key] = find()
    return answers[info.path.key].get(parent.key)


class _FieldLoader:
    """Reads one field for all siblings."""

    def __init__(self, siblings: Siblings, info: strawberry.Info) -> None:
        self.siblings = siblings
        self.context = info.context
        self.name = info.path.key
        self.type, metadata = current_field(info)
        self.is_heavy = metadata.get(COST, 1) > 1
        self.alias = None if siblings.table is None else siblings.table.alias()

    def answers(self, read: Read) -> dict[Key, Any]:
        keys, parent_of = self.siblings.keys, self.siblings.parent_of
        match read(parent_of(None if self.alias is None else self.alias.c)):
            case Value(expression) if get_named_type(self.type).name == "JSON":
                return self._first([expression], None, lambda text: text and json.loads(text))
            case Value(expression):
                return self._first([expression], None, lambda value: value)
            case Computed(function, inputs, over):
                return self._first(inputs, over, function)
            case Rows() as rows:
                return self._children(rows)
            case _:
                inner = Siblings(
                    self.siblings.table,
                    self.siblings.identity,
                    keys,
                    lambda row: cast(Nested[Any], read(parent_of(row))).parent,
                )
                return {key: Node(inner, key) for key in keys}

    def _first(
        self, inputs: Sequence[Expression], over: Rows[Any] | None, function: Callable[..., object]
    ) -> dict[Key, Any]:
        if not inputs and over is None:
            return dict.fromkeys(self.siblings.keys, function())
        return {key: function(*found[0]) for key, found in self._fetch(inputs, over).items()}

    def _children(self, rows: Rows[Any]) -> dict[Key, Any]:
        found = self._fetch(list(rows.table.primary_key), rows)
        is_list = is_list_type(get_nullable_type(self.type))
        kept = {key: each[: rows.limit if is_list else 1] for key, each in found.items()}
        table = cast(sa.Table, cast(sa.Alias, rows.table).element)
        keys = list({key for each in kept.values() for key in each})
        children = Siblings(table, table.primary_key.columns.keys(), keys)
        if not is_list:
            return {key: Node(children, first) for key, [first] in kept.items()}
        return {
            key: [Node(children, child) for child in kept.get(key, [])]
            for key in self.siblings.keys
        }

    def _fetch(self, columns: Sequence[Expression], rows: Rows[Any] | None) -> dict[Key, list[Key]]:
        """Select the columns for every sibling, grouped by its key."""
        identity = [] if self.alias is None else list(self.alias.c[tuple(self.siblings.identity)])
        labelled = [each.label(None) for each in (*identity, *columns)]
        query = rows.select(*labelled) if rows else sa.select(*labelled)
        queries = [query]
        if self.alias is not None:
            if rows:
                joined = self.alias.join(rows.table, sa.true())
                query = query.select_from(joined).limit(None)
            batches = batched(self.siblings.keys, _KEYS_AT_ONCE)
            queries = [query.where(sa.tuple_(*identity).in_(batch)) for batch in batches]
        found: defaultdict[Key, list[Key]] = defaultdict(list)
        for result in self._execute(queries):
            key, values = result[: len(identity)], result[len(identity) :]
            found[key].append(values)
            self.siblings.sizes[self.name, key] += _text_size(values)
        return found

    def _execute(self, queries: list[sa.Select[Any]]) -> list[Key]:
        """Run the queries, and stop at the row that takes the request over its budget."""
        options = {"stream_results": self.is_heavy, "max_row_buffer": _HEAVY_ROWS_AT_ONCE}
        results, size = [], 0
        with self.context.connection() as connection:
            for query in queries:
                with connection.execute(query, execution_options=options) as rows:
                    for row in rows:
                        results.append(tuple(row))
                        if (size := size + _text_size(row)) > self.context.budget.answer_bytes:
                            self.context.count_answer(size)
                        self.context.check_limits()
        return results


def _text_size(values: Iterable[object]) -> int:
    return sum(len(each) for each in values if isinstance(each, str))
