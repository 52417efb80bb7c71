"""Where a field's value comes from. Both the planner and Strawberry's executor use this.

A field's declaration takes its parent (usually a table's columns) and its arguments, and returns a
`Source`. `T` is the field's GraphQL type.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.rules.access import Caller
from models.tables import table_of

T = TypeVar("T")

Row = Any
"""The columns of one use of a table, as attributes."""

Expression = sa.ColumnElement[Any]


class Source(Generic[T]):
    pass


@dataclass
class Value(Source[T]):
    """A SQL expression. For the JSON scalar or an object type, it gives JSON text."""

    expression: Expression


@dataclass
class Rows(Source[T]):
    """Rows of one table. A list field gives them all, and any other field the first."""

    row: Row
    where: Sequence[Expression] = ()
    order: Sequence[Expression] = ()
    limit: int | None = None

    @property
    def table(self) -> sa.FromClause:
        table: sa.FromClause = self.row[0].table
        return table

    def also(self, *conditions: Expression) -> "Rows[T]":
        return replace(self, where=[*self.where, *conditions])

    def select(self, *columns: Expression) -> sa.Select[Any]:
        query = sa.select(*columns).select_from(self.table).correlate_except(self.table)
        return query.where(*self.where).order_by(*self.order).limit(self.limit)

    def scalar(self, column: Expression) -> Expression:
        return self.select(column).scalar_subquery()


@dataclass
class Computed(Source[T]):
    """A pure Python function of SQL expressions.

    With `over`, the inputs are of the first of those rows, and no row means null.
    """

    function: Callable[..., object]
    inputs: Sequence[Expression]
    over: Rows[Any] | None = None


@dataclass
class Nested(Source[T]):
    """An object with no row of its own. Its fields get `parent` as theirs."""

    parent: Any


def row_of(model: type[SQLModel]) -> Row:
    return table_of(model).alias().c


def related(model: type[SQLModel], *order: str, **equal: Any) -> Rows[Any]:
    """Select the rows whose columns equal these values. An order of `-name` is descending."""
    row = row_of(model)
    return Rows(
        row,
        [row[name] == value for name, value in equal.items()],
        [row[name[1:]].desc() if name[0] == "-" else row[name] for name in order],
    )


def lookup(model: type[SQLModel], name: str, /, **equal: Any) -> Expression:
    """Select one column of the one row whose columns equal these values."""
    rows = related(model, **equal)
    return rows.scalar(rows.row[name])


@dataclass(slots=True)
class Bindings:
    """The values of one request, from which a plan's parameters are taken."""

    variables: dict[str, Any]
    viewer: Caller | None


@dataclass(frozen=True, eq=False)
class Deferred:
    """A text argument or the viewer, whose value is not known while a shared plan is made.

    A declaration may compare a column with it, or pass it to `derive`, but cannot look inside.
    """

    get: Callable[[Bindings], Any]
    needs_viewer: bool = False


def derive(function: Callable[[Any], object], argument: object) -> Any:
    """Apply `function` to an argument as soon as its value is known. It may raise a Refusal."""
    if isinstance(argument, Deferred):
        return Deferred(lambda given: function(argument.get(given)), argument.needs_viewer)
    return function(argument)


class Unplannable(Exception):
    """The selection is left to Strawberry's executor."""
