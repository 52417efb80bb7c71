"""Note which drafts only a client that names their revision may replace. The stored ones are."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column(
        "review_progress",
        sa.Column("draft_is_guarded", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.execute("UPDATE review_progress SET draft_is_guarded = TRUE WHERE draft IS NOT NULL")
