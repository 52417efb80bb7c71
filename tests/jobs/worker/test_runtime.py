"""Leases, retries, outages and shutdown, with real workers and a stubborn piece of work."""

import errno
import os
import select
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace

import pytest
from pydantic import SecretStr
from structlog.testing import capture_logs

from jobs.hosts.interfaces import HostError
from jobs.hosts.programs import run_program
from jobs.lease import HeldLease, pause
from jobs.release.publication import publish
from jobs.scratch import scratch_folder, sweep_scratch
from jobs.worker import workers as worker_module
from jobs.worker.attempts import TASK_ATTEMPTS
from jobs.worker.workers import Workers
from models import job_queue
from models.common.enums import JobKind, PublicationStatus
from models.publishing import requests
from models.publishing.progress import begin_task
from models.stores.buckets import StoreError
from models.tables.publishing import Job, ReleaseTask
from tests.support.released import make_key, queue_publish
from tests.support.services.redis import RedisServer
from tests.support.workers import drain, is_idle, running_workers, skip_waits, wait_until

pytestmark = pytest.mark.slow

on_sqlite = pytest.mark.parametrize("database", ["sqlite"])
short_lease = pytest.mark.parametrize("overrides", [{"lease_seconds": 1}])


@pytest.fixture
def stuck(monkeypatch):
    """Publications begin and then wait, until the returned event is set."""
    go_on = threading.Event()

    def wait_then_publish(context, lease):
        begin_task(context.cabinet.db, lease)
        while not go_on.is_set():
            pause(0.02)
        publish(context, lease)

    monkeypatch.setitem(worker_module.WORK, JobKind.PUBLISH, wait_then_publish)
    return go_on


def wait_for_status(factory, task_id, status):
    wait_until(lambda: factory.row(ReleaseTask, task_id).status is status)


@on_sqlite
@pytest.mark.parametrize(
    ("make_error", "expected"),
    [
        (lambda key: HostError(f"{key} \0\ud800" + "x" * 9000), "[REDACTED] \ufffd\ufffdxxx"),
        (lambda key: OSError(errno.ENOSPC, key), "The worker's disk is full."),
        (lambda key: KeyError(key), "An unexpected error occurred. Look for"),
    ],
)
def test_lasting_failure_ends_with_its_scrubbed_cause(
    cabinet, factory, monkeypatch, make_error, expected
):
    key = make_key()

    def fail(*_):
        raise make_error(key)

    monkeypatch.setattr("jobs.release.publication.stage", fail)
    run_id, task_id = queue_publish(factory)

    with capture_logs() as logs:
        drain(cabinet, patient=False)

    task = factory.row(ReleaseTask, task_id)
    assert (task.status, task.step) == (PublicationStatus.FAILED, "stage")
    assert task.attempts == TASK_ATTEMPTS
    assert task.error.startswith(expected)
    assert key not in task.error + repr(logs)
    assert not factory.run(run_id).published


@pytest.mark.parametrize(("deaths", "published"), [(1, True), (TASK_ATTEMPTS, False)])
def test_dead_workers_job_is_taken_over_until_it_has_killed_too_many(
    cabinet, factory, deaths, published
):
    run_id, task_id = queue_publish(factory, state="hung")
    for _ in range(deaths):
        dead = factory.claim(task_id, lease_seconds=0)
        begin_task(cabinet.db, dead)

    drain(cabinet)

    assert factory.run(run_id).published is published
    assert ("died" in (factory.row(ReleaseTask, task_id).error or "")) is not published
    with pytest.raises(job_queue.LeaseLost):
        begin_task(cabinet.db, dead)


@short_lease
def test_lease_is_renewed_while_the_work_runs_even_beside_a_stalled_snapshot(
    cabinet, factory, stuck, monkeypatch
):
    is_switching = threading.Event()
    swap = cabinet.public.swap

    def swap_slowly(*arguments, **options):
        is_switching.set()
        stuck.wait()
        swap(*arguments, **options)

    monkeypatch.setattr(cabinet.public, "swap", swap_slowly)
    monkeypatch.setattr(HeldLease, "check", lambda held: None)
    factory.published(state="hung")
    _, task_id = queue_publish(factory, state="hung")
    with running_workers(cabinet):
        wait_for_status(factory, task_id, PublicationStatus.RUNNING)
        wait_until(is_switching.is_set)
        seen = set()

        def count_renewals():
            seen.update((job.lease_token, job.due_at) for job in factory.rows(Job) if job.task_id)
            return max(Counter(token for token, _ in seen).values()) - 1

        wait_until(lambda: count_renewals() >= 3)
        stuck.set()


