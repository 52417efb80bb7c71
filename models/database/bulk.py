"""Statements over many rows whose text never changes, so that both ends compile them once.

PostgreSQL gets all the rows as one JSON value. SQLite is in this process, and takes them in turn.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel

from models.database.connection import is_postgres
from models.tables import table_of

Values = Mapping[str, Any]


class _Bulk:
    def __init__(self, model: type[SQLModel], names: Sequence[str]) -> None:
        self.table = table_of(model)
        self.names = list(names)
        whole: sa.ColumnElement[Any] = sa.literal_column(f"NULL::{self.table.name}")
        self._rows = sa.bindparam(f"{self.table.name}_rows", type_=sa.Text)
        given = sa.cast(self._rows, sa.JSON)
        self.recordset = sa.func.json_populate_recordset(whole, given).table_valued(*names)
        self.parameters = {
            name: sa.bindparam(f"given_{name}", type_=self.table.c[name].type) for name in names
        }
        self.on_postgres: sa.Insert | sa.Update | sa.Delete
        self.on_sqlite: sa.Executable
        dialect = postgresql.psycopg.dialect()  # type: ignore[no-untyped-call]
        self._storers = [(name, _storer(self.table.c[name], dialect)) for name in names]

    def __call__(self, session: Session, rows: Sequence[Values]) -> None:
        if not rows:
            return
        if is_postgres(session):
            session.connection().execute(self.on_postgres, self.as_json(rows))
        else:
            each = [{f"given_{name}": row[name] for name in self.names} for row in rows]
            session.connection().execute(self.on_sqlite, each)

    def as_json(self, rows: Sequence[Values]) -> dict[str, str]:
        stored = [{name: store(row[name]) for name, store in self._storers} for row in rows]
        return {self._rows.key: orjson.dumps(stored).decode()}

    def _matching(self, key: Sequence[str], given: Any) -> list[sa.ColumnElement[bool]]:
        return [self.table.c[name] == given[name] for name in key]


class BulkInsert(_Bulk):
    """Inserts rows, or with a `key` updates those that have it already."""

    def __init__(
        self, model: type[SQLModel], names: Sequence[str], key: Sequence[str] = ()
    ) -> None:
        super().__init__(model, names)
        on_postgres: Any = postgresql.insert(self.table)
        on_postgres = on_postgres.from_select(
            names, self.recordset.select(), include_defaults=False
        )
        inserts = [on_postgres, sqlite.insert(self.table).values(self.parameters)]
        self.on_postgres, self.on_sqlite = (
            each.on_conflict_do_update(
                index_elements=key,
                set_={name: each.excluded[name] for name in names if name not in key},
            )
            if key
            else each
            for each in inserts
        )


class BulkUpdate(_Bulk):
    def __init__(self, model: type[SQLModel], names: Sequence[str], key: Sequence[str]) -> None:
        super().__init__(model, [*key, *names])
        self.on_postgres, self.on_sqlite = (
            sa.update(self.table)
            .where(*self._matching(key, given))
            .values({name: given[name] for name in names})
            for given in (self.recordset.c, self.parameters)
        )


class BulkDelete(_Bulk):
    def __init__(self, model: type[SQLModel], key: Sequence[str]) -> None:
        super().__init__(model, key)
        self.on_postgres, self.on_sqlite = (
            sa.delete(self.table).where(*self._matching(key, given))
            for given in (self.recordset.c, self.parameters)
        )


class Together:
    """Statements over different tables, which reach PostgreSQL as one. None sees another's rows."""

    def __init__(self, *parts: _Bulk) -> None:
        self._parts = parts
        self._on_postgres = sa.select().add_cte(*(part.on_postgres.cte() for part in parts))

    def __call__(self, session: Session, *rows: Sequence[Values]) -> None:
        """Takes the rows of each part in turn."""
        given = zip(self._parts, rows, strict=True)
        if is_postgres(session):
            values = {
                name: text for part, each in given for name, text in part.as_json(each).items()
            }
            session.connection().execute(self._on_postgres, values)
        else:
            for part, each in given:
                part(session, each)


def _storer(column: sa.Column[Any], dialect: sa.Dialect) -> Callable[[Any], Any]:
    is_ours = isinstance(column.type, sa.TypeDecorator | sa.Enum)
    store = column.type.dialect_impl(dialect).bind_processor(dialect) if is_ours else None
    return store or (lambda value: value)
