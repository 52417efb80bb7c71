"""A socket is held to the same rules as a request, for as long as it is open."""

import pytest

from models.accounts.accounts import close_account
from models.common import limits
from tests.support.sockets import watcher


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides():
    return {"reads": "accounts"}


def test_a_socket_without_a_token_reads_nothing(api, factory):
    with watcher(api, factory, None) as watch:
        assert "UNAUTHENTICATED" in watch("first")


def test_an_open_socket_reads_nothing_once_its_account_is_closed(api, factory):
    with watcher(api, factory, factory.token("reviewer")) as watch:
        assert '"record"' in watch("before")
        close_account(factory.db, "reviewer", by=None)

        after = watch("after")

    assert "UNAUTHENTICATED" in after
    assert '"record"' not in after


def test_the_limit_on_an_answer_is_for_each_event(api, factory, monkeypatch):
    with watcher(api, factory, factory.token()) as watch:
        monkeypatch.setattr(limits, "ANSWER_BYTES", 2 * len(watch("first")))

        assert not any("TOO_LARGE" in watch(str(n)) for n in range(5))
