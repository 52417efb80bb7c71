"""When a snapshot is written, and when the site is told."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler

import pytest
import sqlalchemy as sa
from pydantic import SecretStr

from models.common.clock import now
from models.database.shared_values import find_shared_value
from models.snapshot.documents import INDEX_KEY
from models.snapshot.schedule import SWITCHED_AT, queue_snapshot_if_outdated, schedule_snapshot
from models.tables.publishing import Job, SnapshotChange
from tests.support.snapshot_changes import let_time_pass, on_sqlite, reachable
from tests.support.snapshots import claim_snapshot, sync_snapshot
from tests.support.web import answering


@pytest.fixture
def checkout(checkout, request, tmp_path):
    """An empty catalog for the tests that ask for one."""
    if not getattr(request, "param", False):
        return checkout
    (tmp_path / "empty/test-cases").mkdir(parents=True)
    return tmp_path / "empty"


def test_an_idle_tick_is_one_read(cabinet):
    sync_snapshot(cabinet)
    statements = []
    sa.event.listen(
        cabinet.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2])
    )

    schedule_snapshot(cabinet.db, coalesce_seconds=5)

    assert [each.split()[0] for each in statements if each != "BEGIN"] == ["SELECT"]


def test_many_workers_add_one_job(factory, cabinet):
    together = threading.Barrier(8)

    def tick(_):
        together.wait()
        schedule_snapshot(cabinet.db, coalesce_seconds=5)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(tick, range(8)))

    [job] = factory.rows(Job)
    assert (job.lane, job.due_at <= now()) == ("snapshot", True)


@on_sqlite
def test_a_change_soon_after_a_switch_waits(factory, cabinet):
    sync_snapshot(cabinet)
    factory.published()

    schedule_snapshot(cabinet.db, coalesce_seconds=3600)

    with cabinet.db.read() as session:
        switched_at = datetime.fromisoformat(find_shared_value(session, SWITCHED_AT))
    [job] = factory.rows(Job)
    assert job.due_at == job.offer_at == switched_at + timedelta(hours=1)


@on_sqlite
@pytest.mark.parametrize("checkout", [True], indirect=True)
def test_an_empty_cabinet_gets_an_empty_snapshot_once(factory, cabinet):
    queue_snapshot_if_outdated(cabinet)
    snapshot = sync_snapshot(cabinet)
    queue_snapshot_if_outdated(cabinet)

    assert (snapshot.runs(), snapshot.cases(), snapshot.models()) == ([], (), ())
    assert len(reachable(cabinet)) == 4
    assert factory.rows(SnapshotChange) == []


@on_sqlite
def test_a_start_fills_a_new_bucket(factory, cabinet):
    factory.published()
    sync_snapshot(cabinet)
    before = reachable(cabinet)
    cabinet.public.delete(before)

    queue_snapshot_if_outdated(cabinet)
    sync_snapshot(cabinet)

    assert reachable(cabinet) | {INDEX_KEY: b""} == before | {INDEX_KEY: b""}


@on_sqlite
def test_a_start_on_another_port_moves_the_links(factory, cabinet):
    run_id = factory.report(state="timed_out")
    factory.mark_published(run_id, playable_build="build:one")
    sync_snapshot(cabinet)
    moved = replace(cabinet, links=replace(cabinet.links, builds_domain="localhost:9000"))

    queue_snapshot_if_outdated(moved)

    assert (
        sync_snapshot(moved).find_run(run_id).links.playable_build == "http://one.localhost:9000/"
    )


@on_sqlite
def test_a_failing_hook_is_retried_and_undoes_nothing(factory, cabinet, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    statuses, seen = [500, 200], []

    class Site(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((self.path, cabinet.public.exists(INDEX_KEY)))
            self.send_response_only(statuses.pop(0))
            self.end_headers()

    with answering(Site) as url:
        hook = {"site_deploy_hook_url": SecretStr(f"{url}/very-secret")}
        hooked = replace(cabinet, settings=cabinet.settings.model_copy(update=hook))
        factory.published()
        index = sync_snapshot(hooked).index
        assert (index.run_count, len(seen), claim_snapshot(hooked)) == (1, 1, None)

        let_time_pass(hooked)
        assert sync_snapshot(hooked).index == index

    let_time_pass(hooked)
    assert claim_snapshot(hooked) is None
    assert seen == [("/very-secret", True)] * 2
    assert "very-secret" not in "".join([*capsys.readouterr(), caplog.text])
