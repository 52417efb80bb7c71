"""Hides other accounts' runs from a viewer who may read only the runs that it reported.

Each of that viewer's statements gets a WITH clause, in which every table about runs is replaced,
under its own name, by its visible rows. So no field has a check of its own, a new field or table
is covered as it is, and the statements of all other viewers do not change.
"""

from functools import lru_cache

import sqlalchemy as sa

from models.tables import metadata


def restrict_sql(sql: str, reporter: int | None, dialect: sa.Dialect) -> str:
    """Make a SELECT see only the runs of the account `reporter`. None restricts nothing."""
    return sql if reporter is None else f"{_with_clause(reporter, dialect.name)} {sql}"


def restrict_connection(connection: sa.Connection, reporter: int | None) -> None:
    """Restrict every SELECT that SQLAlchemy sends on this connection, until it is closed."""
    if reporter is None:
        return

    @sa.event.listens_for(connection, "before_cursor_execute", retval=True)
    def restrict(
        _connection: object, _cursor: object, sql: str, values: object, *_: object
    ) -> tuple[str, object]:
        is_begin = sql == "BEGIN"
        return sql if is_begin else restrict_sql(sql, reporter, connection.dialect), values


@lru_cache(maxsize=256)
def _with_clause(reporter: int, dialect: str) -> str:
    of_visible_run = "EXISTS (SELECT 1 FROM run WHERE run.id = stored.run_id)"
    # A condition sees the restricted form of each table that is above it here.
    conditions = {
        "run": f"stored.reported_by = {reporter:d}",
        **{name: of_visible_run for name, table in metadata.tables.items() if "run_id" in table.c},
        "model_tally": f"stored.reported_by = {reporter:d}",
        "reconciliation": "false",
        "review_revision": "EXISTS (SELECT 1 FROM review WHERE review.id = stored.review_id)",
        "model": "stored.id IN (SELECT model_id FROM run UNION SELECT model_id FROM board_entry)",
    }
    # Without the schema's name, SQLite would take a table's own name for recursion.
    schema = "main." if dialect == "sqlite" else ""
    return "WITH " + ", ".join(
        f'"{name}" AS NOT MATERIALIZED (SELECT * FROM {schema}"{name}" AS stored WHERE {condition})'
        for name, condition in conditions.items()
    )
