"""The installed `tcab demo`, from a shell that is set up for another cabinet."""

import re
import secrets
import signal
import socket
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import graphql
import pytest

from app.demo.roster import ROSTER
from app.demo.server import ROLES, or_any_port
from app.gallery.paths import run_path
from models.config.settings import Bind
from tests.support.api import Client
from tests.support.processes import Tcab
from tests.support.services.server import free_port
from tests.support.workers import wait_until

pytestmark = pytest.mark.slow

ENTRIES = {entry.name: entry for entry in ROSTER}
EXAMPLES = files("app").joinpath("static/examples.graphql").read_text()


@contextmanager
def started(folder, **variables):
    with Tcab(folder, TMPDIR=folder, **variables).start("demo") as process:
        process.wait_for("Ctrl-C")
        printed = dict(re.findall(r"^  (\S.*?)  +(\S+)$", process.stdout, re.MULTILINE))
        api = Client(printed["Console"], printed["sample-operator"])
        yield SimpleNamespace(process=process, printed=printed, api=api)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("own-data")


@pytest.fixture(scope="module")
def demo(tmp_path_factory, home):
    """The demo once its releases are done. Its outside hosts are a port that refuses."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        others = {
            "TCAB_DATA_DIR": str(home),
            "TCAB_ENV": "prod",
            "TCAB_BACKEND_DATABASE_URL": f"postgresql://{nowhere}/cabinet",
            "TCAB_REDIS_URL": "not even a URL",
            "TCAB_ARTIFACTS_PUBLIC_URL": f"http://{nowhere}",
            "TCAB_GITHUB_ORG": "sample-org",
            "TCAB_GITHUB_API_URL": f"http://{nowhere}",
            "GH_TOKEN": secrets.token_hex(20),
            "HTTP_PROXY": f"http://{nowhere}",
        }
        with started(tmp_path_factory.mktemp("demo"), **others) as demo:
            wanted = sum(entry.publish for entry in ROSTER)
            count = "{ runs(filter: {published: true}) { totalCount } }"
            wait_until(lambda: demo.api.one(count)["totalCount"] >= wanted)
            yield demo
            assert demo.process.stop(signal.SIGTERM) == 0


def ask_run(demo, name, fields):
    return demo.api.one(f"query ($id: ID!) {{ run(id: $id) {{ {fields} }} }}", id=ENTRIES[name].id)


def fetch(demo, url):
    """Not every resolver knows `*.localhost`, so the name goes in the Host header alone."""
    parts = urlsplit(url)
    local = parts._replace(netloc=f"127.0.0.1:{parts.port}").geturl()
    return demo.api.http.get(local, headers={"host": parts.netloc}).raise_for_status()


def test_users_own_data_is_left_alone(demo, home):
    assert list(home.iterdir()) == []
    assert Path(demo.printed["Data"], "public/snapshot/index.json").exists()


def test_printed_link_signs_in_once_and_the_gallery_has_the_runs(demo):
    secret = demo.printed["Sign in (once)"].partition("link=")[2]
    answers = [demo.api.http.post("/sign-in", data={"secret": secret}) for _ in range(2)]
    demo.api.http.cookies.clear()
    page = demo.printed["Public gallery"] + run_path(ENTRIES["game-flawless"].id)

    assert [answer.status_code for answer in answers] == [303, 401]
    wait_until(lambda: "Model-labelled sample data" in demo.api.http.get(page).text)


@pytest.mark.parametrize(
    ("name", "blocker"),
    [
        ("game-to-review", {"code": "REVIEW_REQUIRED"}),
        ("voxel-model-to-publish", None),
        ("token-refresh", None),
        ("harness-error-to-publish", None),
    ],
)
def test_some_runs_are_left_to_review_and_some_to_publish(demo, name, blocker):
    run = ask_run(demo, name, "published publishBlocker { code }")

    assert run == {"published": False, "publishBlocker": blocker}


def test_the_standings_have_missing_cases_a_second_harness_and_a_group(demo):
    query = """{
      all: standings { caseCount entries { casesCovered failureCount } }
      games: standings(group: "games", byHarness: true) { entries { modelId harness } }
    }"""

    answer = demo.api.data(query)

    entries, games = answer["all"]["entries"], answer["games"]["entries"]
    assert any(entry["casesCovered"] < answer["all"]["caseCount"] for entry in entries)
    assert any(entry["failureCount"] for entry in entries)
    harnesses = [entry["harness"] for entry in games if entry["modelId"] == "sample/basalt-pro"]
    assert harnesses == ["codex", "opencode"]


def test_planted_key_is_in_the_private_build_and_not_in_the_public_one(demo):
    run = ask_run(demo, "game-planted-key", "reviewBuild playableBuild")

    private, public = (fetch(demo, f"{url}assets/main.js").text for url in run.values())

    [key] = re.findall(r"sk-proj-\w+", private)
    assert public == private.replace(key, "[REDACTED]")


def test_playable_reference_and_drawn_sheet_are_served(demo):
    query = """query ($slug: String!) { testCase(slug: $slug) {
      versions { variants { referenceBuild referenceSheet { frames files { imageUrl } } } }
    } }"""
    game, slime = (
        demo.api.one(query, slug=slug)["versions"][0]["variants"][0]
        for slug in ("brickline", "slime-hop")
    )

    assert "Brickline" in fetch(demo, game["referenceBuild"]).text
    assert slime["referenceSheet"]["frames"] == [0, 1, 2, 3]
    assert fetch(demo, slime["referenceSheet"]["files"][3]["imageUrl"]).content[:4] == b"\x89PNG"


def test_every_graphiql_example_works_with_the_role_that_it_names(demo):
    token_of = {role: demo.printed[username] for username, role in ROLES.items()}

    def run_example(name):
        request = {"query": EXAMPLES, "operationName": name}
        role = re.search(rf"# Needs the (\w+) role\.\n(?:#.*\n)*mutation {name} ", EXAMPLES)
        client = demo.api.as_(role and token_of[role[1]])
        answer = client.http.post("/graphql", json=request, headers=client.headers).json()
        assert "errors" not in answer, answer
        [value] = answer["data"].values()
        return value

    names = [operation.name.value for operation in graphql.parse(EXAMPLES).definitions]
    answers = {name: run_example(name) for name in names}

    assert answers["Leaderboard"]["entries"][0]["modelId"] == "sample/aurora-2"
    assert answers["ReportRun"]["state"] == "HARNESS_ERROR"
    assert answers["SubmitReview"]["score"] == pytest.approx(11 / 12)
    wait_until(lambda: run_example("PublishedRun")["published"])


def test_second_demo_starts_beside_the_first_and_ctrl_c_leaves_nothing(demo, tmp_path):
    port = free_port()
    with started(tmp_path, TCAB_BACKEND_BIND=f"127.0.0.1:{port}") as second:
        assert second.printed["Console"] == f"http://127.0.0.1:{port}/"
        assert second.api.one("{ runs { totalCount } }") == {"totalCount": len(ROSTER)}

        assert second.process.stop(signal.SIGINT) == 0
    assert second.process.stderr == "Loading the sample data...\n"
    assert list(tmp_path.glob("tcab-*")) == []


def test_default_port_gives_way_only_when_it_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = Bind(*taken.getsockname())
        assert or_any_port(bind) == Bind("127.0.0.1", 0)
    assert or_any_port(bind) == bind
