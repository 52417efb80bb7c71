"""Column types that behave alike on SQLite and PostgreSQL."""

from datetime import datetime
from enum import Enum
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.exc import DontWrapMixin
from sqlmodel import Field

from models.common.clock import format_timestamp
from models.common.refusals import InvalidInput, find_unstorable


class _UnstorableText(InvalidInput, DontWrapMixin):
    pass


class StoredText(sa.TypeDecorator[str]):
    """Text that sorts by code point, and that refuses what a database would choke on."""

    impl = sa.Text
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[str]:
        return sa.Text(collation="C" if dialect.name == "postgresql" else None)

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value and (character := find_unstorable(value)):
            raise _UnstorableText(f"The text {value[:60]!a} holds {character}: remove it.")
        return value


class LargeText(StoredText):
    """Text that may run to megabytes, whose size a plan checks before it reads it."""

    cache_ok = True


class Timestamp(sa.TypeDecorator[datetime]):
    """A moment, in UTC. SQLite has no such type, and keeps the text that the API gives."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        return sa.Text() if dialect.name == "sqlite" else sa.DateTime(timezone=True)

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> Any:
        return format_timestamp(value) if value and dialect.name == "sqlite" else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if isinstance(value, str) else value


class JsonColumn(sa.TypeDecorator[Any]):
    """A value of the Python type `shape`, kept as JSON text.

    With `cached`, an immutable value that many results hold is parsed only once.
    """

    impl = sa.Text
    cache_ok = True

    def __init__(self, shape: Any, *, cached: bool = False) -> None:
        super().__init__()
        self.shape = shape
        self.adapter: TypeAdapter[Any] = TypeAdapter(shape)
        self._parse = lru_cache(maxsize=256 * cached)(self.adapter.validate_json)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self.adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else self._parse(value)


# SQLite numbers only a column that is declared INTEGER.
IntegerId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def enum_column(words: type[Enum]) -> sa.Enum:
    """An enum stored by name, which is also how the API spells it."""
    return sa.Enum(words, native_enum=False, length=24)


def column(kind: Any, **options: Any) -> Any:
    return Field(sa_type=kind, **options)


def generated_key() -> Any:
    """A key that the database assigns, so it is unset until the row is flushed."""
    return column(IntegerId, default=None, primary_key=True)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    # SQLite uses it only for a query that spells the condition alike, and a flag is spelled `= 1`.
    on_sqlite = f"{where} = 1" if where.isidentifier() else where
    return sa.Index(
        name,
        *columns,
        unique=unique,
        postgresql_where=sa.text(where),
        sqlite_where=sa.text(on_sqlite),
    )
