"""How a connection to PostgreSQL is set up, directly and behind PgBouncer."""

import asyncio
from contextlib import closing
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from models.database.connection import Database
from resolvers.engine.budget import LIGHT
from resolvers.engine.postgres_runner import PostgresRunner
from tests.support.services.postgres import PgBouncer
from tests.support.workers import wait_until

TIMEOUT = "idle_in_transaction_session_timeout"


def read_setting(db, name):
    """Return the setting as a transaction has it, and as a planned read has it."""
    query = f"SELECT current_setting('{name}')"

    async def fetch():
        with closing(PostgresRunner(db.engine)) as runner:
            return (await runner.fetch(query, ())).decode()

    with db.read() as session:
        return session.scalar(sa.text(query)), asyncio.run(fetch())


@pytest.mark.parametrize(
    ("options", "name", "expected"),
    [
        ("-c search_path=cabinet", "search_path", "cabinet"),
        ("-c search_path=cabinet", TIMEOUT, "1min"),
        (f"-c {TIMEOUT}=5min", TIMEOUT, "5min"),
        ("-c timezone=Asia/Tokyo", "timezone", "UTC"),
    ],
)
def test_a_urls_options_are_kept_but_for_the_time_zone(postgres, options, name, expected):
    with closing(Database(f"{postgres.url('postgres')}?options={quote(options)}")) as db:
        assert read_setting(db, name) == (expected, expected)


class TestBehindPgBouncer:
    @pytest.fixture
    def database_url(self, postgres, postgres_url):
        with PgBouncer(postgres, "session") as pooler:
            yield pooler.url(postgres_url)

    @pytest.fixture
    def workers(self):
        return True

    def test_the_timeouts_are_set(self, database_url):
        with closing(Database(database_url)) as db:
            assert read_setting(db, TIMEOUT) == ("1min", "1min")
            assert read_setting(db, "statement_timeout") == ("0", f"{LIGHT.seconds}s")

    def test_a_lock_lasts_as_long_as_its_block(self, database_url):
        def is_free():
            with db.try_lock("upload") as is_held:
                return is_held

        with closing(Database(database_url)) as db:
            with db.try_lock("upload") as is_held:
                assert (is_held, is_free()) == (True, False)
            wait_until(is_free)

    def test_a_cabinet_is_migrated_and_publishes_a_run(self, factory, api):
        run_id = factory.report()
        factory.review(run_id)

        factory.request_publish(run_id)

        query = "query ($id: ID!) { run(id: $id) { published } }"
        wait_until(lambda: api.one(query, id=run_id)["published"])
