"""Keyset paging: a cursor holds the sort key of a row, so ties and new rows move no page."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sa
import strawberry
from pydantic import TypeAdapter
from sqlmodel import SQLModel

from models.common.limits import check_page
from models.common.refusals import InvalidInput
from resolvers.engine.fields import sql_field
from resolvers.engine.sources import (
    Computed,
    Expression,
    Nested,
    Row,
    Rows,
    Source,
    Value,
    derive,
    row_of,
)


@dataclass(frozen=True)
class Order:
    """A descending order by columns that are never null, and together unique.

    `cursor` is the type of a tuple of the order's name and the columns' values.
    """

    name: str
    columns: tuple[str, ...]
    cursor: TypeAdapter[Any]

    def encode(self, first: object, *rest: object) -> str:
        # A free run's key is -0.0, whose sign does not always survive JSON.
        key = (self.name, 0.0 if isinstance(first, float) and not first else first, *rest)
        return base64.urlsafe_b64encode(self.cursor.dump_json(key)).decode()

    def decode(self, place: int, cursor: str) -> object:
        try:
            name, *key = self.cursor.validate_json(base64.urlsafe_b64decode(cursor))
            key = [each.astimezone(UTC) if isinstance(each, datetime) else each for each in key]
        except (ValueError, OverflowError):
            name = None
        if name != self.name:
            fault = "after: not an endCursor of this list in this order"
            raise InvalidInput("The cursor is not valid.", [fault])
        return key[place]


@dataclass(frozen=True)
class Page:
    """The page that a client asked for. The fields of a `Connection` take it as their parent."""

    table: type[SQLModel]
    where: Callable[[Row], Sequence[Expression]]
    order: Order
    first: int
    after: str | None

    def __post_init__(self) -> None:
        check_page(self.first, onward="after")

    def all_rows(self) -> Rows[Any]:
        row = row_of(self.table)
        return Rows(row, self.where(row))

    def rows(self) -> Rows[Any]:
        rows = self.all_rows()
        key = self.key(rows.row)
        if self.after is not None:
            cursor = [
                sa.literal(derive(partial(self.order.decode, place), self.after), column.type)
                for place, column in enumerate(key)
            ]
            rows = rows.also(sa.tuple_(*key) < sa.tuple_(*cursor))
        return replace(rows, order=[column.desc() for column in key], limit=self.first)

    def key(self, row: Row) -> list[Expression]:
        return [row[name] for name in self.order.columns]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    @sql_field("Whether more follows this page.")
    def has_next_page(page: Any) -> Source[bool]:
        rows = page.rows()
        beyond = rows.select(page.key(rows.row)[-1]).limit(1).offset(page.first)
        return Value(beyond.scalar_subquery().is_not(None))

    @sql_field("Pass it as `after` for the next page. Null on an empty page.")
    def end_cursor(page: Any) -> Source[str | None]:
        rows = page.rows()
        shown = rows.select(*page.key(rows.row)).subquery().c
        last: Rows[Any] = Rows(shown, order=list(shown), limit=1)
        return Computed(page.order.encode, list(shown), over=last)


@strawberry.type
class Connection:
    @sql_field("Where this page ends.")
    def page_info(page: Any) -> Source[PageInfo]:
        return Nested(page)

    @sql_field("How many match in all, on any page.", cost=10_000)
    def total_count(page: Any) -> Source[int]:
        return Value(page.all_rows().scalar(sa.func.count()))
