"""Where reads need an account, a driver reads only the runs that it reported."""

import json
from datetime import timedelta

import pytest

from app.exports import COVERAGE_QUERY
from models.common import clock
from models.rules import access
from models.runs.reporting import report_run
from tests.support.runs import GAME_FILES, make_record
from tests.support.sockets import watcher

REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { %s } }"
PRIVATE = "record reviewBuild artifacts { archiveUrl }"


@pytest.fixture
def overrides():
    return {"reads": "accounts"}


@pytest.fixture
def two_drivers(factory):
    """`driver` reported `ranked` and `theirs`, and `driver-2` reported `mine`."""
    factory.published("ranked", model="public/model")
    factory.report("theirs", model="private/model")
    report_run(factory.db, make_record("mine", model="my/model"), by=factory.caller("driver-2"))
    factory.upload("mine", GAME_FILES)
    for run_id in ("theirs", "mine"):
        factory.review(run_id)
        factory.review(run_id, by="reviewer-2", fail=["serve"])
    return factory


def test_a_driver_finds_only_its_own_runs_by_either_path(two_drivers, local_api):
    query = f"""{{
      theirs: run(id: "theirs") {{ {PRIVATE} }}
      ranked: run(id: "ranked") {{ {PRIVATE} }}
      mine: run(id: "mine") {{ reviews {{ run {{ id artifacts {{ fileCount }} }} }} }}
      runs(first: 1) {{ totalCount nodes {{ id }} pageInfo {{ hasNextPage }} }}
      named: runs(filter: {{ids: ["theirs"]}}) {{ totalCount pageInfo {{ endCursor }} }}
      publication(id: 1) {{ run {{ {PRIVATE} }} }}
      models {{ id }}
      leaderboard(slug: "rally") {{ entries {{ modelId }} }}
      viewer {{ username }}
    }}"""
    names = ["reviewer", "driver-2", "driver", "operator"]
    tokens = [two_drivers.token(name) for name in names]

    # With no commit between them, each would get the answer that was kept for the one before.
    answers = [local_api.compare(query, token=token)["data"] for token in tokens]
    shared = [local_api.answer("{ runs { totalCount } }", token=token) for token in tokens]

    assert answers[1] == {
        "theirs": None,
        "ranked": None,
        "mine": {
            "reviews": [{"run": {"id": "mine", "artifacts": {"fileCount": len(GAME_FILES)}}}] * 2
        },
        "runs": {"totalCount": 1, "nodes": [{"id": "mine"}], "pageInfo": {"hasNextPage": False}},
        "named": {"totalCount": 0, "pageInfo": {"endCursor": None}},
        "publication": None,
        "models": [{"id": "my/model"}, {"id": "public/model"}],
        "leaderboard": {"entries": [{"modelId": "public/model"}]},
        "viewer": {"username": "driver-2"},
    }
    assert [answer["publication"] is None for answer in answers] == [False, True, False, False]
    assert [answer["data"]["runs"]["totalCount"] for answer in shared] == [3, 1, 2, 3]
    assert local_api.planned == local_api.asked


def test_fields_with_resolvers_of_their_own_count_only_its_runs(two_drivers, local_api):
    query = """{
      runs(first: 3) { nodes { disagreements { subjectId } artifacts { events { hasMore } } } }
      leaderboard(slug: "rally") { passRates { models { modelId } } }
    }"""

    mine, whole = (
        local_api.answer(query, token=two_drivers.token(name))["data"]
        for name in ("driver-2", "reviewer")
    )

    assert [run["disagreements"] for run in mine["runs"]["nodes"]] == [[{"subjectId": "serve"}]]
    assert "public/model" in json.dumps(whole)
    assert "public/model" not in json.dumps(mine)


def test_coverage_says_nothing_of_other_runs(two_drivers, local_api):
    def ask(name="driver-2"):
        token = two_drivers.token(name)
        return [local_api.answer(COVERAGE_QUERY, {"case": c}, token) for c in (None, "rally")]

    before = ask()
    two_drivers.report(model="my/model", cost=9)
    two_drivers.report(model="unreleased", case="unannounced")
    two_drivers.report(model="unreleased", variant="unannounced")

    assert ask() == before
    assert [each["data"]["coverage"]["total"]["runCount"] for each in before] == [1, 1]
    assert [each["data"]["coverage"]["total"]["runCount"] for each in ask("reviewer")] == [6, 5]
    assert "private/model" not in json.dumps(before)


def test_the_deepest_plan_can_still_be_restricted(two_drivers, local_api):
    query = """{ runs { nodes { reviews { run {
      publishBlocker { code } artifacts { media { url } } reviews { writeup }
      variant { referenceSheet { frames } referenceBuild }
    } } } } }"""

    answer = local_api.compare(query, token=two_drivers.token("driver-2"))

    assert ("errors" in answer, local_api.planned) == (False, 1)


def test_repeating_another_drivers_report_gains_nothing(two_drivers, local_api):
    record = {"record": make_record("again")}

    first, other, same, operator = (
        local_api.answer(REPORT % "id uploadUrl record", record, two_drivers.token(name))
        for name in ("driver", "driver-2", "driver", "operator")
    )

    assert first == same == operator
    assert first["data"]["reportRun"]["id"] == "again"
    assert (other["data"], other["errors"][0]["extensions"]["code"]) == (None, "CONFLICT")
    assert two_drivers.run("again").reported_by == two_drivers.caller("driver").id


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("overrides", [{"reads": "open"}])
def test_open_reads_hide_nothing_from_a_driver(two_drivers, local_api):
    answer = local_api.compare("{ runs { totalCount } }", token=two_drivers.token("driver-2"))

    assert answer["data"]["runs"]["totalCount"] == 3


@pytest.mark.parametrize(("name", "expected"), [("driver", '"record"'), ("driver-2", "NOT_FOUND")])
def test_a_driver_watches_only_its_own_publications(api, factory, name, expected):
    with watcher(api, factory, factory.token(name)) as watch:
        assert expected in watch("first")


@pytest.mark.parametrize("database", ["sqlite"])
def test_the_console_and_the_rest_route_follow(two_drivers, api_as):
    client = api_as("driver-2")
    pages = ["/runs/mine/record", "/runs/theirs/record", "/test-cases/rally/versions/v1.0.0"]

    statuses = [client.http.get(page, headers=client.headers).status_code for page in pages]
    exported = client.http.get("/export/runs.json", headers=client.headers).json()

    assert statuses == [200, 404, 200]
    assert [run["id"] for run in exported] == ["mine"]


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_kept_answer_never_holds_a_stale_key(factory, api_as, monkeypatch):
    client, run_id, start = api_as("reviewer"), factory.report(), clock.now()

    def ask_after(hours):
        monkeypatch.setattr(access, "now", lambda: start + timedelta(hours=hours))
        query = "query ($id: ID!) { run(id: $id) { artifacts { archiveUrl } } }"
        return client.one(query, id=run_id)["artifacts"]["archiveUrl"]

    first, later = ask_after(0), ask_after(24)

    assert [client.http.get(url).status_code for url in (first, later)] == [401, 200]
    as_token = client.as_(later.partition("?key=")[2])
    assert as_token.refusal("{ viewer { username } }")["code"] == "UNAUTHENTICATED"
