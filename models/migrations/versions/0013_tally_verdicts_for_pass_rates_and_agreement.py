"""Tally verdicts for pass rates and agreement. The server's next start computes the tallies."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INTEGER_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "model_tally",
        *_shared_columns(),
        sa.ForeignKeyConstraint(["variant_id"], ["variant.id"]),
        sa.PrimaryKeyConstraint("variant_id", "model_id", "reported_by"),
    )
    op.create_table(
        "run_tally",
        sa.Column("run_id", TEXT, nullable=False),
        *_shared_columns(),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"]),
        sa.PrimaryKeyConstraint("run_id"),
    )


def _shared_columns() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("variant_id", INTEGER_ID, nullable=False),
        sa.Column("model_id", TEXT, nullable=False),
        sa.Column("reported_by", INTEGER_ID, nullable=False),
        sa.Column("tally", sa.Text(), nullable=False),
    ]
