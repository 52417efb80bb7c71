"""Copies a database's rows, and a bucket's objects, for backups and restores.

The tables are those that the target really has, so no list of them is kept. Rows pass one at a time
between the drivers themselves, since a batch of large records would not fit in memory.
"""

import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa

from models.common.clock import format_timestamp
from models.common.limits import batched
from models.stores.buckets import StoreError

Row = tuple[Any, ...]


_AT_ONCE = 8
_QUEUED = 64

T = TypeVar("T")
R = TypeVar("R")


def reflect_tables(connection: sa.Connection) -> list[sa.Table]:
    """List the database's tables, each after those that it refers to."""
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda name, _: name != "alembic_version")
    return metadata.sorted_tables


def copy_tables(source: sa.Connection, target: sa.Connection) -> None:
    """Replace all that `target` holds. The caller owns both transactions."""
    tables = reflect_tables(target)
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        names = [column.name for column in table.columns if column.computed is None]
        write = _write_sqlite if target.dialect.name == "sqlite" else _write_postgres
        try:
            with closing(_read(source, table, names)) as rows:
                write(target, table, names, rows)
        except (sqlite3.OperationalError, psycopg.OperationalError) as error:
            raise StoreError(f"Could not copy the table {table.name}: {error}") from None


def _read(source: sa.Connection, table: sa.Table, names: list[str]) -> Generator[Row]:
    # In key order, a row that refers to its own table comes after the one that it refers to.
    keys = _quoted(column.name for column in table.primary_key)
    query = f'SELECT {_quoted(names)} FROM "{table.name}" ORDER BY {keys}'
    cursor = _cursor(source)
    yield from cursor.execute(query) if source.dialect.name == "sqlite" else cursor.stream(query)


def _write_sqlite(
    target: sa.Connection, table: sa.Table, names: list[str], rows: Iterable[Row]
) -> None:
    marks = ", ".join("?" * len(names))
    insert = f'INSERT INTO "{table.name}" ({_quoted(names)}) VALUES ({marks})'
    _cursor(target).executemany(insert, ([*map(_for_sqlite, row)] for row in rows))


def _for_sqlite(value: object) -> object:
    return format_timestamp(value) if isinstance(value, datetime) else value


def _write_postgres(
    target: sa.Connection, table: sa.Table, names: list[str], rows: Iterable[Row]
) -> None:
    with _cursor(target).copy(f'COPY "{table.name}" ({_quoted(names)}) FROM STDIN') as copy:
        for row in rows:
            copy.write_row(row)
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    target.exec_driver_sql(f'ANALYZE "{table.name}"')


def _cursor(connection: sa.Connection) -> Any:
    return connection.connection.cursor()


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def map_in_threads(call: Callable[[T], R | None], items: Iterable[T]) -> Iterator[R]:
    """Call a function on a few items at a time, and yield the results that are not None."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for batch in batched(items, _QUEUED):
            yield from (result for result in pool.map(call, batch) if result is not None)
