from datetime import timedelta

import httpx
import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from app.server import running
from models.common.clock import in_seconds, now
from models.config.settings import Bind
from models.publishing import progress
from models.publishing.metrics import read_queue_metrics
from models.tables.publishing import Job, SnapshotChange
from tests.support.released import queue_publish
from tests.support.snapshots import sync_snapshot


@pytest.fixture
def overrides():
    return {"reads": "accounts"}


def scrape(cabinet, **headers):
    answer = httpx.get(f"{cabinet.settings.backend_bind.url}/metrics", headers=headers)
    families = text_string_to_metric_families(answer.raise_for_status().text)
    return {
        " ".join([sample.name.removeprefix("tcab_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def begin(factory):
    lease = factory.claim(queue_publish(factory)[1])
    progress.begin_task(factory.db, lease)
    return lease


def test_every_process_counts_the_queue_alike_and_its_own_requests(served, api, factory):
    factory.published()
    factory.published(state="hung", files=None)
    queue_publish(factory)
    queue_publish(factory)
    begin(factory)
    progress.postpone_task(factory.db, begin(factory), "Later.", until=in_seconds(99), counted=True)
    progress.fail_task(factory.db, begin(factory), "No.")
    api.ask("{ __typename }")
    any_port = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))
    expected = {
        "database_up": 1,
        "queue_jobs publish waiting": 2,
        "queue_jobs publish running": 1,
        "queue_jobs publish delayed": 1,
        "queue_jobs withdraw waiting": 0,
        "publications queued": 3,
        "publications running": 1,
        "publications failed": 1,
        "published_runs": 2,
    }

    apart = any_port | {"data_dir": served.settings.data_dir.with_name("other")}
    with running(served.settings.model_copy(update=apart), workers=False) as other:
        first, second = scrape(served), scrape(other, host="api:8787")

    for found in (first, second):
        assert {name: found[name] for name in expected} == expected
    assert [found["request_seconds_count graphql"] for found in (first, second)] == [1, 0]
    assert first["request_seconds_sum graphql"] > 0


def test_ages_are_those_of_the_oldest_work_and_end_with_it(served, factory):
    queue_publish(factory)
    with factory.db.write() as session:
        session.exec(sa.update(Job).values(created_at=now() - timedelta(days=2)))
        session.exec(sa.update(SnapshotChange).values(at=now() - timedelta(days=3)))
    queue_publish(factory)
    factory.published()

    behind = scrape(served)
    sync_snapshot(served)
    current = scrape(served)

    assert behind["queue_age_seconds publish waiting"] // 86400 == 2
    assert behind["snapshot_lag_seconds"] // 86400 == 3
    assert (current["snapshot_lag_seconds"], current["snapshot_changes"]) == (0, 0)


def test_unsettled_surfaces_are_counted_and_a_removal_is_stuck_by_age_too(served, factory):
    factory.mark_surface("fresh", "build", "removing")
    factory.mark_surface("old", "build", "removing", changed_at=now() - timedelta(hours=1))
    factory.mark_surface("refused", "repository", "removing", stuck=True, error="401")
    factory.mark_surface("hidden", "repository", "missing")
    factory.mark_surface("lost", "build", "untracked")
    factory.mark_surface("ageing", "build", "public", stuck=True, error="403")
    factory.mark_surface("fine", "build", "public")
    factory.mark_surface("gone", "build", "removed")

    found = scrape(served)

    prefixes = ("removals", "surfaces", "renewals")
    assert {name: n for name, n in found.items() if n and name.startswith(prefixes)} == {
        "removals_pending build": 2,
        "removals_pending repository": 1,
        "removals_stuck build": 1,
        "removals_stuck repository": 1,
        "surfaces_missing repository": 1,
        "surfaces_untracked build": 1,
        "renewals_failing build": 1,
    }
    assert found["removals_stuck snapshot"] == 0


@pytest.mark.parametrize("database", ["sqlite"])
def test_metrics_name_no_run_model_or_account(api, factory):
    queue_publish(factory, "hidden-run", model="hidden/model")
    factory.token("reviewer-hidden")

    text = api.http.get("/metrics").text

    assert 'tcab_publications{status="queued"} 1.0' in text
    assert "hidden" not in text
    assert "rally" not in text


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_database_that_is_away_is_a_figure_and_no_error(served, postgres):
    postgres.stop()
    try:
        found = scrape(served)
    finally:
        postgres.start()

    assert found["database_up"] == 0
    assert "published_runs" not in found


@pytest.mark.parametrize("database", ["sqlite"])
def test_no_figure_reads_every_run_or_task(cabinet):
    plans = []

    @sa.event.listens_for(cabinet.db.engine, "before_cursor_execute")
    def explain(_connection, cursor, statement, parameters, *_):
        if statement.startswith("SELECT"):
            plans.extend(
                row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            )

    read_queue_metrics(cabinet.db)

    large = ("SCAN run", "SCAN release_task", "SCAN surface")
    scans = [plan for plan in plans if plan.startswith(large)]
    assert [scan.split()[-1] for scan in scans] == ["run_failed", "surface_unsettled"]
