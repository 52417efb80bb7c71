import pytest

from app.api.guard import SESSION_COOKIE
from models.accounts.accounts import find_caller, issue_token
from models.common.enums import TokenKind
from tests.support.markup import Page


def test_a_token_is_traded_for_a_session_that_scripts_cannot_read(visitor, factory):
    answer = visitor.post("/sign-in", data={"secret": factory.token("reviewer"), "next": "/queue"})

    assert (answer.status_code, answer.headers["location"]) == (303, "/queue")
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert "SameSite=lax" in answer.headers["set-cookie"]
    assert visitor.cookies[SESSION_COOKIE] != factory.token("reviewer")
    assert "Review queue" in Page(visitor.get("/queue")).text


def test_fetching_a_link_does_not_use_it_up_but_signing_in_does(visitor, factory):
    factory.token("reviewer")
    secret = issue_token(factory.db, "reviewer", TokenKind.SIGN_IN_LINK, by=None).secret

    for _ in range(2):
        page = Page(visitor.get("/sign-in", params={"link": secret}))
        assert page.values("input", "value", name="secret") == [secret]
    assert not visitor.cookies

    assert visitor.post("/sign-in", data={"secret": secret}).status_code == 303
    again = visitor.post("/sign-in", data={"secret": secret})
    assert again.status_code == 401
    assert "A link works only once" in again.text


def test_signing_out_ends_the_session_and_not_the_token(visitor, factory):
    visitor.post("/sign-in", data={"secret": factory.token()})
    session = visitor.cookies[SESSION_COOKIE]

    visitor.post("/sign-out")

    assert not visitor.cookies
    assert find_caller(factory.db, session) is None
    assert find_caller(factory.db, factory.token()).username == "operator"


def test_signing_in_never_leads_to_another_site(visitor, factory):
    targets = {
        "https://elsewhere.invalid/": "/",
        "//elsewhere.invalid/": "/",
        "/\\elsewhere.invalid": "/%5Celsewhere.invalid",
        "/\t/elsewhere.invalid": "/%09/elsewhere.invalid",
    }
    for target, location in targets.items():
        answer = visitor.post("/sign-in", data={"secret": factory.token(), "next": target})
        assert answer.headers["location"] == location


def test_another_origin_cannot_sign_a_browser_in(visitor, factory):
    origin = {"origin": "http://build.localhost"}

    answer = visitor.post("/sign-in", data={"secret": factory.token()}, headers=origin)

    assert answer.status_code == 403
    assert not visitor.cookies


def test_an_oversized_form_is_refused(visitor):
    assert visitor.post("/sign-in", data={"secret": "x" * 100_000}).status_code == 422


@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_where_reads_need_an_account_every_page_leads_to_sign_in(visitor, get, factory):
    factory.report("one")
    pages = ["/", "/runs/one", "/cases", "/cases/rally", "/models/sample/one", "/export/runs.csv"]

    for path in pages:
        answer = visitor.get(path)
        assert answer.status_code == 303, path
        form = Page(visitor.get(answer.headers["location"]))
        assert form.values("input", "value", name="next") == [path]
        assert get(path, by="driver").status_code == 200


def test_pages_of_a_role_ask_for_it(visitor, get, factory):
    factory.report("one")
    lacking = {
        **dict.fromkeys(["/accounts", "/audit", "/failures", "/runs/one/history"], "reviewer"),
        **dict.fromkeys(["/queue", "/queue/one", "/runs/one/review"], "driver"),
    }

    for path, username in lacking.items():
        assert visitor.get(path).headers["location"].startswith("/sign-in?next=")
        refused = get(path, by=username)
        assert refused.status_code == 403
        assert "This is not open to your account" in refused.text
        assert get(path).status_code == 200