def test_worker_that_wakes_past_its_lease_stops_before_its_next_act(cabinet, factory):
    _, task_id = queue_publish(factory, state="hung")
    sleeper = HeldLease(cabinet.db, factory.claim(task_id, lease_seconds=0), seconds=0)
    sleeper.check()

    assert factory.claim(task_id)

    with pytest.raises(job_queue.LeaseLost):
        sleeper.check()


@on_sqlite
def test_stop_hands_unfinished_work_back_uncounted(cabinet, factory, stuck):
    run_id, task_id = queue_publish(factory, state="hung")
    workers = Workers(cabinet)
    workers.start()
    wait_for_status(factory, task_id, PublicationStatus.RUNNING)

    workers.stop(grace_seconds=0)

    task = factory.row(ReleaseTask, task_id)
    assert (task.status, task.attempts) == (PublicationStatus.QUEUED, 0)
    stuck.set()
    drain(cabinet)
    assert factory.run(run_id).published


@on_sqlite
def test_withdrawal_and_snapshot_pass_a_backlog_of_publishes(cabinet, factory, stuck):
    public = factory.published(state="hung")
    backlog = [factory.report(state="hung", files=None) for _ in range(80)]
    requests.request_publish(cabinet.db, backlog, by=factory.caller())
    withdrawal = requests.request_withdrawal(cabinet.db, public, "A mistake.", by=factory.caller())
    workers = Workers(cabinet)
    workers.start()

    wait_for_status(factory, withdrawal, PublicationStatus.SUCCEEDED)

    workers.stop(grace_seconds=0)
    assert not any(factory.run(run_id).published for run_id in backlog)


@on_sqlite
@short_lease
def test_snapshot_and_what_follows_it_are_never_given_up(cabinet, factory, monkeypatch):
    swap, failures, calls = cabinet.public.swap, iter(range(TASK_ATTEMPTS + 2)), []

    def swap_at_last(*arguments, **options):
        if next(failures, None) is not None:
            raise StoreError("The bucket is away.")
        swap(*arguments, **options)

    def fail_once():
        if cabinet.public.exists("index.json"):
            calls.append(len(calls))
            assert calls != [0]

    monkeypatch.setattr(cabinet.public, "swap", swap_at_last)
    factory.published(state="hung")

    with running_workers(cabinet, after_snapshot=fail_once):
        wait_until(lambda: skip_waits(cabinet.db) or calls == [0, 1])

    assert next(failures, None) is None


@pytest.mark.parametrize("database", ["postgresql"])
def test_work_outlasts_a_redis_outage_which_is_logged_once(cabinet, factory):
    with RedisServer() as redis, capture_logs() as logs:
        settings = cabinet.settings.model_copy(update={"redis_url": SecretStr(redis.url)})
        redis.stop()
        run_id, _ = queue_publish(factory, state="hung")
        with running_workers(replace(cabinet, settings=settings)):
            wait_until(lambda: logs)
            redis.start()
            wait_until(lambda: is_idle(cabinet.db))

    assert factory.run(run_id).published
    events = [entry["event"] for entry in logs if "task" in entry]
    assert events == ["failing, and will keep trying", "working again"]


@on_sqlite
def test_killed_worker_takes_its_programs_with_it_and_its_scratch_is_swept(settings, tmp_path):
    script = (
        "from jobs.hosts.programs import run_program\n"
        "from jobs.scratch import scratch_folder\n"
        "from models.config.settings import Settings\n"
        "with scratch_folder(Settings()) as folder:\n"
        f"    command = ['sh', '-c', 'sleep 200 > {tmp_path}/pipe & wait']\n"
        "    run_program(command, cwd=folder, environment={})\n"
    )
    os.mkfifo(tmp_path / "pipe")
    environment = os.environ | {"TCAB_DATA_DIR": str(settings.data_dir)}
    with (
        subprocess.Popen([sys.executable, "-c", script], env=environment) as worker,
        (tmp_path / "pipe").open() as pipe,
        scratch_folder(settings) as in_use,
    ):
        sweep_scratch(settings)
        assert len([*in_use.parent.iterdir()]) == 2
        worker.kill()
        worker.wait()

        assert select.select([pipe], [], [], 60)[0] == [pipe]
        sweep_scratch(settings)
        assert [*in_use.parent.iterdir()] == [in_use]


def test_program_past_its_time_limit_is_stopped(tmp_path):
    with pytest.raises(HostError, match="sleep was stopped"):
        run_program(["sleep", "500"], cwd=tmp_path, environment={}, seconds=0.1)
