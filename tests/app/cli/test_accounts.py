import pytest

from models.accounts.accounts import find_caller, start_session
from models.common.enums import Role


@pytest.fixture(autouse=True)
def on_the_backends_machine(working_dir, cabinet, database_url, monkeypatch):
    monkeypatch.setenv("TCAB_BACKEND_DATABASE_URL", database_url)


def test_create_prints_the_token_alone(command, cabinet):
    [token] = command("account", "create", "reviewer-1", "--role", "reviewer").out.split()

    caller = find_caller(cabinet.db, token)
    assert (caller.username, caller.role) == ("reviewer-1", Role.REVIEWER)
    again = command("account", "create", "Reviewer-1", "--role", "operator", status=1)
    assert (again.out, again.err[:9]) == ("", "CONFLICT:")


def test_closing_ends_the_first_token_and_a_later_one(command, cabinet, factory):
    tokens = [
        factory.token("driver"),
        command("account", "token", "driver", "--json").json["token"],
    ]
    assert all(find_caller(cabinet.db, token) for token in tokens)

    command("account", "close", "driver")

    assert not any(find_caller(cabinet.db, token) for token in tokens)
    assert command("account", "list").out.splitlines()[1].split()[:3] == [
        "driver",
        "driver",
        "closed",
    ]
    assert command("account", "list", "--json").json[0]["closed"] is True


def test_a_person_gets_a_link_and_revoking_ends_what_the_list_counts(command, cabinet):
    def counts():
        [listed] = command("account", "list", "--json").json
        return listed["closed"], listed["tokens"], listed["sessions"], listed["links"]

    link = command("account", "create", "guest", "--role", "reviewer", "--link").out
    assert counts() == (False, 0, 0, 1)
    start_session(cabinet.db, link.partition("?link=")[2])
    assert counts() == (False, 0, 1, 0)

    command("account", "revoke", "guest")

    assert counts() == (False, 0, 0, 0)


def test_link_signs_its_account_in_at_the_public_address(command, cabinet, factory, monkeypatch):
    monkeypatch.setenv("TCAB_PUBLIC_URL", "https://cabinet.example")
    operator = factory.caller()

    address, _, secret = command("account", "link", "operator").out.strip().partition("?link=")

    assert address == "https://cabinet.example/sign-in"
    assert start_session(cabinet.db, secret).account_id == operator.id


def test_database_that_is_down_is_named_without_its_password(command, monkeypatch, dead_url):
    url = dead_url.replace("http://", "postgresql://tcab:not-a-real-password@") + "/tcab"
    monkeypatch.setenv("TCAB_BACKEND_DATABASE_URL", url)

    refused = command("account", "list", status=1).err

    assert "UNAVAILABLE: The database failed" in refused
    assert "TCAB_BACKEND_DATABASE_URL" in refused
    assert "not-a-real-password" not in refused
