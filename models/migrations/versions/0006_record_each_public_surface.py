"""Record each public surface of a run, in place of where its release was sent."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

TIMESTAMP = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")
INTEGER_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
CHOICE = sa.String(24)

# Nothing is known of what a failed publication or a withdrawal left, so all of it is removed again.
_IS_ON_ITS_WAY = "NOT run.withdrawn AND run.publication_status IN ('QUEUED', 'RUNNING')"
_IS_WANTED = f"(run.published OR {_IS_ON_ITS_WAY})"
_MAY_BE_SENT = (
    "NOT run.published AND run.publication_status IS NOT NULL"
    " AND run.state NOT IN ('HARNESS_ERROR', 'HUNG') AND run.test_type <> 'ASSET_GENERATION'"
)
_HAS_SURFACE = {
    "REPOSITORY": f"placement.repository IS NOT NULL OR ({_MAY_BE_SENT})",
    "BUILD": "placement.deploying_since IS NOT NULL",
    "SNAPSHOT": "run.published OR run.withdrawn",
}


def upgrade() -> None:
    _create_tables()
    now = datetime.now(UTC)
    stamp = now.isoformat(timespec="seconds")
    at = f"'{stamp}'" if op.get_bind().dialect.name == "sqlite" else f"timestamptz '{stamp}'"
    for kind, has_surface in _HAS_SURFACE.items():
        since = "placement.deploying_since" if kind == "BUILD" else "NULL"
        is_due = f"NOT {_IS_WANTED}" + (" OR run.published" if kind == "BUILD" else "")
        op.execute(
            "INSERT INTO surface (run_id, kind, state, name, created_at, changed_at, deployed_at,"
            " due_at, deleted_links, needs_retiring, attempts, stuck)"
            f" SELECT run.id, '{kind}', CASE WHEN {_IS_WANTED} THEN 'PUBLIC' ELSE 'REMOVING' END,"
            f" {'placement.repository' if kind == 'REPOSITORY' else 'NULL'},"
            f" coalesce({since}, {at}), {at}, {since}, CASE WHEN {is_due} THEN {at} END, '[]',"
            f" {_IS_ON_ITS_WAY}, 0, false"
            f" FROM run LEFT JOIN placement ON placement.run_id = run.id WHERE {has_surface}"
        )
    op.execute(
        "UPDATE run SET visibility = CASE WHEN published THEN 'PUBLIC'"
        f" WHEN {_IS_ON_ITS_WAY} THEN 'PUBLISHING'"
        " WHEN id IN (SELECT run_id FROM surface) THEN 'REMOVING' ELSE 'PRIVATE' END"
        " WHERE publication_status IS NOT NULL"
    )
    op.execute("DELETE FROM job WHERE kind = 'WITHDRAW'")
    op.execute("UPDATE job SET run_id = (SELECT run_id FROM release_task WHERE id = job.task_id)")
    op.execute(
        f"INSERT INTO shared_value (name, value) SELECT 'reconcile.due_at', '{stamp}'"
        " WHERE EXISTS (SELECT 1 FROM placement) OR EXISTS (SELECT 1 FROM case_reference_build)"
    )
    op.drop_table("placement")


def _create_tables() -> None:
    op.create_table(
        "surface",
        sa.Column("id", INTEGER_ID, primary_key=True),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("kind", CHOICE, nullable=False),
        sa.Column("state", CHOICE, nullable=False, index=True),
        sa.Column("name", TEXT, index=True),
        sa.Column("created_at", TIMESTAMP, nullable=False),
        sa.Column("changed_at", TIMESTAMP, nullable=False),
        sa.Column("deployed_at", TIMESTAMP),
        sa.Column("deleted_links", sa.Text, nullable=False),
        sa.Column("needs_retiring", sa.Boolean, nullable=False),
        sa.Column("due_at", TIMESTAMP, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", TEXT),
        sa.Column("stuck", sa.Boolean, nullable=False),
        sa.UniqueConstraint("run_id", "kind", name="surface_of_run"),
    )
    unsettled = sa.text("state NOT IN ('PUBLIC', 'REMOVED') OR error IS NOT NULL")
    op.create_index(
        "surface_unsettled",
        "surface",
        ["changed_at", "id"],
        postgresql_where=unsettled,
        sqlite_where=unsettled,
    )
    op.create_table(
        "reconciliation",
        sa.Column("id", INTEGER_ID, primary_key=True),
        sa.Column("dry_run", sa.Boolean, nullable=False),
        sa.Column("restores", sa.Boolean, nullable=False),
        sa.Column("status", CHOICE, nullable=False),
        sa.Column("requested_at", TIMESTAMP, nullable=False),
        sa.Column("finished_at", TIMESTAMP),
        sa.Column("differences", sa.Text, nullable=False),
        sa.Column("error", TEXT),
    )
    op.add_column("case_reference_build", sa.Column("locked_url", TEXT))
    op.add_column("job", sa.Column("run_id", TEXT))
    op.add_column("job", sa.Column("surface", CHOICE))
    op.add_column("run", sa.Column("visibility", CHOICE, nullable=False, server_default="PRIVATE"))
    op.create_index("run_by_visibility", "run", ["visibility", "finished_at", "id"])
