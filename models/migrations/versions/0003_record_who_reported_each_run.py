"""Record which account reported each run. The audit log knows that of the runs already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    account_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("run", sa.Column("reported_by", account_id, nullable=True))
    op.execute(
        "UPDATE run SET reported_by = ("
        "SELECT account_id FROM audit_entry"
        " WHERE run_id = run.id AND action = 'RUN_REPORTED' ORDER BY id LIMIT 1)"
    )
    op.create_index("run_by_reporter", "run", ["reported_by", "finished_at", "id"])
