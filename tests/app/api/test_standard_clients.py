"""The best-known GraphQL clients with their default settings, and the examples of docs/api.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from gql import Client, gql
from gql.transport.exceptions import TransportQueryError
from gql.transport.websockets import WebsocketsTransport

from tests.support.services.programs import PROJECT

pytestmark = pytest.mark.slow

PAGE = (PROJECT / "docs/api.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def shared_database():
    return "sqlite"


@pytest.fixture(scope="module")
def backend(serve_shared):
    """Reads need a token, so an answer shows that the client sent its own."""
    shared = serve_shared(reads="accounts")
    shared.factory.review(shared.factory.published("my-run"), by="reviewer-2", fail=["tally"])
    return shared


def run(backend, *command):
    variables = {"TCAB_BACKEND_URL": backend.api.url, "TCAB_TOKEN": backend.factory.token()}
    done = subprocess.run(
        command, cwd=PROJECT, env=os.environ | variables, capture_output=True, text=True, timeout=90
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_graphql_http_audit_passes_but_for_one_leniency(empty_cabinet, node):
    results = json.loads(run(empty_cabinet, node, Path(__file__).with_name("audit.mjs")))

    assert len(results) == 61
    # A body is read as JSON whatever its type, so that `curl -d` needs no header.
    assert [each["name"] for each in results if each["status"] != "ok"] == [
        "SHOULD respond with 4xx status code if content-type is not supplied on POST requests"
    ]


@pytest.mark.parametrize("client", ["Apollo Client", "urql", "gql for Python"])
def test_the_example_for_each_client_works(backend, node, client):
    language, code = re.search(rf"(?s)### {client}\n.*?```(\w+)\n(.*?)```", PAGE).groups()
    program = {"js": [node, "--input-type=module", "-e"], "python": [sys.executable, "-c"]}

    assert run(backend, *program[language], code) == "COMPLETED\n"


def test_apollo_and_urql_read_write_and_subscribe(backend, node):
    seen = json.loads(run(backend, node, Path(__file__).with_name("clients.mjs")))

    expected = {
        "outcomes": ["PASS", "FAIL"],
        "reviewCount": 2,
        "refused": "NOT_FOUND",
        "invalid": "INVALID_INPUT",
        "status": "SUCCEEDED",
    }
    assert seen == {"apollo": expected, "urql": expected}


@pytest.mark.parametrize(
    "options",
    [{}, {"subprotocols": ["graphql-transport-ws"]}],
    ids=["its default, graphql-ws", "graphql-transport-ws"],
)
def test_gql_sends_every_kind_of_operation_over_a_socket(backend, options):
    url = f"{backend.api.url.replace('http', 'ws')}/graphql"
    transport = WebsocketsTransport(url, headers=backend.api_as().headers, **options)
    client = Client(transport=transport, fetch_schema_from_transport=True, execute_timeout=60)

    skipped = client.execute(gql('mutation { skipRun(runId: "my-run") { publication { id } } }'))
    publication = skipped["skipRun"]["publication"]["id"]
    events = client.subscribe(
        gql(f'subscription {{ publicationProgress(ids: ["{publication}"]) {{ status }} }}')
    )

    assert list(events) == [{"publicationProgress": {"status": "SUCCEEDED"}}]
    with pytest.raises(TransportQueryError, match="NOT_FOUND"):
        client.execute(gql('mutation { skipRun(runId: "none") { id } }'))
