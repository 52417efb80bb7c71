"""Subscribes to a served cabinet over a WebSocket."""

import json
from contextlib import contextmanager

from websockets.sync.client import connect

WATCH = """subscription ($id: ID!) { publicationProgress(ids: [$id]) { run { id record } } }"""


@contextmanager
def watcher(api, factory, token):
    """Gives a function that subscribes to a finished publication, and returns what comes first."""
    run_id = factory.published()
    query = "query ($id: ID!) { run(id: $id) { publication { id } } }"
    variables = api.as_(factory.token()).one(query, id=run_id)["publication"]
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
