"""Keep what each imported run came with, and each record that an amendment replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    moment = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")
    op.create_table(
        "run_import",
        sa.Column("run_id", text, sa.ForeignKey("run.id"), primary_key=True),
        sa.Column("imported_at", moment, nullable=False),
        sa.Column("digest", text, nullable=False),
        sa.Column("published_at", moment, nullable=False),
        sa.Column("source_repo", text),
        sa.Column("playable_build", text),
        sa.Column("tree_key", text, index=True),
        sa.Column("tree_digest", text, nullable=False),
        sa.Column("media", sa.Text, nullable=False),
    )
    op.create_table(
        "run_amendment",
        sa.Column("id", serial, primary_key=True),
        sa.Column("run_id", text, sa.ForeignKey("run.id"), nullable=False, index=True),
        sa.Column("amended_at", moment, nullable=False),
        sa.Column("account_id", serial, sa.ForeignKey("account.id"), nullable=False),
        sa.Column("reason", text, nullable=False),
        sa.Column("earlier_digest", text, nullable=False),
        sa.Column("earlier_record", text, nullable=False),
    )
    for table in ("run", "run_tree"):
        op.add_column(
            table, sa.Column("imported", sa.Boolean, nullable=False, server_default=sa.false())
        )
    op.add_column("account", sa.Column("imported_as", text))
    op.create_index("ix_account_imported_as", "account", ["imported_as"], unique=True)
