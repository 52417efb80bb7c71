"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INSTANT = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
WORDS = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "account",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("username", WORDS, nullable=False),
        sa.Column("folded_username", WORDS, nullable=False),
        sa.Column(
            "role",
            sa.Enum("DRIVER", "REVIEWER", "OPERATOR", name="role", native_enum=False, length=24),
            nullable=False,
        ),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("closed_at", INSTANT, nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("folded_username", name="account_username"),
    )
    op.create_table(
        "audit_entry",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("at", INSTANT, nullable=False),
        sa.Column("account_id", SERIAL, nullable=True),
        sa.Column(
            "action",
            sa.Enum(
                "RUN_REPORTED",
                "TREE_UPLOADED",
                "TREE_PRUNED",
                "RUN_DISMISSED",
                "RUN_RESTORED",
                "REVIEW_SUBMITTED",
                "REVIEW_RETRACTED",
                "REVIEW_EXCLUDED",
                "REVIEW_RESTORED",
                "PUBLISH_REQUESTED",
                "RUN_PUBLISHED",
                "WITHDRAWAL_REQUESTED",
                "RUN_WITHDRAWN",
                "RUNS_RESCORED",
                "ACCOUNT_CREATED",
                "ACCOUNT_CLOSED",
                "TOKEN_ISSUED",
                "TOKEN_REVOKED",
                name="auditaction",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("run_id", WORDS, nullable=True),
        sa.Column("detail", WORDS, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("audit_entry_run", "audit_entry", ["run_id", "id"], unique=False)
    op.create_table(
        "case_reference_build",
        sa.Column("slug", WORDS, nullable=False),
        sa.Column("version", WORDS, nullable=False),
        sa.Column("variant", WORDS, nullable=False),
        sa.Column("url", WORDS, nullable=False),
        sa.PrimaryKeyConstraint("slug", "version", "variant"),
    )
    op.create_table(
        "case_reference_sheet",
        sa.Column("slug", WORDS, nullable=False),
        sa.Column("version", WORDS, nullable=False),
        sa.Column("variant", WORDS, nullable=False),
        sa.Column("frames", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("slug", "version", "variant"),
    )
    op.create_table(
        "fact",
        sa.Column("name", WORDS, nullable=False),
        sa.Column("value", WORDS, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table("model", sa.Column("id", WORDS, nullable=False), sa.PrimaryKeyConstraint("id"))
    op.create_table(
        "snapshot_change",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "RUN",
                "PURGE",
                "CATALOG",
                "EVERYTHING",
                name="changekind",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("subject", WORDS, nullable=True),
        sa.Column("at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "snapshot_object",
        sa.Column("key", WORDS, nullable=False),
        sa.Column("slot", WORDS, nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "STAGED",
                "LIVE",
                "SUPERSEDED",
                "RETIRED",
                name="objectstate",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("parent", WORDS, nullable=True),
        sa.Column("entry", WORDS, nullable=True),
        sa.Column("due_at", INSTANT, nullable=True),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index(
        "snapshot_object_by_parent", "snapshot_object", ["parent", "state"], unique=False
    )
    op.create_index("snapshot_object_by_slot", "snapshot_object", ["slot", "state"], unique=False)
    op.create_index(
        "snapshot_object_by_state", "snapshot_object", ["state", "due_at"], unique=False
    )
    op.create_table(
        "test_case",
        sa.Column("slug", WORDS, nullable=False),
        sa.Column("name", WORDS, nullable=False),
        sa.PrimaryKeyConstraint("slug"),
    )
    op.create_table(
        "case_version",
        sa.Column("slug", WORDS, nullable=False),
        sa.Column("version", WORDS, nullable=False),
        sa.Column("order_key", WORDS, nullable=False),
        sa.Column("folder", WORDS, nullable=False),
        sa.Column(
            "test_type",
            sa.Enum(
                "END_TO_END",
                "FULL_STACK",
                "ASSET_GENERATION",
                "ADVERSARIAL",
                "PERFORMANCE",
                name="casetype",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["slug"],
            ["test_case.slug"],
        ),
        sa.PrimaryKeyConstraint("slug", "version"),
    )
    op.create_table(
        "token",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("account_id", SERIAL, nullable=False),
        sa.Column("parent_id", SERIAL, nullable=True),
        sa.Column(
            "kind",
            sa.Enum(
                "BEARER", "SESSION", "SIGN_IN_LINK", name="tokenkind", native_enum=False, length=24
            ),
            nullable=False,
        ),
        sa.Column("digest", WORDS, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("expires_at", INSTANT, nullable=True),
        sa.Column("revoked_at", INSTANT, nullable=True),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["account.id"],
        ),
        sa.ForeignKeyConstraint(
            ["parent_id"],
            ["token.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_token_account_id"), "token", ["account_id"], unique=False)
    op.create_index(op.f("ix_token_digest"), "token", ["digest"], unique=True)
    op.create_table(
        "variant",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("case_slug", WORDS, nullable=False),
        sa.Column("case_version", WORDS, nullable=False),
        sa.Column("slug", WORDS, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", WORDS, nullable=False),
        sa.Column("description", WORDS, nullable=True),
        sa.Column(
            "measure",
            sa.Enum("SCORE", "TIER", "FUEL", name="boardmeasure", native_enum=False, length=24),
            nullable=False,
        ),
        sa.Column("total_weight", sa.Double(), nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("proofs", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["case_slug", "case_version"],
            ["case_version.slug", "case_version.version"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("case_slug", "case_version", "slug", name="variant_identity"),
    )
    op.create_table(
        "board_entry",
        sa.Column("variant_id", SERIAL, nullable=False),
        sa.Column("model_id", WORDS, nullable=False),
        sa.Column("rank", sa.Integer(), nullable=True),
        sa.Column("merit", sa.Double(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("score_low", sa.Double(), nullable=True),
        sa.Column("score_high", sa.Double(), nullable=True),
        sa.Column("tier", sa.Double(), nullable=True),
        sa.Column("fuel", sa.BigInteger(), nullable=True),
        sa.Column("median_cost", sa.Double(), nullable=True),
        sa.Column("median_run_time_seconds", sa.Double(), nullable=True),
        sa.Column("completed", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("catastrophic", sa.Integer(), nullable=False),
        sa.Column("timed_out", sa.Integer(), nullable=False),
        sa.Column("harness_error", sa.Integer(), nullable=False),
        sa.Column("hung", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["variant_id"],
            ["variant.id"],
        ),
        sa.PrimaryKeyConstraint("variant_id", "model_id"),
    )
    op.create_index(op.f("ix_board_entry_model_id"), "board_entry", ["model_id"], unique=False)
    op.create_table(
        "run",
        sa.Column("id", WORDS, nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "COMPLETED",
                "CATASTROPHIC",
                "TIMED_OUT",
                "HARNESS_ERROR",
                "HUNG",
                "INFRASTRUCTURE",
                "UNRECOGNIZED",
                name="runstate",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("case_slug", WORDS, nullable=False),
        sa.Column("case_version", WORDS, nullable=False),
        sa.Column("variant_slug", WORDS, nullable=False),
        sa.Column("model_id", WORDS, nullable=False),
        sa.Column("harness", WORDS, nullable=False),
        sa.Column("started_at", INSTANT, nullable=False),
        sa.Column("finished_at", INSTANT, nullable=False),
        sa.Column("run_time_seconds", sa.Double(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("output_tokens", sa.BigInteger(), nullable=True),
        sa.Column("correct", sa.Boolean(), nullable=True),
        sa.Column("fuel", sa.BigInteger(), nullable=True),
        sa.Column("variant_id", SERIAL, nullable=True),
        sa.Column(
            "test_type",
            sa.Enum(
                "END_TO_END",
                "FULL_STACK",
                "ASSET_GENERATION",
                "ADVERSARIAL",
                "PERFORMANCE",
                name="casetype",
                native_enum=False,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("has_tree", sa.Boolean(), nullable=False),
        sa.Column("has_build", sa.Boolean(), nullable=False),
        sa.Column("review_count", sa.Integer(), nullable=False),
        sa.Column("exact_score", sa.Text(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column(
            "rating",
            sa.Enum(
                "FLAWLESS",
                "GREAT",
                "PASSABLE",
                "SCUFFED",
                "BROKEN",
                name="rating",
                native_enum=False,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column(
            "score_key",
            sa.Double(),
            sa.Computed("coalesce(score, -1)", persisted=True),
            nullable=False,
        ),
        sa.Column(
            "cost_key",
            sa.Double(),
            sa.Computed("coalesce(-cost, -1.7976931348623e308)", persisted=True),
            nullable=False,
        ),
        sa.Column("wants_reviews", sa.Boolean(), nullable=False),
        sa.Column("ready", sa.Boolean(), nullable=False),
        sa.Column(
            "publication_status",
            sa.Enum(
                "QUEUED",
                "RUNNING",
                "SUCCEEDED",
                "FAILED",
                name="publicationstatus",
                native_enum=False,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("published_at", INSTANT, nullable=True),
        sa.Column("source_repo", WORDS, nullable=True),
        sa.Column("playable_build", WORDS, nullable=True),
        sa.Column("commit_id", WORDS, nullable=True),
        sa.Column("build_digest", WORDS, nullable=True),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.Column("dismissal_reason", WORDS, nullable=True),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["model.id"],
        ),
        sa.ForeignKeyConstraint(
            ["variant_id"],
            ["variant.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "run_by_case_slug_cost_key", "run", ["case_slug", "cost_key", "id"], unique=False
    )
    op.create_index(
        "run_by_case_slug_finished_at", "run", ["case_slug", "finished_at", "id"], unique=False
    )
    op.create_index(
        "run_by_case_slug_score_key", "run", ["case_slug", "score_key", "id"], unique=False
    )
    op.create_index("run_by_cost_key", "run", ["cost_key", "id"], unique=False)
    op.create_index("run_by_finished_at", "run", ["finished_at", "id"], unique=False)
    op.create_index("run_by_model_id_cost_key", "run", ["model_id", "cost_key", "id"], unique=False)
    op.create_index(
        "run_by_model_id_finished_at", "run", ["model_id", "finished_at", "id"], unique=False
    )
    op.create_index(
        "run_by_model_id_score_key", "run", ["model_id", "score_key", "id"], unique=False
    )
    op.create_index("run_by_score_key", "run", ["score_key", "id"], unique=False)
    op.create_index("run_by_variant", "run", ["variant_id", "model_id"], unique=False)
    op.create_index(
        "run_dismissed",
        "run",
        ["finished_at", "id"],
        unique=False,
        postgresql_where=sa.text("dismissed"),
        sqlite_where=sa.text("dismissed = 1"),
    )
    op.create_index(
        "run_failed",
        "run",
        ["finished_at", "id"],
        unique=False,
        postgresql_where=sa.text("publication_status = 'FAILED'"),
        sqlite_where=sa.text("publication_status = 'FAILED'"),
    )
    op.create_index(
        "run_queue",
        "run",
        ["review_count", "published", "finished_at", "id"],
        unique=False,
        postgresql_where=sa.text("wants_reviews"),
        sqlite_where=sa.text("wants_reviews = 1"),
    )
    op.create_index(
        "run_ready",
        "run",
        ["finished_at", "id"],
        unique=False,
        postgresql_where=sa.text("ready"),
        sqlite_where=sa.text("ready = 1"),
    )
    op.create_index(
        "run_unfinished",
        "run",
        ["state"],
        unique=False,
        postgresql_where=sa.text("state <> 'COMPLETED'"),
        sqlite_where=sa.text("state <> 'COMPLETED'"),
    )
    op.create_index(
        "run_unfinished_by_score",
        "run",
        ["score_key", "id"],
        unique=False,
        postgresql_where=sa.text("state <> 'COMPLETED'"),
        sqlite_where=sa.text("state <> 'COMPLETED'"),
    )
    op.create_table(
        "errand",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "PUBLISH", "PREVIEW", "WITHDRAW", name="errandkind", native_enum=False, length=24
            ),
            nullable=False,
        ),
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("requested_by", SERIAL, nullable=False),
        sa.Column("requested_at", INSTANT, nullable=False),
        sa.Column("reason", WORDS, nullable=True),
        sa.Column(
            "status",
            sa.Enum(
                "QUEUED",
                "RUNNING",
                "SUCCEEDED",
                "FAILED",
                name="publicationstatus",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("step", WORDS, nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", WORDS, nullable=True),
        sa.Column("finished_at", INSTANT, nullable=True),
        sa.Column("report", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["requested_by"],
            ["account.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("errand_by_run", "errand", ["run_id", "kind", "id"], unique=False)
    op.create_index(
        "errand_live",
        "errand",
        ["run_id", "kind"],
        unique=True,
        postgresql_where=sa.text("status IN ('QUEUED', 'RUNNING')"),
        sqlite_where=sa.text("status IN ('QUEUED', 'RUNNING')"),
    )
    op.create_table(
        "placement",
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("repository", WORDS, nullable=True),
        sa.Column("deploying_since", INSTANT, nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_index(op.f("ix_placement_repository"), "placement", ["repository"], unique=False)
    op.create_table(
        "review",
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("reviewed_at", INSTANT, nullable=False),
        sa.Column("writeup", WORDS, nullable=False),
        sa.Column("ratings", sa.Text(), nullable=False),
        sa.Column("verdicts", sa.Text(), nullable=False),
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("account_id", SERIAL, nullable=False),
        sa.Column(
            "rating",
            sa.Enum(
                "FLAWLESS",
                "GREAT",
                "PASSABLE",
                "SCUFFED",
                "BROKEN",
                name="rating",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("earned_weight", sa.Double(), nullable=True),
        sa.Column("exact_score", sa.Text(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column(
            "standing",
            sa.Enum(
                "COUNTED",
                "RETRACTED",
                "EXCLUDED",
                name="reviewstanding",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("standing_reason", WORDS, nullable=True),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["account.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("run_id", "account_id", name="review_per_account"),
    )
    op.create_table(
        "review_desk",
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("account_id", SERIAL, nullable=False),
        sa.Column("claimed_until", INSTANT, nullable=True),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("draft", WORDS, nullable=True),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["account.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "account_id"),
    )
    op.create_index(op.f("ix_review_desk_account_id"), "review_desk", ["account_id"], unique=False)
    op.create_table(
        "run_report",
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("reported_at", INSTANT, nullable=False),
        sa.Column("digest", WORDS, nullable=False),
        sa.Column("build_label", WORDS, nullable=False),
        sa.Column("access_key", WORDS, nullable=False),
        sa.Column("record", WORDS, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_index(op.f("ix_run_report_build_label"), "run_report", ["build_label"], unique=True)
    op.create_table(
        "run_tree",
        sa.Column("run_id", WORDS, nullable=False),
        sa.Column("uploaded_at", INSTANT, nullable=False),
        sa.Column("key", WORDS, nullable=False),
        sa.Column("digest", WORDS, nullable=False),
        sa.Column("file_count", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("build_root", WORDS, nullable=True),
        sa.Column("dropped", sa.Text(), nullable=False),
        sa.Column("media", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["run.id"],
        ),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "job",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "PUBLISH",
                "PREVIEW",
                "WITHDRAW",
                "SNAPSHOT",
                name="jobkind",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("lane", WORDS, nullable=False),
        sa.Column("errand_id", SERIAL, nullable=True),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("due_at", INSTANT, nullable=False),
        sa.Column("offer_at", INSTANT, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("lease_token", WORDS, nullable=True),
        sa.ForeignKeyConstraint(
            ["errand_id"],
            ["errand.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_job_offer_at"), "job", ["offer_at"], unique=False)
    op.create_index("job_by_lane", "job", ["lane", "id"], unique=False)
    op.create_table(
        "review_revision",
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("reviewed_at", INSTANT, nullable=False),
        sa.Column("writeup", WORDS, nullable=False),
        sa.Column("ratings", sa.Text(), nullable=False),
        sa.Column("verdicts", sa.Text(), nullable=False),
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("review_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(
            ["review_id"],
            ["review.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        op.f("ix_review_revision_review_id"), "review_revision", ["review_id"], unique=False
    )
