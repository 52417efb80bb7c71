"""A socket is held to the same rules as a request, for as long as it is open."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from models.accounts.accounts import close_account
from models.common import limits
from models.publishing import progress
from models.publishing.requests import PublicationWatch
from models.rules.reports import Release
from tests.support.sockets import watcher


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides():
    return {"reads": "accounts"}


def test_a_socket_without_a_token_reads_nothing(api, factory):
    with watcher(api, factory, None) as watch:
        assert "UNAUTHENTICATED" in watch("first")


def test_an_open_socket_reads_nothing_once_its_account_is_closed(api, factory):
    with watcher(api, factory, factory.token("reviewer")) as watch:
        assert '"record"' in watch("before")
        close_account(factory.db, "reviewer", by=None)

        after = watch("after")

    assert "UNAUTHENTICATED" in after
    assert '"record"' not in after


def test_the_limit_on_an_answer_is_for_each_event(api, factory, monkeypatch):
    with watcher(api, factory, factory.token()) as watch:
        monkeypatch.setattr(limits, "ANSWER_BYTES", 2 * len(watch("first")))

        assert not any("TOO_LARGE" in watch(str(n)) for n in range(5))


START = {"graphql-transport-ws": "subscribe", "graphql-ws": "start"}


@contextmanager
def opened(api, token, protocol="graphql-transport-ws"):
    """Gives a function that sends an operation, and one that receives the next message."""
    with connect(api.url.replace("http", "ws") + "/graphql", subprotocols=[protocol]) as socket:

        def start(name, query):
            payload = None if query is None else {"query": query}
            socket.send(json.dumps({"id": name, "type": START[protocol], "payload": payload}))

        def receive():
            return json.loads(socket.recv(timeout=30))

        greeting = {"Authorization": f"Bearer {token}"}
        socket.send(json.dumps({"type": "connection_init", "payload": greeting}))
        assert receive()["type"] == "connection_ack"
        yield start, receive


def following(publication):
    return f'subscription {{ publicationProgress(ids: ["{publication}"]) {{ status }} }}'


@pytest.mark.parametrize("protocol", START)
def test_a_refused_operation_has_a_code_and_ends_no_other(api, factory, protocol):
    publication = factory.request_publish(factory.report(state="hung"))
    with opened(api, factory.token(), protocol) as (start, receive):

        def error_of(query):
            start("refused", query)
            payload = receive()["payload"]
            return payload if protocol == "graphql-ws" else payload[0]

        def refusal(query):
            return error_of(query)["extensions"]["code"]

        start("0", following(publication))
        receive()
        two_operations = "query a { __typename } query b { __typename }"
        for wrong in ("subscription {", "", 7, None, two_operations, "{ two faults }"):
            assert refusal(wrong) == "INVALID_INPUT", wrong
        assert error_of("{ nothing }")["locations"] == [{"line": 1, "column": 3}]
        for number in range(1, limits.SOCKET_OPERATIONS):
            start(str(number), following(publication))
            assert "QUEUED" in str(receive())
        assert refusal(following(publication)) == "TOO_LARGE"

        progress.complete_task(factory.db, factory.claim(publication), release=Release())

        messages = [receive() for _ in range(2 * limits.SOCKET_OPERATIONS)]
    assert len({each["id"] for each in messages if "SUCCEEDED" in str(each)}) == len(messages) / 2


def test_a_message_of_no_protocol_closes_the_socket_with_the_protocols_code(api, factory):
    with opened(api, factory.token()) as (start, receive):
        start(["not an id"], "{ __typename }")

        with pytest.raises(ConnectionClosedError, match="4400"):
            receive()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize(
    ("step", "statuses"), [("poll", ["SUCCEEDED"]), ("mark_sent", ["QUEUED", "SUCCEEDED"])]
)
def test_a_publication_that_ends_while_it_is_read_ends_once(
    api, factory, monkeypatch, step, statuses
):
    publication = factory.request_publish(factory.report(state="hung"))
    leases, take_step = [factory.claim(publication)], getattr(PublicationWatch, step)

    def then_complete(*arguments, **options):
        result = take_step(*arguments, **options)
        while leases:
            progress.complete_task(factory.db, leases.pop(), release=Release())
        return result

    monkeypatch.setattr(PublicationWatch, step, then_complete)
    with opened(api, factory.token()) as (start, receive):
        start("1", following(publication))
        events = list(iter(lambda: receive().get("payload"), None))

    assert [each["data"]["publicationProgress"]["status"] for each in events] == statuses
