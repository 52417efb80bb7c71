"""Heavy reads run in processes of their own."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import sqlalchemy as sa

from app.api import heavy_reads
from models.common import limits
from models.common.refusals import Unavailable
from models.database.locks import lock_run
from resolvers.engine.api import Request
from resolvers.engine.budget import LIGHT
from tests.support.capped_server import begin_post
from tests.support.operations import REVIEW, review_input
from tests.support.processes import Tcab
from tests.support.workers import wait_until

pytestmark = pytest.mark.slow

DETAIL = "a" * LIGHT.answer_bytes
RECORD = '{ run(id: "large") { record } }'


@pytest.fixture
def started(monkeypatch):
    """The processes that the server starts for heavy reads."""
    processes, start = [], heavy_reads._Reader.__init__

    def noting(reader, settings):
        start(reader, settings)
        processes.append(reader.process)

    monkeypatch.setattr(heavy_reads._Reader, "__init__", noting)
    return processes


def test_one_process_answers_heavy_reads_of_every_kind(api, factory, started):
    factory.review(factory.report("large", detail=DETAIL))
    assert api.one('{ run(id: "large") { id } }') == {"id": "large"}
    assert started == []

    planned = api.one(RECORD)
    nested = api.one('{ run(id: "large") { reviews { run { record } } } }')
    executed = api.one('{ run(id: "large") { record disagreements { title } } }')
    computed = api.one('{ run(id: "large") { automatedVerdicts { outcome } } }')

    assert planned["record"]["status"]["detail"] == DETAIL
    assert (nested, executed) == ({"reviews": [{"run": planned}]}, planned | {"disagreements": []})
    assert (computed, len(started)) == ({"automatedVerdicts": []}, 1)


@pytest.mark.parametrize("database", ["sqlite"])
def test_an_answer_that_is_heavy_only_as_a_sum_is_whole(api, factory):
    factory.report("large", detail=DETAIL[: len(DETAIL) // 2])

    run = api.one('{ run(id: "large") { a: record b: record c: record } }')

    assert [each["id"] for each in run.values()] == ["large"] * 3


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_a_heavy_read_shows_only_what_its_caller_may_read(api_as, factory):
    factory.report("large", detail=DETAIL)
    other = api_as("driver-2")
    copies = " ".join(f"a{n}: run(id: $id) {{ record }}" for n in range(3))
    query = f'query ($id: ID!) {{ {copies} large: run(id: "large") {{ record }} }}'
    other.data(
        "mutation ($record: JSON!) { reportRun(record: $record) { id } }",
        record=api_as().one(RECORD)["record"] | {"id": "own"},
    )

    seen = other.data(query, id="own")

    assert (seen["a0"]["record"]["id"], seen["large"]) == ("own", None)


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_read_ends_when_its_client_leaves_and_the_next_gets_a_new_process(api, factory, started):
    factory.report("large", detail=DETAIL)
    body = json.dumps({"query": RECORD}).encode()

    with begin_post(f"{api.url}/graphql", len(body), body):
        wait_until(lambda: started)

    wait_until(lambda: started[0].returncode == -9)
    assert api.one(RECORD)["record"]["id"] == "large"
    assert len(started) == 2


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_server_that_stops_waits_for_no_heavy_read(settings, started):
    async def stop_while_reading():
        pool, request = heavy_reads.ReaderPool(settings), Request(RECORD, None, {}, None)
        reads = [asyncio.create_task(pool.answer(request)) for _ in range(heavy_reads.READERS + 1)]
        await asyncio.sleep(0)
        pool.close()
        return await asyncio.gather(*reads, return_exceptions=True)

    answers = asyncio.run(stop_while_reading())

    assert {type(each) for each in answers} == {Unavailable}
    assert [each.returncode for each in started] == [-9] * heavy_reads.READERS


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_heavy_statement_ends_with_a_killed_server(cabinet, checkout, database_url, tmp_path):
    tcab = Tcab(tmp_path, TCAB_BACKEND_CHECKOUT=checkout, TCAB_BACKEND_DATABASE_URL=database_url)
    body = json.dumps({"query": RECORD}).encode()
    outlasting = sa.text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        " AND wait_event_type = 'Lock' AND query LIKE '%octet_length%'"
        " AND now() - query_start > make_interval(secs => :light)"
    )

    def heavy_statements():
        with cabinet.db.read() as session:
            return session.scalar(outlasting, {"light": 1.5 * LIGHT.seconds})

    with tcab.serve() as server, cabinet.db.write() as holder:
        holder.connection().exec_driver_sql("LOCK TABLE run")
        with begin_post(f"{server.url}/graphql", len(body), body):
            wait_until(heavy_statements)
            server.kill()

            wait_until(lambda: not heavy_statements(), seconds=limits.QUERY_SECONDS / 2)


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_locked_run_holds_up_only_its_own_review_and_not_for_ever(monkeypatch, request, factory):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 1)
    api = request.getfixturevalue("api_as")("reviewer")
    locked, free = factory.report(), factory.report()

    with factory.db.write() as session, ThreadPoolExecutor() as pool:
        lock_run(session, locked)
        waiting = pool.submit(api.refusal, REVIEW, id=locked, review=review_input())
        assert api.one(REVIEW, id=free, review=review_input())
        refusal = waiting.result()

    assert (refusal["code"], "locked" in refusal["message"]) == ("UNAVAILABLE", True)


@pytest.mark.parametrize("database", ["postgresql"])
def test_many_reviews_that_wait_for_a_lock_hold_up_no_other_and_all_get_through(api_as, factory):
    api, locked, free = api_as("reviewer"), factory.report(), factory.report()

    with ThreadPoolExecutor(16) as pool:
        with factory.db.write() as session:
            lock_run(session, locked)
            send = partial(api.one, REVIEW, review=review_input())
            waiting = [pool.submit(send, id=locked) for _ in range(16)]
            waiters = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
            wait_until(lambda: session.connection().scalar(waiters))
            assert send(id=free)
            assert not any(each.done() for each in waiting)

        assert all(each.result() for each in waiting)
