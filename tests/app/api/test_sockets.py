"""A socket is held to the same rules as a request, for as long as it is open."""

import json
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from models.accounts.accounts import close_account
from models.common import limits

WATCH = """subscription ($id: ID!) { publicationProgress(ids: [$id]) { run { id record } } }"""


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides():
    return {"reads": "accounts"}


@contextmanager
def watcher(api, staff, token):
    """Gives a function that subscribes to a finished publication, and returns what comes first."""
    run_id = staff.published()
    query = "query ($id: ID!) { run(id: $id) { publication { id } } }"
    variables = api.as_(staff.token()).one(query, id=run_id)["publication"]
    url = api.url.replace("http", "ws") + "/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"]) as socket:
        greeting = {"Authorization": f"Bearer {token}"} if token else {}
        socket.send(json.dumps({"type": "connection_init", "payload": greeting}))
        socket.recv(timeout=30)

        def watch(name):
            payload = {"query": WATCH, "variables": variables}
            socket.send(json.dumps({"id": name, "type": "subscribe", "payload": payload}))
            while json.loads(message := socket.recv(timeout=30))["id"] != name:
                pass
            return message

        yield watch


def test_a_socket_without_a_token_reads_nothing(api, staff):
    with watcher(api, staff, None) as watch:
        assert "UNAUTHENTICATED" in watch("first")


def test_an_open_socket_reads_nothing_once_its_account_is_closed(api, staff):
    with watcher(api, staff, staff.token("reviewer")) as watch:
        assert '"record"' in watch("before")
        close_account(staff.db, "reviewer", by=None)

        after = watch("after")

    assert "UNAUTHENTICATED" in after
    assert '"record"' not in after


def test_the_limit_on_an_answer_is_for_each_event(api, staff, monkeypatch):
    with watcher(api, staff, staff.token()) as watch:
        monkeypatch.setattr(limits, "ANSWER_BYTES", 2 * len(watch("first")))

        assert not any("TOO_LARGE" in watch(str(n)) for n in range(5))
