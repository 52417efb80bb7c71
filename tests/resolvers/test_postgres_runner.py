"""Reads that go to PostgreSQL together each get their own answer, and wait for no other."""

import asyncio
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from resolvers.engine.postgres_pipelines import CONNECTIONS, PREPARED_PER_CONNECTION
from resolvers.engine.postgres_runner import PostgresRunner

pytestmark = pytest.mark.parametrize("database", ["postgresql"])

PROCESS = "SELECT pg_backend_pid()::text"


def fetch_together(cabinet, sql, values):
    async def fetch():
        with closing(PostgresRunner(cabinet.db.engine)) as runner:
            reads = (runner.fetch(sql, [each]) for each in values)
            return await asyncio.gather(*reads, return_exceptions=True)

    return asyncio.run(fetch())


def test_each_of_many_reads_gets_its_own_answer(cabinet):
    answers = fetch_together(cabinet, "SELECT (2 * $1::int)::text", range(101))

    assert answers == [b"%d" % (2 * each) for each in range(101)]


@pytest.mark.parametrize("place", range(3))
def test_a_read_that_fails_fails_alone(cabinet, place):
    divisors = [2, 3]
    divisors.insert(place, 0)

    answers = fetch_together(cabinet, "SELECT (6 / $1::int)::text", divisors)

    assert isinstance(answers.pop(place), psycopg.errors.DivisionByZero)
    assert answers == [b"3", b"2"]


def test_a_read_that_is_stuck_holds_up_no_other(cabinet):
    sql = "SELECT $1::int::text FROM pg_advisory_xact_lock_shared($1::int)"

    async def fetch(holder):
        with closing(PostgresRunner(cabinet.db.engine)) as runner:
            stuck, free = (asyncio.create_task(runner.fetch(sql, [each])) for each in (1, 2))
            first = await free
            holder.commit()
            return first, await stuck

    with cabinet.db.engine.connect() as holder:
        holder.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")

        assert asyncio.run(fetch(holder)) == (b"2", b"1")


def test_reads_past_the_number_of_connections_wait_and_open_no_more(cabinet):
    async def fetch():
        with closing(PostgresRunner(cabinet.db.engine)) as runner:
            reads = (runner.fetch(f"{PROCESS} WHERE {n} >= 0", []) for n in range(50))
            return await asyncio.gather(*reads)

    assert len(set(asyncio.run(fetch()))) == CONNECTIONS


def test_a_connection_is_replaced_once_it_holds_too_many_statements(cabinet):
    async def fetch():
        with closing(PostgresRunner(cabinet.db.engine)) as runner:
            statements = (f"{PROCESS} WHERE {n} >= 0" for n in range(PREPARED_PER_CONNECTION + 1))
            return [await runner.fetch(sql, []) for sql in statements]

    *earlier, last = asyncio.run(fetch())

    assert len(set(earlier)) == 1
    assert last not in earlier


@pytest.mark.parametrize("pause", [0, 0.2], ids=["at once", "after the loop has seen it"])
def test_a_read_is_answered_after_the_idle_connection_was_ended(cabinet, pause):
    async def fetch(other):
        with closing(PostgresRunner(cabinet.db.engine)) as runner:
            first = int(await runner.fetch(PROCESS, []))
            other.exec_driver_sql(f"SELECT pg_terminate_backend({first}, 5000)")
            if pause:
                await asyncio.sleep(pause)
            return first, int(await runner.fetch(PROCESS, []))

    with cabinet.db.engine.connect() as other:
        first, second = asyncio.run(fetch(other))

    assert first != second


def test_every_waiting_read_fails_when_no_connection_can_be_opened(cabinet):
    engine = sa.create_engine(cabinet.db.engine.url.set(database="missing"))

    async def fetch():
        with closing(PostgresRunner(engine)) as runner:
            reads = (runner.fetch(PROCESS, []) for _ in range(5 * CONNECTIONS))
            return await asyncio.gather(*reads, return_exceptions=True)

    assert {type(each) for each in asyncio.run(fetch())} == {psycopg.OperationalError}
