"""Store cells and groups for standings. The server's next start computes the cells."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INTEGER_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "case_group",
        sa.Column("slug", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("summary", TEXT, nullable=True),
        sa.Column("rank", sa.Integer(), nullable=True),
        sa.Column("cases", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("slug"),
    )
    op.create_table(
        "cell_list",
        sa.Column("variant_id", INTEGER_ID, nullable=False),
        sa.Column("by_harness", sa.Boolean(), nullable=False),
        sa.Column("cells", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["variant_id"], ["variant.id"]),
        sa.PrimaryKeyConstraint("variant_id", "by_harness"),
    )
    op.add_column("board_entry", sa.Column("tier_low", sa.Double(), nullable=True))
    op.add_column("board_entry", sa.Column("tier_high", sa.Double(), nullable=True))
