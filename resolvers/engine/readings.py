"""What a field reads, said once for both the planner and Strawberry's executor.

A field's declaration takes its parent (usually a table's columns) and its arguments, and returns a
`Reading`. `T` is the field's GraphQL type.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.rules.access import Caller
from models.tables import table_of

T = TypeVar("T")

Row = Any
"""The columns of one use of a table, as attributes."""

Expression = sa.ColumnElement[Any]


class Reading(Generic[T]):
    pass


@dataclass
class Value(Reading[T]):
    """A SQL expression. For the JSON scalar or an object type, it gives JSON text."""

    expression: Expression


@dataclass
class Rows(Reading[T]):
    """The rows that a list field lists, or of which another field takes the first."""

    row: Row
    where: Sequence[Expression] = ()
    order: Sequence[Expression] = ()
    limit: int | None = None

    @property
    def source(self) -> sa.FromClause:
        table: sa.FromClause = self.row[0].table
        return table

    def select(self, *columns: Expression) -> sa.Select[Any]:
        query = sa.select(*columns).select_from(self.source).correlate_except(self.source)
        return query.where(*self.where).order_by(*self.order).limit(self.limit)

    def scalar(self, column: Expression) -> Expression:
        return self.select(column).scalar_subquery()


@dataclass
class Computed(Reading[T]):
    """A pure Python function of SQL expressions.

    With `over`, the inputs are of that reading's first row, and no row means null.
    """

    function: Callable[..., object]
    inputs: Sequence[Expression]
    over: Rows[Any] | None = None


@dataclass
class Within(Reading[T]):
    """An object with no row of its own. Its fields get `parent` as theirs."""

    parent: Any


def row_of(model: type[SQLModel]) -> Row:
    return table_of(model).alias().c


def related(model: type[SQLModel], *order: str, **equal: Any) -> Rows[Any]:
    """The rows whose columns equal these values. `-name` orders by a column, greatest first."""
    row = row_of(model)
    return Rows(
        row,
        [row[name] == value for name, value in equal.items()],
        [row[name[1:]].desc() if name[0] == "-" else row[name] for name in order],
    )


def lookup(model: type[SQLModel], name: str, /, **equal: Any) -> Expression:
    """One column of the one row whose columns equal these values."""
    rows = related(model, **equal)
    return rows.scalar(rows.row[name])


@dataclass(frozen=True)
class Bindings:
    variables: dict[str, Any]
    viewer: Caller | None


@dataclass(frozen=True, eq=False)
class Late:
    """Stands for a text argument, or the viewer, while a plan is made for many requests.

    A declaration may compare a column with it, or pass it to `derive`, but cannot look inside.
    """

    get: Callable[[Bindings], Any]
    needs_viewer: bool = False


def derive(function: Callable[[Any], object], argument: object) -> Any:
    """Apply `function` to an argument as soon as its value is known. It may raise a Refusal."""
    if isinstance(argument, Late):
        return Late(lambda given: function(argument.get(given)), argument.needs_viewer)
    return function(argument)
