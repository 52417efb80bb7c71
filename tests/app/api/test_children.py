"""Heavy reads, large bodies and floods of light reads are answered in child processes."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import httpx
import pytest
import sqlalchemy as sa

from app.api import children
from models.common import limits
from models.common.refusals import Unavailable
from models.database.connection import find_sqlite_file
from models.database.locks import lock_run
from resolvers.engine.api import Request
from resolvers.engine.budget import LIGHT
from tests.support.capped_server import begin_post
from tests.support.operations import REVIEW, review_input
from tests.support.processes import Tcab
from tests.support.runs import make_record
from tests.support.workers import wait_until

pytestmark = pytest.mark.slow

DETAIL = "a" * LIGHT.answer_bytes
RECORD = '{ run(id: "large") { record } }'
REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { id } }"
GRAPHQL_JSON = "application/graphql-response+json"


@pytest.fixture
def started(monkeypatch):
    """The child processes that the server starts."""
    processes, start = [], children._Child.__init__

    def noting(child, *arguments):
        start(child, *arguments)
        processes.append(child.process)

    monkeypatch.setattr(children._Child, "__init__", noting)
    return processes


@pytest.fixture
def no_time_to_plan(monkeypatch):
    """Leave the server the time for one new query, and for one that comes again."""
    monkeypatch.setattr(limits, "PLANNING_RESERVE_SECONDS", 1e-9)
    monkeypatch.setattr(limits, "PLANNING_SHARE", 0)


@pytest.fixture
def no_time_to_execute(monkeypatch):
    """Leave the server the time for one query that has no plan."""
    monkeypatch.setattr(limits, "EXECUTOR_RESERVE_SECONDS", 1e-9)
    monkeypatch.setattr(limits, "EXECUTOR_SHARE", 0)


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
        REPORT,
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
def test_a_console_page_is_given_up_when_its_client_leaves(api, factory, started, caplog):
    factory.report("large", detail=DETAIL)

    with pytest.raises(httpx.ReadTimeout):
        api.http.get("/runs/large/record", timeout=httpx.Timeout(10, read=0.01))

    wait_until(lambda: started and started[0].returncode == -9)
    assert api.http.get("/runs/large/record").status_code == 200
    assert not [each for each in caplog.records if each.exc_info]


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_server_that_stops_waits_for_no_heavy_read(cabinet, started):
    async def stop_while_reading():
        pool, request = (
            children.Children(cabinet),
            Request(RECORD, None, {}, None),
        )
        reads = [asyncio.create_task(pool.read(request, None)) for _ in range(5)]
        await asyncio.sleep(0)
        pool.close()
        return await asyncio.gather(*reads, return_exceptions=True)

    answers = asyncio.run(stop_while_reading())

    assert {type(each) for each in answers} == {Unavailable}
    assert {each.returncode for each in started} == {-9}


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_large_report_is_stored_by_a_child_that_does_no_heavy_reads(api_as, factory, started):
    record = make_record("large", detail=DETAIL)

    assert api_as("driver").one(REPORT, record=record) == {"id": "large"}
    assert len(started) == 1
    assert api_as("reviewer").refusal(REPORT, record=record)["code"] == "FORBIDDEN"
    assert len(started) == 1
    assert api_as().one(RECORD)["record"] == record
    assert len(started) == 2


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("has_child", [False, True])
def test_a_large_report_is_refused_once_the_database_is_deleted(api_as, settings, has_child):
    driver = api_as("driver")
    if has_child:
        driver.one(REPORT, record=make_record("first", detail=DETAIL))
    (file := find_sqlite_file(settings.database_url)).unlink()

    refusal = driver.refusal(REPORT, record=make_record("large", detail=DETAIL))

    assert (refusal["code"], file.exists()) == ("UNAVAILABLE", False)


@pytest.mark.parametrize("database", ["sqlite"])
def test_new_queries_of_every_kind_are_answered_by_a_child(no_time_to_plan, api, started):
    def ask(query, method):
        given = {"params" if method == "GET" else "json": {"query": query}}
        answer = api.http.request(method, "/graphql", headers={"accept": GRAPHQL_JSON}, **given)
        return answer.status_code, answer.text

    kinds = [
        ("query q%d { runs { totalCount } }", "POST"),
        ("query q%d { nothing }", "POST"),
        ("query q%d { accounts { username } }", "GET"),
        ('query q%d { __type(name: "Run") { name } }', "POST"),
        ('mutation q%d { skipRun(runId: "a") { id } }', "POST"),
        ('mutation q%d { skipRun(runId: "a") { id } }', "GET"),
        ('subscription q%d { publicationProgress(ids: ["1"]) { id } }', "POST"),
    ]
    api.one("{ __typename }")

    answers = [ask(query % number, method) for number, (query, method) in enumerate(kinds)]

    assert len(started) == 1
    assert [status for status, _ in answers] == [200, 400, 200, 200, 200, 405, 400]
    assert answers[0][1] == '{"data":{"runs":{"totalCount":0}}}'
    assert '"locations"' in answers[1][1]
    assert all("UNAUTHENTICATED" in answers[place][1] for place in (2, 4))


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_flood_of_new_queries_sends_no_review_or_console_page_or_repeat_to_a_child(
    no_time_to_plan, api_as, factory, started
):
    reviewer, run_id = api_as("reviewer"), factory.report()
    reviewer.one("{ __typename }")

    assert reviewer.one(REVIEW, id=run_id, review=review_input())
    assert reviewer.http.get(f"/runs/{run_id}").status_code == 200
    assert started == []

    assert reviewer.one("{ runs { totalCount } }") == {"totalCount": 1}
    started.pop().kill()
    for _ in range(3):
        assert reviewer.one("{ runs { totalCount } }") == {"totalCount": 1}
    assert started == []


def test_a_flood_of_executed_queries_is_answered_by_a_child_and_in_the_same_way(
    no_time_to_execute, api_as, factory, started
):
    reviewer, run_id = api_as("reviewer"), factory.report()
    assert reviewer.one(REVIEW, id=run_id, review=review_input())
    query = "query ($id: ID!) { run(id: $id) { reviews { score } disagreements { title } } }"

    by_the_server = reviewer.one(query, id=run_id)
    assert reviewer.one("{ runs { totalCount } }") == {"totalCount": 1}
    assert reviewer.one(REVIEW, id=run_id, review=review_input())
    assert started == []

    assert reviewer.one(query, id=run_id) == by_the_server
    assert reviewer.refusal("{ accounts { username } }")["code"] == "FORBIDDEN"
    assert reviewer.http.get(f"/runs/{run_id}").status_code == 200
    assert len(started) == 1


@pytest.mark.parametrize("database", ["sqlite"])
def test_abandoned_light_reads_are_dropped_unless_begun_and_cost_no_child(
    cabinet, started, monkeypatch
):
    asked, ask = [], children._Child.ask
    monkeypatch.setattr(children._Child, "ask", lambda *given: asked.append(given) or ask(*given))

    async def abandon_and_ask_again():
        with closing(children.Children(cabinet)) as pools:
            read = partial(pools.read, Request(RECORD, None, {}, None), LIGHT)
            reads = [asyncio.create_task(read()) for _ in range(5)]
            await asyncio.sleep(0)
            begun = len(started)
            for each in reads:
                each.cancel()
            await asyncio.wait(reads)
            assert await read() == b'{"data":{"run":null}}'
            return begun, [each.poll() for each in started]

    begun, exits = asyncio.run(abandon_and_ask_again())

    assert begun in (1, 2)
    assert (len(asked), exits) == (begun + 1, [None] * begun)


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


@pytest.mark.parametrize("database", ["postgresql"])
def test_large_drafts_that_wait_for_a_lock_hold_up_no_large_report(api_as, factory):
    api, locked = api_as(), factory.report()
    save = "mutation ($id: ID!, $draft: JSON!) { saveDraft(runId: $id, draft: $draft) { id } }"

    with ThreadPoolExecutor() as pool:
        with factory.db.write() as session:
            lock_run(session, locked)
            waiting = [pool.submit(api.one, save, id=locked, draft=[DETAIL]) for _ in range(4)]
            waiters = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
            wait_until(lambda: session.connection().scalar(waiters))
            assert api.one(REPORT, record=make_record("large", detail=DETAIL))
            assert not any(each.done() for each in waiting)

        assert all(each.result() for each in waiting)


@pytest.mark.parametrize("database", ["postgresql"])
def test_stuck_heavy_reads_hold_up_no_large_report_or_new_query_and_end_with_their_clients(
    no_time_to_plan, api_as, factory, started
):
    api = api_as()
    api.one("{ __typename }")
    stuck = json.dumps({"query": "{ runs { nodes { amendments { reason } } } }"}).encode()
    body = stuck + b" " * limits.ANONYMOUS_REQUEST_BYTES
    waiters = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")

    with factory.db.write() as holder:
        holder.connection().exec_driver_sql("LOCK TABLE run_amendment")
        with ExitStack() as clients:
            for _ in range(4):
                clients.enter_context(
                    begin_post(f"{api.url}/graphql", len(body), body, token=api.token)
                )
            wait_until(lambda: holder.connection().scalar(waiters) == 4)

            assert api.one(REPORT, record=make_record("large", detail=DETAIL))
            assert api.one("{ runs { totalCount } }") == {"totalCount": 1}
            assert holder.connection().scalar(waiters) == 4

        wait_until(lambda: sum(each.returncode == -9 for each in started) == 4)


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_new_query_that_is_heavy_is_answered_whole(no_time_to_plan, api, factory):
    factory.report("large", detail=DETAIL)
    api.one("{ __typename }")

    assert api.one(RECORD)["record"]["status"]["detail"] == DETAIL
