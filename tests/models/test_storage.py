import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from models.common.refusals import Conflict
from models.database.connection import Database
from models.migrations.upgrade import migrate
from models.tables import metadata

MIGRATE = """
import sys
from models.database.connection import Database
from models.migrations.upgrade import migrate
db = Database(sys.argv[1])
print(flush=True)
sys.stdin.read()
migrate(db)
"""


@pytest.mark.filterwarnings("ignore:Computed default")
def test_the_tables_and_the_migrations_agree(cabinet):
    with cabinet.db.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), metadata) == []


@pytest.mark.slow
def test_processes_that_start_at_once_all_migrate(database, request, tmp_path):
    if database == "sqlite":
        url = f"sqlite:///{tmp_path}/new.sqlite3"
    else:
        url = request.getfixturevalue("postgres_url")
    command = [sys.executable, "-c", MIGRATE, url]
    starters = [subprocess.Popen(command, stdin=-1, stdout=-1) for _ in range(3)]
    for starter in starters:
        starter.stdout.readline()
    for starter in starters:
        starter.stdin.close()

    assert [starter.wait() for starter in starters] == [0, 0, 0]
    db = Database(url)
    assert set(sa.inspect(db.engine).get_table_names()) == {*metadata.tables, "alembic_version"}
    db.close()


def test_a_database_from_a_newer_release_is_left_alone(cabinet):
    with cabinet.db.write() as session:
        session.exec(sa.text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Conflict, match="newer tcab"):
        migrate(cabinet.db)


def test_what_is_stored_comes_back(factory):
    run_id = factory.published(fail=["bounce.top"], tokens=5_000_000_000)

    run = factory.run(run_id)
    assert (run.published, str(run.exact_score), run.output_tokens) == (True, "11/12", 5 * 10**9)
