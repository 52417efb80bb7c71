"""Record which account reported each run, as the audit log tells, and renew its access key."""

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

    # The key now signs expiring URLs. Earlier URLs held the key itself, so their holders could too.
    if op.get_bind().dialect.name == "sqlite":
        random_hex = "lower(hex(randomblob(16)))"
    else:
        random_hex = "replace(gen_random_uuid()::text, '-', '')"
    op.execute(f"UPDATE run_report SET access_key = {random_hex}")
