"""The waits that all workers share, on a clock that the tests move."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from models.common.clock import now
from models.publishing.rate_limits import note_rate_limit, take_write_turn

MINUTE, SECOND = timedelta(minutes=1), timedelta(seconds=1)


@pytest.fixture
def overrides():
    return {}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=now())
    monkeypatch.setattr("models.publishing.rate_limits.now", lambda: clock.now)
    return clock


def test_a_limit_that_keeps_coming_back_grows_to_an_hour_and_starts_over_later(cabinet, clock):
    def wait_out():
        """Two workers meet the limit together, which counts once."""
        began = clock.now
        note_rate_limit(cabinet.db, "host", until=began + MINUTE, grows=True)
        clock.now = note_rate_limit(cabinet.db, "host", until=began + MINUTE, grows=True)
        return (clock.now - began) / MINUTE

    assert [wait_out() for _ in range(8)] == [1, 2, 4, 8, 16, 32, 60, 60]
    assert note_rate_limit(cabinet.db, "host", until=clock.now + MINUTE) == clock.now + MINUTE
    clock.now += 30 * MINUTE
    assert wait_out() == 1


def test_of_many_workers_one_writes_in_each_second(cabinet, clock):
    def take(_):
        return take_write_turn(cabinet.db, "host", 1, is_removal=False)

    for _ in range(2):
        with ThreadPoolExecutor(6) as pool:
            assert sorted(pool.map(take, range(6))) == [(False, 1)] * 5 + [(True, 0)]
        clock.now += SECOND


def test_removals_get_the_next_turns_however_many_publishes_wait(cabinet, clock):
    def take(*, is_removal):
        return take_write_turn(cabinet.db, "host", 1, is_removal=is_removal)

    for _ in range(20):
        take(is_removal=False)

    assert [take(is_removal=True) for _ in range(2)] == [(True, 1), (True, 2)]
    assert take(is_removal=False) == (False, 3)
    clock.now -= 60 * MINUTE
    assert take(is_removal=True) == (True, 1)
