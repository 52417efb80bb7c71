"""Publishing at once, again, in preview and in reverse."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from jobs.hosts.embedded import EmbeddedBuilds
from models.common.clock import in_seconds
from models.common.enums import AuditAction, PublicationStatus
from models.publishing import requests
from models.publishing.progress import postpone_task
from models.snapshot.reader import Snapshot
from models.tables.accounts import AuditEntry
from models.tables.publishing import ReleaseTask
from tests.support.released import (
    build_path,
    make_key,
    queue_publish,
    read_folder,
    repository_path,
    run_git,
)
from tests.support.runs import GAME_FILES
from tests.support.workers import drain, is_idle, running_workers, wait_until

pytestmark = pytest.mark.slow


def hosted(settings):
    """Every file on the source and build hosts, with the time when it was written."""
    paths = (p for host in ("source", "builds") for p in settings.public_dir.glob(f"{host}/**/*"))
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


def request_withdrawal(factory, run_id):
    return requests.request_withdrawal(factory.db, run_id, "A mistake.", by=factory.caller())


def test_twenty_simultaneous_publishes_make_one_release(cabinet, factory):
    run_id = factory.report(state="timed_out")
    factory.caller()
    with ThreadPoolExecutor(20) as pool:
        task_ids = set(pool.map(factory.request_publish, [run_id] * 20))

    with running_workers(cabinet):
        drain(cabinet)

    [task] = factory.rows(ReleaseTask)
    assert (task_ids, task.attempts) == ({task.id}, 1)
    assert [e.action for e in factory.rows(AuditEntry)].count(AuditAction.RUN_PUBLISHED) == 1
    run, settings = factory.run(run_id), cabinet.settings
    assert [*settings.public_dir.glob("source/*")] == [repository_path(settings, run)]
    assert [*settings.public_dir.glob("builds/*")] == [build_path(settings, run)]


@pytest.mark.parametrize("database", ["postgresql"])
def test_runs_that_share_a_short_id_get_a_repository_each(cabinet, factory):
    run_ids = [queue_publish(factory, f"run-{n}", model="模型")[0] for n in range(4)]

    drain(cabinet)

    runs = [factory.run(run_id) for run_id in run_ids]
    assert len({run.source_repo for run in runs}) == len({r.playable_build for r in runs}) == 4
    for run in runs:
        log = run_git("-C", repository_path(cabinet.settings, run), "log", "--format=%s")
        assert log.decode() == f"Release run {run.id}\n"


@pytest.mark.parametrize("database", ["sqlite"])
def test_republish_changes_nothing_until_it_redacts_more(publish, cabinet, factory, monkeypatch):
    settings, secret = cabinet.settings, secrets.token_hex(12)
    first, _ = publish(files=GAME_FILES | {"implementation/dist/a.js": f"use('{secret}')"})
    before = hosted(settings)

    unchanged = factory.request_publish(first.id)
    drain(cabinet)
    assert factory.row(ReleaseTask, unchanged).status is PublicationStatus.SUCCEEDED
    assert (factory.run(first.id), hosted(settings)) == (first, before)

    monkeypatch.setenv("SAMPLE_API_KEY", secret)
    changed = factory.request_publish(first.id)
    seen = []

    def look():
        linked = Snapshot(cabinet.public.stream).find_run(first.id).links.playable_build
        is_new = linked != cabinet.links.public(first.playable_build)
        seen.append((is_new, build_path(settings, first).exists()))

    drain(cabinet, after_snapshot=look)

    second, repository = factory.run(first.id), repository_path(settings, first)
    assert (True, True) in seen, "The old build went before the snapshot linked to the new."
    assert (second.source_repo, second.published_at) == (first.source_repo, first.published_at)
    assert run_git("-C", repository, "rev-list", "--all").decode().split() == [second.commit_id]
    objects = run_git("-C", repository, "cat-file", "--batch-all-objects", "--batch")
    assert b"use('[REDACTED]')" in objects
    assert secret.encode() not in objects
    assert [*settings.public_dir.glob("builds/*")] == [build_path(settings, second)]
    assert (build_path(settings, second) / "a.js").read_text() == "use('[REDACTED]')"
    assert any("Revoke" in note for note in factory.row(ReleaseTask, changed).report.notes)


def test_preview_sends_nothing_and_tells_what_the_release_then_does(cabinet, factory):
    run_id = factory.report(files=GAME_FILES | {"implementation/dist/a.js": make_key()})
    task_id = requests.request_preview(cabinet.db, run_id, by=factory.caller())

    drain(cabinet)

    preview = factory.row(ReleaseTask, task_id).report
    assert hosted(cabinet.settings) == {}
    assert run_id not in repr(read_folder(cabinet.settings.public_dir))
    assert factory.run(run_id).publication_status is None
    factory.review(run_id)
    publication = factory.request_publish(run_id)
    drain(cabinet)
    assert factory.row(ReleaseTask, publication).report == replace(preview, files=())
    build = read_folder(build_path(cabinet.settings, factory.run(run_id)))
    foreseen = {file.path: file.size for file in preview.files if file.exit == "build"}
    assert foreseen == {path: len(content) for path, content in build.items()}


def test_withdrawal_leaves_no_public_trace_and_can_be_undone(publish, cabinet, factory):
    kept, _ = publish("twin-1")
    before = hosted(cabinet.settings)
    run, _ = publish("twin-2")
    task_id = request_withdrawal(factory, run.id)
    status_at_rebuild = []

    def rebuild():
        if Snapshot(cabinet.public.stream).find_run(run.id) is None:
            status_at_rebuild.append(factory.row(ReleaseTask, task_id).status)

    drain(cabinet, after_snapshot=rebuild)

    withdrawal = factory.row(ReleaseTask, task_id)
    assert status_at_rebuild[0] is not withdrawal.status is PublicationStatus.SUCCEEDED
    assert withdrawal.attempts == 1
    assert any("cannot be recalled" in note for note in withdrawal.report.notes)
    assert run.id not in repr(read_folder(cabinet.settings.public_dir))
    assert (hosted(cabinet.settings), factory.run(kept.id)) == (before, kept)

    factory.request_publish(run.id)
    drain(cabinet)
    again = factory.run(run.id)
    assert (again.source_repo, again.commit_id) == (run.source_repo, run.commit_id)
    assert (build_path(cabinet.settings, again) / "index.html").exists()


@pytest.mark.parametrize("is_waiting_already", [True, False])
def test_withdrawal_does_not_wait_for_a_publications_retry(cabinet, factory, is_waiting_already):
    run_id, publication = queue_publish(factory, state="hung")
    lease = factory.claim(publication)
    if not is_waiting_already:
        request_withdrawal(factory, run_id)
    postpone_task(cabinet.db, lease, "A host is away.", until=in_seconds(3600), counted=True)
    withdrawal = request_withdrawal(factory, run_id)

    drain(cabinet)

    assert factory.row(ReleaseTask, publication).status is PublicationStatus.FAILED
    assert factory.row(ReleaseTask, withdrawal).status is PublicationStatus.SUCCEEDED


def test_withdrawal_overtakes_a_publication_under_way(cabinet, factory, monkeypatch):
    deploy, arrived, go_on = EmbeddedBuilds.deploy, threading.Event(), threading.Event()

    def deploy_slowly(*arguments, **options):
        arrived.set()
        go_on.wait()
        return deploy(*arguments, **options)

    monkeypatch.setattr(EmbeddedBuilds, "deploy", deploy_slowly)
    run_id, publication = queue_publish(factory)
    with running_workers(cabinet):
        wait_until(arrived.is_set)
        withdrawal = request_withdrawal(factory, run_id)
        go_on.set()
        wait_until(lambda: is_idle(cabinet.db))

    assert "withdrawn" in factory.row(ReleaseTask, publication).error
    assert factory.row(ReleaseTask, withdrawal).status is PublicationStatus.SUCCEEDED
    assert not factory.run(run_id).published
    assert hosted(cabinet.settings) == {}
