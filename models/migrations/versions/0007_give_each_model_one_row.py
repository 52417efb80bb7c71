"""Store models' names and aliases and cases' folder names, and tidy what runs were reported as.

Space round a model or a harness is taken off, and two states that were not known are recognized.
The server's next start recomputes the boards and the worklists.
"""

import json
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "declared_model",
        sa.Column("id", TEXT, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
    )
    op.create_table(
        "model_alias",
        sa.Column("alias", TEXT, primary_key=True),
        sa.Column("model_id", TEXT, nullable=False, index=True),
    )
    op.add_column("run", sa.Column("reported_model_id", TEXT, nullable=False, server_default=""))
    op.add_column("case_version", sa.Column("folder_name", TEXT, nullable=False, server_default=""))
    op.add_column(
        "board_entry", sa.Column("limit_exceeded", sa.Integer, nullable=False, server_default="0")
    )
    _trim_names()
    op.execute("UPDATE run SET reported_model_id = model_id")
    _recognize_states()
    for folder in _execute("SELECT DISTINCT folder FROM case_version").scalars().all():
        name = PurePosixPath(folder).parent.name.lower()
        _execute(
            "UPDATE case_version SET folder_name = :name WHERE folder = :f", name=name, f=folder
        )


def _trim_names() -> None:
    for old in _execute("SELECT id FROM model").scalars().all():
        if (new := old.strip()) != old:
            _execute("INSERT INTO model (id) VALUES (:new) ON CONFLICT DO NOTHING", new=new)
            _execute("UPDATE run SET model_id = :new WHERE model_id = :old", old=old, new=new)
            _execute("DELETE FROM board_entry WHERE model_id = :old", old=old)
            _execute("DELETE FROM model WHERE id = :old", old=old)
    for old in _execute("SELECT DISTINCT harness FROM run").scalars().all():
        if (new := old.strip()) != old:
            _execute("UPDATE run SET harness = :new WHERE harness = :old", old=old, new=new)


def _recognize_states() -> None:
    for run_id in _execute("SELECT id FROM run WHERE state = 'UNRECOGNIZED'").scalars().all():
        record = _execute(
            "SELECT record FROM run_report WHERE run_id = :id", id=run_id
        ).scalar_one()
        word = json.loads(record)["status"]["state"].strip().lower()
        if word in ("limit_exceeded", "canceled"):
            _execute("UPDATE run SET state = :state WHERE id = :id", id=run_id, state=word.upper())


def _execute(sql: str, **values: str) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(sql), values)
