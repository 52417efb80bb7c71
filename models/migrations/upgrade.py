"""Brings a database to the newest schema, even when several processes start at once."""

from contextlib import nullcontext
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from filelock import FileLock

from models.common.refusals import Conflict
from models.database.connection import Database

_ADVISORY_LOCK = 0x7CAB


def migrate(db: Database, revision: str = "head") -> None:
    # SQLite's switch to WAL does not wait for another connection, so the file lock comes first.
    file_lock = FileLock(f"{db.engine.url.database}.lock") if db.is_sqlite else nullcontext()
    with file_lock, db.write() as session:
        connection = session.connection()
        if not db.is_sqlite:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        try:
            command.upgrade(alembic_config(connection), revision)
        except CommandError as error:
            raise Conflict(
                f"The database is from a newer tcab: upgrade this one. {error}"
            ) from None


def find_migration(connection: sa.Connection) -> str | None:
    """Return the number of the last migration that was applied to the database, if any was."""
    return MigrationContext.configure(connection).get_current_revision()


def list_migrations(connection: sa.Connection) -> list[str]:
    """Return the numbers of all migrations that this version of tcab has, newest first."""
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    return [script.revision for script in scripts.walk_revisions()]


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
