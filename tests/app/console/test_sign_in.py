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
    assert SESSION_COOKIE not in visitor.cookies

    assert visitor.post("/sign-in", data={"secret": secret}).status_code == 303
    visitor.cookies.clear()
    visitor.get("/sign-in", params={"link": secret})
    again = visitor.post("/sign-in", data={"secret": secret})
    assert again.status_code == 401
    assert "A link works only once" in again.text


@pytest.mark.parametrize("first_answer_is_lost", [True, False])
def test_a_link_that_one_browser_sends_twice_signs_it_in(visitor, factory, first_answer_is_lost):
    factory.token("reviewer")
    secret = issue_token(factory.db, "reviewer", TokenKind.SIGN_IN_LINK, by=None).secret
    visitor.get("/sign-in", params={"link": secret})
    first = visitor.post("/sign-in", data={"secret": secret}).cookies[SESSION_COOKIE]
    if first_answer_is_lost:
        visitor.cookies.delete(SESSION_COOKIE)

    visitor.post("/sign-in", data={"secret": f" {factory.cabinet.links.sign_in(secret)}\n"})

    assert visitor.cookies[SESSION_COOKIE] == first
    assert find_caller(factory.db, first).username == "reviewer"


def test_signing_out_ends_the_session_and_not_the_token(visitor, factory):
    visitor.post("/sign-in", data={"secret": factory.token()})
    session = visitor.cookies[SESSION_COOKIE]

    visitor.post("/sign-out")

    assert not visitor.cookies
    assert find_caller(factory.db, session) is None
    assert find_caller(factory.db, factory.token()).username == "operator"


@pytest.mark.parametrize(
    ("target", "location"),
    [
        ("https://elsewhere.invalid/", "/"),
        ("//elsewhere.invalid/", "/"),
        ("/\\elsewhere.invalid", "/%5Celsewhere.invalid"),
        ("/\t/elsewhere.invalid", "/%09/elsewhere.invalid"),
    ],
)
def test_signing_in_never_leads_to_another_site(empty_cabinet, target, location):
    form = {"secret": empty_cabinet.factory.token(), "next": target}

    assert empty_cabinet.api.http.post("/sign-in", data=form).headers["location"] == location


def test_another_origin_cannot_sign_a_browser_in(visitor, factory):
    origin = {"origin": "http://build.localhost"}

    answer = visitor.post("/sign-in", data={"secret": factory.token()}, headers=origin)

    assert answer.status_code == 403
    assert not visitor.cookies


def test_an_oversized_form_is_refused(visitor):
    assert visitor.post("/sign-in", data={"secret": "x" * 100_000}).status_code == 422


@pytest.fixture(scope="module")
def closed_reads(serve_shared):
    shared = serve_shared(reads="accounts")
    shared.factory.report("one")
    return shared


@pytest.mark.parametrize(
    "path", ["/", "/runs/one", "/cases", "/cases/rally", "/models/sample/one", "/export/runs.csv"]
)
def test_where_reads_need_an_account_every_page_leads_to_sign_in(closed_reads, path):
    answer = closed_reads.get(path, by=None)

    assert answer.status_code == 303
    form = Page(closed_reads.get(answer.headers["location"], by=None))
    assert form.values("input", "value", name="next") == [path]
    assert closed_reads.get(path, by="driver").status_code == 200


@pytest.fixture(scope="module")
def open_reads(serve_shared):
    shared = serve_shared()
    shared.factory.report("one")
    return shared


@pytest.mark.parametrize(
    ("path", "lacking"),
    [
        *((path, "reviewer") for path in ("/accounts", "/audit", "/failures", "/runs/one/history")),
        *((path, "driver") for path in ("/queue", "/queue/one", "/runs/one/review")),
    ],
)
def test_pages_of_a_role_ask_for_it(open_reads, path, lacking):
    refused = open_reads.get(path, by=lacking)

    assert open_reads.get(path, by=None).headers["location"].startswith("/sign-in?next=")
    assert refused.status_code == 403
    assert "This is not open to your account" in refused.text
    assert open_reads.get(path).status_code == 200
