"""Keep the notes on each tree, and whether it lacks a source. A server fills in the old ones."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("run_tree", sa.Column("notes", sa.Text))
    op.add_column(
        "run", sa.Column("lacks_source", sa.Boolean, nullable=False, server_default=sa.false())
    )
