import json
import re
import stat

import pytest

from app.cli.client import login_path
from app.cli.main import COMMANDS, GROUPS
from tests.support.proxy import web_server
from tests.support.services.programs import PROJECT


@pytest.mark.parametrize(
    "arguments",
    [
        ["frobnicate"],
        ["review"],
        ["runs", "--state", "sleepy"],
        ["runs", "--csv", "--json"],
        ["withdraw", "run-1"],
        ["retry"],
        ["account", "create", "someone"],
    ],
)
def test_wrong_call_exits_2_with_usage_on_stderr(command, arguments):
    ran = command(*arguments, status=2)

    assert (ran.out, ran.err[:6]) == ("", "Usage:")


def test_each_command_has_a_name_of_its_own_and_is_in_the_manual():
    manual = (PROJECT / "docs/cli.md").read_text()

    assert len(set(COMMANDS.values())) == len(COMMANDS)
    assert not COMMANDS.keys() & GROUPS.keys()
    assert [name for name in COMMANDS if not re.search(f"`tcab {name}[ `]", manual)] == []


def test_backend_that_is_down_is_named_with_the_way_to_start_it(command, dead_url):
    ran = command("runs", status=1)

    assert ran.out == ""
    assert f"UNREACHABLE: Cannot reach the backend at {dead_url}" in ran.err
    assert "tcab serve" in ran.err


def test_backend_url_that_is_no_url_is_refused_by_name(command, monkeypatch):
    monkeypatch.setenv("TCAB_BACKEND_URL", "not a url")

    assert "TCAB_BACKEND_URL must be a URL" in command("runs", status=1).err


@pytest.mark.parametrize(("status", "body"), [(200, b"<html>"), (200, b"[]"), (502, b"{}")])
def test_server_that_is_no_backend_is_told_apart(command, monkeypatch, status, body):
    with web_server(lambda *_: (status, {}, body)) as other:
        monkeypatch.setenv("TCAB_BACKEND_URL", other.url)

        assert f"HTTP {status}, and not as a backend does" in command("runs", status=1).err


def test_artifact_services_address_is_not_taken_for_the_backends(tcab, served, monkeypatch):
    monkeypatch.setenv("TCAB_BACKEND_URL", served.links.artifacts)

    assert "UNREACHABLE" in tcab("runs", status=1).err


def test_redirect_is_not_followed_with_the_token(command, monkeypatch):
    with (
        web_server(lambda *_: (200, {}, b"")) as elsewhere,
        web_server(lambda *_: (302, {"location": elsewhere.url}, b"")) as moved,
    ):
        monkeypatch.setenv("TCAB_BACKEND_URL", moved.url)
        monkeypatch.setenv("TCAB_TOKEN", "anything")

        assert "It redirects" in command("runs", status=1).err
        assert elsewhere.requests == []


def test_backend_on_this_machine_is_reached_past_the_proxy(tcab, monkeypatch, dead_url):
    monkeypatch.setenv("http_proxy", dead_url)
    monkeypatch.setenv("no_proxy", "")

    assert tcab("runs", "--json").json == []


def test_login_is_stored_for_its_owner_alone_and_used_until_logout(tcab, factory):
    ran = tcab("login", by=None, input=f" {factory.token()}\r\n")

    assert "as operator (operator)" in ran.out
    assert stat.S_IMODE(login_path().stat().st_mode) == 0o600
    assert json.loads(login_path().read_text())["token"] == factory.token()
    tcab("audit", by=None)
    assert "FORBIDDEN" in tcab("audit", by="reviewer", status=1).err

    tcab("logout", by=None)

    assert not login_path().exists()
    refused = tcab("audit", by=None, status=1).err
    assert "UNAUTHENTICATED" in refused
    assert "Run `tcab login`" in refused


@pytest.mark.parametrize("overrides", [{}, {"reads": "accounts"}])
def test_token_that_the_backend_refuses_leaves_the_stored_login(tcab, factory):
    tcab("login", "--token", factory.token(), by=None)
    stored = login_path().read_bytes()

    assert "does not accept" in tcab("login", "--token", "wrong", by=None, status=1).err
    assert "No token" in tcab("login", by=None, status=1).err
    assert "Copy it again" in tcab("login", "--token", "“quoted”", by=None, status=1).err
    assert login_path().read_bytes() == stored


def test_stored_token_is_not_sent_to_another_backend(tcab, factory, served, monkeypatch):
    tcab("login", "--token", factory.token(), by=None)

    with web_server(lambda *_: (200, {}, b'{"data": {"viewer": null}}')) as other:
        monkeypatch.setenv("TCAB_BACKEND_URL", other.url)
        ran = tcab("publish", "run-1", by=None, status=1)

    assert [request.headers["authorization"] for request in other.requests] == [None]
    assert f"The stored login is for {served.links.console}" in ran.err


def test_damaged_login_is_named_and_can_be_replaced(tcab, factory):
    login_path().parent.mkdir()
    login_path().write_text("{")

    assert str(login_path()) in tcab("runs", by=None, status=1).err
    tcab("login", "--token", factory.token(), by=None)
    tcab("audit", by=None)
