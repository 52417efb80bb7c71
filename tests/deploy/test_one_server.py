"""The recipe in deploy/one-server, behind the real nginx with TLS."""

import json
import re
import secrets
import ssl
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from models.common.limits import MIB
from tests.support.api import Client
from tests.support.catalog import write_catalog
from tests.support.deploy_files import DEPLOY, read_variables
from tests.support.processes import Tcab
from tests.support.released import read_folder, run_git
from tests.support.runs import GAME_FILES, make_record, write_run_folder
from tests.support.services.nginx import NAMES, Proxy
from tests.support.services.server import HOST, free_port
from tests.support.workers import wait_until
from tests.support.writeups import WRITEUP

pytestmark = pytest.mark.slow

RUN = """{ run(id: "game") {
  reviewBuild playableBuild sourceRepo publication { id } artifacts { archiveUrl }
} }"""


def recipe_variables(port):
    variables = read_variables(DEPLOY / "one-server/tcab.env")
    for name, local in NAMES.items():
        variables = {key: text.replace(name, f"{local}:{port}") for key, text in variables.items()}
    return variables


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A served cabinet, to which a run was reported and published through the proxy."""
    folder = tmp_path_factory.mktemp("one-server")
    ports = free_port(), free_port()
    with ExitStack() as stack:
        proxy = stack.enter_context(Proxy(*ports))
        variables = recipe_variables(proxy.port) | {
            "TCAB_DATA_DIR": folder / "data",
            "TCAB_BACKEND_CHECKOUT": write_catalog(folder / "checkout"),
            "TCAB_BACKEND_BIND": f"{HOST}:{ports[0]}",
            "TCAB_ARTIFACTS_BIND": f"{HOST}:{ports[1]}",
        }
        tcab = Tcab(folder, SSL_CERT_FILE=proxy.certificate, **variables)
        url = stack.enter_context(tcab.serve()).url
        token = tcab.create_account("operator")
        # Larger than what nginx takes by default.
        files = GAME_FILES | {"raw.jsonl": secrets.token_bytes(2 * MIB)}
        tcab.run("report", write_run_folder(folder, make_record("game"), files), TCAB_TOKEN=token)
        (folder / "game.md").write_text(WRITEUP)
        tcab.run("publish", "game", TCAB_TOKEN=token)
        trust = ssl.create_default_context(cafile=proxy.certificate)
        api = Client(url, token)
        stack.enter_context(api.http)
        http = stack.enter_context(httpx.Client(verify=trust, trust_env=False))
        yield SimpleNamespace(
            url=url, proxy=proxy, trust=trust, api=api, http=http, run=api.one(RUN)
        )


def get_build(site, link, path):
    url = httpx.URL(link).join(path)
    return site.http.get(
        url.copy_with(host=HOST),
        headers={"host": url.netloc.decode()},
        extensions={"sni_hostname": url.host},
    )


@pytest.mark.parametrize("build", ["reviewBuild", "playableBuild"])
def test_each_build_is_at_the_root_of_a_host_that_serves_nothing_else(site, build):
    link = site.run[build]

    assert site.run["reviewBuild"] != site.run["playableBuild"]
    assert re.fullmatch(rf"https://[\w-]+\.builds\.localhost:{site.proxy.port}/", link)
    assert get_build(site, link, "/assets/game.js").text == "play();\n"
    front_page = get_build(site, link, "/").raise_for_status().text
    assert get_build(site, link, "/graphql").text == front_page
    assert get_build(site, link, "/runs/game/events.jsonl").text == front_page


def test_the_source_is_cloned_without_a_token(site, tmp_path):
    assert site.run["sourceRepo"].startswith(f"https://{HOST}:{site.proxy.port}/")
    trust = f"http.sslCAInfo={site.proxy.certificate}"

    run_git("-c", trust, "clone", "--quiet", site.run["sourceRepo"], tmp_path)

    assert read_folder(tmp_path)["README.md"] == b"# Rally\n"


def test_private_reads_are_refused_without_a_token(site):
    keyed = site.run["artifacts"]["archiveUrl"]

    assert site.api.as_(None).refusal(RUN)["code"] == "UNAUTHENTICATED"
    assert site.http.get(f"{site.url}/test-cases/rally/versions/v1.0.0").status_code == 401
    assert site.http.get(keyed.partition("?")[0]).status_code == 401
    assert site.http.get(f"{site.url}/metrics").status_code == 404
    assert len(site.http.get(keyed).raise_for_status().content) > 2 * MIB


def test_the_proxys_logs_hold_no_key_and_no_private_host(site):
    keyed, private = httpx.URL(site.run["artifacts"]["archiveUrl"]), site.run["reviewBuild"]
    site.http.get(keyed)
    get_build(site, private, "/last")

    def read_logs():
        return "".join(path.read_text() for path in site.proxy.folder.glob("*.log"))

    wait_until(lambda: "/last" in read_logs())
    assert keyed.path in read_logs()
    assert keyed.params["key"] not in read_logs()
    assert httpx.URL(private).host not in read_logs()


def open_socket(site, origin):
    return connect(
        f"{site.url.replace('https', 'wss')}/graphql",
        ssl=site.trust,
        origin=origin,
        subprotocols=["graphql-transport-ws"],
        additional_headers=site.api.headers,
        proxy=None,
    )


def test_a_builds_page_cannot_open_a_subscription(site):
    origin = site.run["reviewBuild"].rstrip("/")

    with pytest.raises(InvalidStatus, match="403"), open_socket(site, origin):
        pass


def test_the_consoles_subscription_passes_the_proxy(site):
    query = "subscription ($id: ID!) { publicationProgress(ids: [$id]) { status } }"
    request = {"query": query, "variables": site.run["publication"]}

    with open_socket(site, site.url) as socket:
        socket.send(json.dumps({"type": "connection_init"}))
        assert json.loads(socket.recv())["type"] == "connection_ack"
        socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": request}))
        event = json.loads(socket.recv())

    assert event["payload"] == {"data": {"publicationProgress": {"status": "SUCCEEDED"}}}
