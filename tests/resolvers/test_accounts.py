import pytest

from models.accounts import accounts
from models.common.refusals import Unauthenticated
from models.tables.accounts import Token
from tests.support.operations import PUBLISH, REPORT, REVIEW, review_input, run_field
from tests.support.runs import make_record

VIEWER = "{ viewer { username } }"
CREATE = """mutation ($name: String!) {
  createAccount(username: $name, role: REVIEWER) { secret token { id } account { username } } }"""
REVOKE = "mutation ($id: ID!) { revokeToken(id: $id) { revokedAt } }"
CLOSE = "mutation ($name: String!) { closeAccount(username: $name) { closed } }"


@pytest.mark.slow
def test_each_role_may_do_its_own_work_alone(api, api_as, factory, subtests):
    run_id = factory.report(state="hung")
    requests = [
        (REPORT, {"record": make_record()}, {"driver", "operator"}),
        (REVIEW, {"id": run_id, "review": review_input()}, {"reviewer", "operator"}),
        ("mutation { nextRunToReview { id } }", {}, {"reviewer", "operator"}),
        (PUBLISH, {"id": run_id}, {"operator"}),
        ("mutation { ingestCatalog { versions } }", {}, {"operator"}),
        (f'mutation {{ previewRun(runId: "{run_id}") {{ id }} }}', {}, {"operator"}),
        (f'mutation {{ withdrawRun(runId: "{run_id}", reason: "a") {{ id }} }}', {}, {"operator"}),
        (f'mutation {{ dismissRun(runId: "{factory.report()}") {{ id }} }}', {}, {"operator"}),
        ("mutation { pruneRuns(runIds: []) { id } }", {}, {"operator"}),
        (CREATE, {"name": "newcomer"}, {"operator"}),
        ('mutation { issueToken(username: "driver") { secret } }', {}, {"operator"}),
        ('mutation { issueSignInLink(username: "driver") }', {}, {"operator"}),
        ("{ accounts { username } }", {}, {"operator"}),
        ("{ auditLog { nodes { id } } }", {}, {"operator"}),
        (
            f'{{ run(id: "{run_id}") {{ reviews {{ reviewer {{ tokens {{ id }} }} }} }} }}',
            {},
            {"operator"},
        ),
    ]
    for query, variables, allowed in requests:
        with subtests.test(query):
            for stranger in (api, api.as_("tcab_wrong")):
                assert stranger.refusal(query, **variables)["status"] == 401, query
            for role in ("driver", "reviewer", "operator"):
                if role in allowed:
                    api_as(role).data(query, **variables)
                else:
                    assert api_as(role).refusal(query, **variables)["code"] == "FORBIDDEN", query


def test_a_token_is_stored_hashed_and_ends_with_its_sessions(api, api_as, factory):
    issued = api_as().one(CREATE, name="Reviewer One")
    session = accounts.start_session(factory.db, issued["secret"]).secret
    holders = [api.as_(issued["secret"]), api.as_(session)]
    assert [each.one(VIEWER) for each in holders] == [{"username": "Reviewer One"}] * 2
    assert issued["secret"][5:] not in repr(factory.rows(Token))

    api_as().one(REVOKE, id=issued["token"]["id"])

    assert [each.one(VIEWER) for each in holders] == [None, None]


def test_a_sign_in_link_works_once_and_is_no_bearer_token(api, api_as, factory):
    link = api_as().one('mutation { issueSignInLink(username: "operator") }')
    secret = link.partition("link=")[2]
    assert api.as_(secret).one(VIEWER) is None

    session = accounts.start_session(factory.db, secret).secret

    assert api.as_(session).one(VIEWER) == {"username": "operator"}
    with pytest.raises(Unauthenticated):
        accounts.start_session(factory.db, secret)
    accounts.end_session(factory.db, session)
    assert api.as_(session).one(VIEWER) is None


def test_a_username_is_valid_and_unique_in_any_case(api_as):
    refusals = [api_as().refusal(CREATE, name=name) for name in ("OPERATOR", "", "a\nb", "a" * 65)]

    assert [each["code"] for each in refusals] == ["CONFLICT", *["INVALID_INPUT"] * 3]


def test_a_closed_account_keeps_its_reviews(api_as, factory):
    run_id = factory.published()

    api_as().one(CLOSE, name="reviewer")

    assert api_as("reviewer").one(VIEWER) is None
    assert api_as().refusal(CLOSE, name="operator")["code"] == "CONFLICT"
    assert run_field(api_as(), run_id, "score reviews { reviewer { username closed } }") == {
        "score": 1,
        "reviews": [{"reviewer": {"username": "reviewer", "closed": True}}],
    }


def test_the_audit_log_says_who_did_what(api_as, factory):
    run_id = factory.published()
    query = "query ($id: ID) { auditLog(runId: $id) { nodes { action account { username } } } }"

    entries = api_as().one(query, id=run_id)["nodes"]

    assert [(each["action"], (each["account"] or {}).get("username")) for each in entries] == [
        ("RUN_PUBLISHED", None),
        ("PUBLISH_REQUESTED", "operator"),
        ("REVIEW_SUBMITTED", "reviewer"),
        ("TREE_UPLOADED", "driver"),
        ("RUN_REPORTED", "driver"),
    ]


@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
@pytest.mark.parametrize(
    "query", ['{ run(id: "a") { record } }', '{ run(id: "a") { disagreements { id } } }']
)
def test_reads_can_need_an_account(api, api_as, factory, query):
    factory.report("a")

    assert api_as("driver").one(query)
    for stranger in (api, api.as_("tcab_wrong")):
        answer = stranger.ask(query)
        assert (answer["data"], answer["errors"][0]["extensions"]["status"]) == (None, 401)
    assert api.http.get("/test-cases/rally/versions/v1.0.0").status_code == 401
