"""Remember each run's secrets, and the redaction policy that its release passed."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "run_secret",
        sa.Column("run_id", text, sa.ForeignKey("run.id"), primary_key=True),
        sa.Column("digest", text, primary_key=True),
        sa.Column("value", text, nullable=False),
        sa.Column("kind", text, nullable=False),
    )
    for flag in ("only_removes", "must_restart"):
        op.add_column(
            "errand", sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false())
        )
    op.add_column("run", sa.Column("policy_version", sa.Integer))
    op.execute("UPDATE run SET policy_version = 0 WHERE published")
    op.create_index(
        "run_by_policy",
        "run",
        ["policy_version", "id"],
        postgresql_where=sa.text("published"),
        sqlite_where=sa.text("published = 1"),
    )
