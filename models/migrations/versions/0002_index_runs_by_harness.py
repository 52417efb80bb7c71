"""Index runs by harness."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for key in ("finished_at", "score_key", "cost_key"):
        op.create_index(f"run_by_harness_{key}", "run", ["harness", key, "id"])
