"""Record which files each review, draft and preview is about, and give drafts a revision."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
TIMESTAMP = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")


def upgrade() -> None:
    for table, flag in [
        ("run", "preview_outdated"),
        ("run_tree", "opened"),
        ("run_tree", "replaces_opened"),
    ]:
        op.add_column(table, sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("review", sa.Column("tree_digest", TEXT))
    op.add_column("release_task", sa.Column("tree_digest", TEXT))
    op.add_column("review_progress", sa.Column("draft_tree_digest", TEXT))
    op.add_column("review_progress", sa.Column("draft_saved_at", TIMESTAMP))
    op.add_column(
        "review_progress",
        sa.Column("draft_revision", sa.Integer, nullable=False, server_default="0"),
    )

    # Nothing recorded who opened a tree, so any of them may have been played.
    op.execute(
        "UPDATE run_tree SET opened = true, replaces_opened = run_id IN ("
        "SELECT run_id FROM audit_entry WHERE action = 'TREE_UPLOADED'"
        " GROUP BY run_id HAVING count(*) > 1)"
    )
    for table, moment in [("review", "reviewed_at"), ("release_task", "requested_at")]:
        op.execute(
            f"UPDATE {table} SET tree_digest = (SELECT digest FROM run_tree"
            f" WHERE run_id = {table}.run_id AND uploaded_at <= {table}.{moment})"
        )
    op.execute(
        "UPDATE review_progress SET draft_revision = 1, draft_tree_digest = ("
        "SELECT digest FROM run_tree WHERE run_id = review_progress.run_id AND NOT replaces_opened)"
        " WHERE draft IS NOT NULL"
    )
    op.execute(
        "UPDATE run SET preview_outdated = true WHERE publication_status IS NULL AND id IN ("
        "SELECT run_id FROM release_task WHERE kind = 'PREVIEW'"
        " GROUP BY run_id HAVING count(tree_digest) = 0)"
        " AND id IN (SELECT run_id FROM run_tree)"
    )
