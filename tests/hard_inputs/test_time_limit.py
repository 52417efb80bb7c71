"""The limit on a read's time, at its real value. All cases share one wait."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from websockets.sync.client import connect

from models.common import limits
from models.tables.publishing import ReleaseTask
from tests.support.capped_server import capped_server

pytestmark = pytest.mark.slow

ENDLESS_VIEW = """
CREATE VIEW review_revision AS
WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted)
SELECT n AS id, -n AS review_id, n AS revision FROM counted
"""
SLOW = "reviews { revisions { revision } }"


@contextmanager
def endless_revisions(db):
    """PostgreSQL waits for a lock. SQLite's readers never do, so it is given work without end."""
    if db.is_sqlite:
        with db.write() as session:
            session.connection().exec_driver_sql("DROP TABLE review_revision")
            session.connection().exec_driver_sql(ENDLESS_VIEW)
        yield
    else:
        with db.write() as session:
            session.connection().exec_driver_sql("LOCK TABLE review_revision")
            yield


def watch(server):
    [publication] = server.factory.rows(ReleaseTask)
    query = (
        f"subscription {{ publicationProgress(ids: [{publication.id}]) {{ run {{ {SLOW} }} }} }}"
    )
    url = server.api.url.replace("http", "ws") + "/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"]) as socket:
        socket.send(json.dumps({"type": "connection_init"}))
        socket.recv(timeout=60)
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        return json.loads(socket.recv(timeout=60))["payload"]


def test_an_endless_read_is_stopped_on_every_path_and_holds_up_no_other(tmp_path, postgres_url):
    planned = f'{{ run(id: "a") {{ {SLOW} }} }}'
    executed = f'{{ run(id: "a") {{ disagreements {{ title }} {SLOW} }} }}'
    urls = {"sqlite": f"sqlite:///{tmp_path}/cabinet.sqlite3", "postgresql": postgres_url}
    with ExitStack() as stack:
        servers = [stack.enter_context(capped_server(tmp_path / n, url)) for n, url in urls.items()]
        pool, asked = stack.enter_context(ThreadPoolExecutor(5)), []
        for server in servers:
            server.factory.review(server.factory.report("a"))
            if not server.factory.db.is_sqlite:
                server.factory.request_publish("a")
            stack.enter_context(endless_revisions(server.factory.db))
            asked += [pool.submit(server.api.ask, query) for query in (planned, executed)]
        asked.append(pool.submit(watch, servers[1]))

        for _ in range(20):
            assert [s.api.one("{ runs { totalCount } }")["totalCount"] for s in servers] == [1, 1]
        assert not any(each.done() for each in asked)
        for each in asked:
            [error] = each.result()["errors"]
            assert error["extensions"]["code"] == "TOO_LARGE", error
            assert f"{limits.QUERY_SECONDS} seconds" in error["message"]
