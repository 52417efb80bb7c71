"""Alembic's entry point. The caller owns the connection and its transaction."""

from typing import Any, Literal

from alembic import context

from models.tables import metadata
from models.tables.columns import IntegerId, JsonColumn, StoredText, Timestamp


def _render_plainly(kind: str, item: Any, _: object) -> str | Literal[False]:
    """Write out our column types so that a migration does not change when they do."""
    if kind != "type":
        return False
    if item is IntegerId:
        return "INTEGER_ID"
    names = {StoredText: "TEXT", JsonColumn: "sa.Text()", Timestamp: "TIMESTAMP"}
    return names.get(type(item), False)


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_item=_render_plainly,
    transactional_ddl=True,
)
context.run_migrations()
