import json

import pytest
from websockets.sync.client import connect

from models.common.refusals import Conflict
from models.job_queue import claim_job
from models.publishing import progress
from models.publishing.surfaces import schedule_surfaces
from models.rules.reports import Release
from models.tables.publishing import Job, ReleaseTask
from tests.support.catalog import CASE_OF_TYPE
from tests.support.operations import BOARD, PUBLISH, PUBLISH_ALL, run_field, run_ids
from tests.support.runs import GAME_FILES
from tests.support.together import together

pytestmark = pytest.mark.slow

WITHDRAW = 'mutation ($id: ID!) { withdrawRun(runId: $id, reason: "Leaked.") { id status } }'

NEVER, UNKNOWN, REVIEW, FILES = (
    "NEVER_PUBLISHABLE",
    "CASE_UNKNOWN",
    "REVIEW_REQUIRED",
    "ARTIFACTS_MISSING",
)
# state: with nothing, with a tree, with a review, with both
GATE = {
    "completed": (REVIEW, REVIEW, FILES, None),
    "timed_out": (FILES, None, FILES, None),
    "catastrophic": (FILES, None, FILES, None),
    "harness_error": (None, None, None, None),
    "hung": (None, None, None, None),
    "limit_exceeded": (None, None, None, None),
    "canceled": (NEVER, NEVER, NEVER, NEVER),
    "infrastructure": (NEVER, NEVER, NEVER, NEVER),
    "unevaluable": (NEVER, NEVER, NEVER, NEVER),
}


def code_of(answer):
    return answer["errors"][0]["extensions"]["code"] if "errors" in answer else None


@pytest.fixture(scope="module")
def shared_cabinet(serve_shared):
    return serve_shared()


@pytest.mark.parametrize("kind", [*CASE_OF_TYPE, "not ingested"])
@pytest.mark.parametrize(("state", "codes"), GATE.items(), ids=list(GATE))
def test_the_gate_for_each_state_and_type(shared_cabinet, kind, state, codes):
    operator, factory = shared_cabinet.api_as(), shared_cabinet.factory
    takes_reviews = kind not in ("performance", "not ingested")
    for place, code in enumerate(codes if takes_reviews else codes[:2]):
        files = GAME_FILES if place % 2 else None
        run_id = factory.report(case=CASE_OF_TYPE.get(kind, "other"), state=state, files=files)
        if place >= 2:
            factory.review(run_id)
        if kind == "not ingested" and code != NEVER:
            code = UNKNOWN
        if kind == "performance" and state == "completed":
            code = codes[place + 2]

        blocker = run_field(operator, run_id, "publishBlocker { code }")["publishBlocker"]
        ready = factory.run(run_id).ready
        answer = operator.ask(PUBLISH, id=run_id)

        told = (code_of(answer), blocker and blocker["code"], ready)
        assert told == (code, code, code is None), place
        assert (factory.run(run_id).publication_status is None) == bool(code)


def test_one_refusal_in_a_batch_queues_none(api_as, factory):
    operator, fine = api_as(), factory.report(state="hung")
    batch = [fine, factory.report("b"), "missing", factory.report("a", state="infrastructure")]

    refusal = operator.refusal(PUBLISH_ALL, ids=batch)

    assert refusal["code"] == REVIEW
    assert [line.split(": ")[:2] for line in refusal["details"]] == [
        ["b", REVIEW],
        ["missing", "NOT_FOUND"],
        ["a", NEVER],
    ]
    assert factory.rows(Job) == []
    other = factory.report(state="hung")
    queued = operator.one(PUBLISH_ALL, ids=[other, fine, other])
    assert [each["run"]["id"] for each in queued] == [other, fine, other]
    assert len(factory.rows(Job)) == 2


def test_twenty_simultaneous_publishes_share_one_publication(api_as, factory):
    operator, run_id = api_as(), factory.report(state="timed_out")

    answers = together([lambda: operator.one(PUBLISH, id=run_id)] * 20)

    assert len({answer["id"] for answer in answers}) == 1
    assert len(factory.rows(ReleaseTask)) == len(factory.rows(Job)) == 1


def test_a_failed_publication_is_listed_and_can_be_retried(api_as, factory):
    operator, run_id, other = api_as(), factory.report(state="hung"), factory.report()
    first = factory.request_publish(run_id)
    progress.fail_task(factory.db, factory.claim(first), "The host said no.")
    assert run_ids(operator, publishFailed=True) == {run_id}
    assert run_ids(operator, publishFailed=False) == {other}

    assert operator.one(PUBLISH, id=run_id)["id"] != str(first)

    assert run_ids(operator, publishFailed=True) == set()


def test_a_withdrawal_leaves_the_board_at_once_and_keeps_the_reviews(api_as, factory):
    operator, run_id = api_as(), factory.published()
    assert operator.refusal(WITHDRAW, id=factory.report())["code"] == "CONFLICT"

    withdrawal = operator.one(WITHDRAW, id=run_id)

    assert operator.one(WITHDRAW, id=run_id) == withdrawal
    assert operator.one(BOARD)["entries"] == []
    assert run_field(operator, run_id, "published reviewCount") == {
        "published": False,
        "reviewCount": 1,
    }
    assert operator.refusal(PUBLISH, id=run_id)["code"] == "CONFLICT"
    blocker = "publishBlocker { code }"
    assert run_field(operator, run_id, blocker) == {"publishBlocker": {"code": "CONFLICT"}}
    factory.mark_removed(run_id)
    assert run_field(operator, run_id, blocker) == {"publishBlocker": None}
    assert run_ids(operator, ready=True) == set()
    factory.mark_published(run_id)
    assert operator.one(BOARD)["entries"][0]["runCount"] == 1


def test_a_withdrawal_waits_for_the_publish_that_it_overtakes(api_as, factory):
    run_id = factory.report(state="timed_out")
    lease = factory.claim(factory.request_publish(run_id))

    api_as().one(WITHDRAW, id=run_id)

    schedule_surfaces(factory.db)
    [removal] = [job.id for job in factory.rows(Job) if job.surface]
    assert claim_job(factory.db, removal, lease_seconds=30) is None
    with pytest.raises(Conflict):
        progress.complete_task(factory.db, lease, release=Release())
    progress.fail_task(factory.db, lease, "Withdrawn.")
    assert claim_job(factory.db, removal, lease_seconds=30)
    assert not factory.run(run_id).published


def test_a_subscription_follows_a_publication_to_its_end(api, factory):
    publication = factory.request_publish(factory.report(state="hung"))
    query = f'subscription {{ publicationProgress(ids: ["{publication}"]) {{ status step }} }}'
    url = api.url.replace("http", "ws") + "/graphql"

    with connect(url, subprotocols=["graphql-transport-ws"]) as socket:

        def receive():
            message = json.loads(socket.recv(timeout=30))
            return message.get("payload", message["type"])

        socket.send(json.dumps({"type": "connection_init"}))
        assert json.loads(socket.recv(timeout=30))["type"] == "connection_ack"
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        seen = [receive()]
        lease = factory.claim(publication)
        progress.record_step(factory.db, lease, "stage")
        seen.append(receive())
        progress.complete_task(factory.db, lease, release=Release())
        seen.append(receive())
        assert receive() == "complete"

    assert [each["data"]["publicationProgress"] for each in seen] == [
        {"status": "QUEUED", "step": None},
        {"status": "QUEUED", "step": "stage"},
        {"status": "SUCCEEDED", "step": None},
    ]
