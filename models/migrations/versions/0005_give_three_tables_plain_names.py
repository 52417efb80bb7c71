"""Give three tables plain names."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for index in ("errand_by_run", "errand_live", "ix_review_desk_account_id"):
        op.drop_index(index)
    op.rename_table("errand", "release_task")
    op.rename_table("review_desk", "review_progress")
    op.rename_table("fact", "shared_value")
    op.execute("ALTER TABLE job RENAME COLUMN errand_id TO task_id")
    op.create_index("ix_review_progress_account_id", "review_progress", ["account_id"])
    op.create_index("release_task_by_run", "release_task", ["run_id", "kind", "id"])
    is_live = sa.text("status IN ('QUEUED', 'RUNNING')")
    op.create_index(
        "release_task_live",
        "release_task",
        ["run_id", "kind"],
        unique=True,
        postgresql_where=is_live,
        sqlite_where=is_live,
    )
