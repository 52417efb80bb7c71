from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from models.accounts import accounts
from models.common.clock import now
from models.common.enums import TokenKind
from models.common.refusals import Unauthenticated
from models.tables.accounts import Token
from tests.support.operations import PUBLISH, REPORT, REVIEW, review_input, run_field
from tests.support.runs import make_record
from tests.support.workers import wait_until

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


def test_every_way_in_is_listed_and_one_action_ends_them_all(api, api_as, factory, monkeypatch):
    def listed():
        query = "{ accounts { username validTokens { kind begunWith { kind } } } }"
        [tokens] = [a["validTokens"] for a in api_as().one(query) if a["username"] == "guest"]
        return [(each["kind"], (each["begunWith"] or {}).get("kind")) for each in tokens]

    def issue(kind):
        return accounts.issue_token(factory.db, "guest", kind, by=None).secret

    link = api_as().one('mutation { inviteAccount(username: "guest", role: REVIEWER) }')
    assert listed() == [("SIGN_IN_LINK", None)]
    by_link = accounts.start_session(factory.db, link.partition("link=")[2]).secret
    token = issue(TokenKind.BEARER)
    by_token = accounts.start_session(factory.db, token).secret
    unused = issue(TokenKind.SIGN_IN_LINK)
    lasting = [("SESSION", "BEARER"), ("BEARER", None), ("SESSION", "SIGN_IN_LINK")]
    assert listed() == [("SIGN_IN_LINK", None), *lasting]
    with monkeypatch.context() as later:
        later.setattr("resolvers.types.accounts.now", lambda: now() + timedelta(days=2))
        assert listed() == lasting
    assert api.as_(token).refusal("{ viewer { validTokens { id } } }")["code"] == "FORBIDDEN"

    account = api_as().one('mutation { revokeAccess(username: "guest") { closed } }')

    assert (account, listed()) == ({"closed": False}, [])
    assert [api.as_(each).one(VIEWER) for each in (by_link, token, by_token)] == [None] * 3
    with pytest.raises(Unauthenticated):
        accounts.start_session(factory.db, unused)
    assert api.as_(issue(TokenKind.BEARER)).one(VIEWER) == {"username": "guest"}


def test_revoking_a_used_link_ends_its_session(factory):
    link = accounts.issue_token(
        factory.db, factory.caller().username, TokenKind.SIGN_IN_LINK, by=None
    )
    session = accounts.start_session(factory.db, link.secret, "browser").secret

    accounts.revoke_token(factory.db, link.token_id, by=None)

    assert accounts.find_caller(factory.db, session) is None
    with pytest.raises(Unauthenticated):
        accounts.start_session(factory.db, link.secret, "browser")


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_sign_in_that_is_under_way_does_not_escape_a_revocation(factory, monkeypatch):
    token, issue, revocations = factory.token(), accounts._issue, []

    def is_waiting():
        with factory.db.read() as session:
            waiting = "wait_event_type = 'Lock' AND datname = current_database()"
            return session.scalar(sa.text(f"SELECT count(*) FROM pg_stat_activity WHERE {waiting}"))

    def revoke_then_issue(*arguments):
        revocations.append(pool.submit(accounts.revoke_access, factory.db, "operator", by=None))
        wait_until(lambda: revocations[0].done() or is_waiting())
        return issue(*arguments)

    monkeypatch.setattr(accounts, "_issue", revoke_then_issue)
    with ThreadPoolExecutor(1) as pool:
        session = accounts.start_session(factory.db, token).secret
        revocations[0].result()

    assert accounts.find_caller(factory.db, session) is None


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
    "query", ['{ run(id: "a") { record } }', '{ run(id: "a") { disagreements { title } } }']
)
def test_reads_can_need_an_account(api, api_as, factory, query):
    factory.report("a")

    assert api_as("driver").one(query)
    for stranger in (api, api.as_("tcab_wrong")):
        answer = stranger.ask(query)
        assert ("data" in answer, answer["errors"][0]["extensions"]["status"]) == (False, 401)
    assert api.http.get("/test-cases/rally/versions/v1.0.0").status_code == 401
