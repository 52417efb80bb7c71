"""Reads that go to PostgreSQL together each get their own answer, and wait for no other."""

import asyncio
from contextlib import closing

import psycopg
import pytest

from resolvers.engine.postgres_runner import PostgresRunner

pytestmark = pytest.mark.parametrize("database", ["postgresql"])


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
