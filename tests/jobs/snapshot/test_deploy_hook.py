"""How often the site is built, and what it never waits with."""

import shutil
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from pydantic import SecretStr

from jobs.redaction.scrubber import open_scrubber
from models.common.clock import now
from models.snapshot import deploy_hook
from models.snapshot.documents import INDEX_KEY
from models.snapshot.schedule import request_rebuild
from tests.support.released import build_path, make_key, queue_publish
from tests.support.snapshot_changes import PNG, let_time_pass, with_proofs, withdraw
from tests.support.snapshots import sync_snapshot
from tests.support.standins.site import SiteStandIn
from tests.support.workers import drain

pytestmark = pytest.mark.slow


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def site(cabinet):
    with SiteStandIn(lambda: b"".join(cabinet.public.stream(INDEX_KEY))) as site:
        yield site


@pytest.fixture
def hooked(cabinet, site):
    """The cabinet with a hook, which has just been called."""
    [url] = site.environment.values()
    settings = cabinet.settings.model_copy(update={"site_deploy_hook_url": SecretStr(url)})
    sync_snapshot(hooked := replace(cabinet, settings=settings))
    assert site.count("build") == 1
    return hooked


def is_current(site, cabinet):
    return site.built_from == b"".join(cabinet.public.stream(INDEX_KEY))


def test_snapshots_that_follow_each_other_share_one_later_build(factory, hooked, site):
    for _ in range(3):
        factory.published()
        sync_snapshot(hooked)
    assert site.count("build") == 1

    let_time_pass(hooked)
    sync_snapshot(hooked)

    assert (site.count("build"), is_current(site, hooked)) == (2, True)


def test_a_withdrawal_does_not_wait(factory, hooked, site):
    run_id = factory.published()
    sync_snapshot(hooked)

    withdraw(factory, run_id)
    sync_snapshot(hooked)

    assert (site.count("build"), is_current(site, hooked)) == (2, True)


def test_a_newly_redacted_text_does_not_wait(factory, hooked, site, monkeypatch):
    secret = make_key()[-24:]
    factory.published(state="timed_out", detail=f"It said {secret}")
    sync_snapshot(hooked)

    monkeypatch.setenv("LEAKED_TOKEN", secret)
    request_rebuild(hooked.db)
    sync_snapshot(hooked, open_scrubber(hooked.settings))

    assert (site.count("build"), is_current(site, hooked)) == (2, True)


def test_media_that_leaves_the_snapshot_does_not_wait(factory, hooked, site, monkeypatch):
    factory.published(**with_proofs({"a.png": PNG}))
    sync_snapshot(hooked)

    monkeypatch.setattr("models.common.limits.SNAPSHOT_MEDIA_BYTES", 1)
    request_rebuild(hooked.db)
    sync_snapshot(hooked)

    assert (site.count("build"), is_current(site, hooked)) == (2, True)


def test_deleting_an_earlier_deployment_ends_the_wait(factory, hooked, site):
    run_id, _ = queue_publish(factory)
    drain(hooked)
    build = build_path(hooked.settings, factory.run(run_id))
    earlier = shutil.copytree(build, build.with_name(build.name[:-12] + "0" * 12))
    assert site.count("build") == 1

    factory.request_publish(run_id)
    drain(hooked)
    sync_snapshot(hooked)

    assert (earlier.exists(), is_current(site, hooked)) == (False, True)


def test_a_month_of_endless_changes_fits_the_free_plan():
    start, budget, calls = now(), deploy_hook.Budget(timedelta(minutes=5)), []
    at = used_until = start
    while at < start + timedelta(days=31):
        calls.append(at)
        used_until = budget.spend(used_until, at)
        at = budget.next_call_at(used_until, at)

    gaps = [later - earlier for earlier, later in pairwise(calls)]
    assert gaps[:48] == [timedelta(minutes=5)] * 48
    assert max(gaps) == timedelta(hours=2)
    assert 400 < len(calls) <= 420


def test_many_withdrawals_do_not_stop_the_site_for_days():
    at, budget = now(), deploy_hook.Budget(timedelta(minutes=5))
    used_until = at
    for _ in range(200):
        used_until = budget.spend(used_until, at)

    assert budget.next_call_at(used_until, at) == at + timedelta(hours=2)
