"""Redis, PostgreSQL, the buckets, the site's hook and the disk fail under running workers."""

import math
import os
import resource
import signal
from contextlib import contextmanager

import pytest
import redis

from models.common.limits import MIB
from tests.support.cluster.operator import SOURCE_ONLY, STATISTIC
from tests.support.cluster.workers import SHORT_LEASE
from tests.support.disks import mounted_tmpfs
from tests.support.workers import wait_until


def wait_for_log(worker, text, *, since):
    wait_until(lambda: text in worker.stderr[since:])


@contextmanager
def full_disk(worker):
    """Leave the worker one MiB to write, and yield the words in which it should complain."""
    with mounted_tmpfs(worker.data_dir, MIB) as is_mounted:
        if is_mounted:
            yield "disk is full"
            return
    usual = resource.prlimit(worker.popen.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.popen.pid, resource.RLIMIT_FSIZE, (MIB, usual[1]))
    try:
        yield "File too large"
    finally:
        resource.prlimit(worker.popen.pid, resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("mishap", ["flush", "restart"])
def test_messages_that_redis_loses_are_sent_again(cluster, operator, settle, mishap):
    cluster.workers.scale_to(1, **SHORT_LEASE, TCAB_WORKER_THREADS=1)
    backlog = [operator.report(STATISTIC) for _ in range(4)]
    held = cluster.artifacts.hold("read", times=math.inf)
    operator.publish_new(SOURCE_ONLY)
    held.wait()
    operator.publish(*backlog)
    with redis.Redis.from_url(cluster.redis.url) as broker:
        wait_until(lambda: broker.llen("tcab:publish"))

    getattr(cluster.redis, mishap)()

    cluster.heal()
    settle()


def test_work_whose_outcome_a_crashed_postgresql_never_heard_is_repeated(cluster, operator, settle):
    workers = cluster.workers.scale_to(2, **SHORT_LEASE)
    logged = [len(worker.stderr) for worker in workers]
    holds = [
        cluster.github.hold("receive", times=math.inf, after=True),
        cluster.r2.hold("switch", times=math.inf, after=True),
    ]
    operator.publish(operator.report(SOURCE_ONLY), operator.report(STATISTIC))
    for hold in holds:
        hold.wait()
    operator.publish_new(SOURCE_ONLY)

    cluster.postgres.process.send_signal(signal.SIGQUIT)
    cluster.postgres.process.wait()
    try:
        cluster.heal()
        for worker, since in zip(workers, logged, strict=True):
            wait_for_log(worker, "failing, and will keep trying", since=since)
    finally:
        cluster.postgres.start()

    operator.publish_new(STATISTIC)
    settle()


def test_silent_buckets_and_hook_time_out_and_are_tried_again(cluster, operator, settle):
    cluster.workers.scale_to(1, **SHORT_LEASE)
    stalls = [
        cluster.artifacts.stall("read"),
        cluster.r2.stall("switch", after=True),
        cluster.site.stall("build"),
    ]

    operator.publish(operator.report(SOURCE_ONLY), operator.report(STATISTIC))

    for stalled in stalls:
        stalled.wait()
    settle(patient=False)


@pytest.mark.parametrize("status", [403, 429, 500])
def test_refusing_buckets_and_hook_are_named_and_tried_again(cluster, operator, settle, status):
    [worker] = cluster.workers.scale_to(1, **SHORT_LEASE)
    since = len(worker.stderr)
    cluster.artifacts.fail("read", status, times=math.inf)
    cluster.r2.fail("switch", status, times=math.inf)
    cluster.site.fail("build", status, times=math.inf)
    run_id = operator.report(SOURCE_ONLY)

    operator.publish(run_id, operator.report(STATISTIC))

    assert f"HTTP {status}" in wait_until(lambda: operator.publication(run_id)["error"])
    cluster.artifacts.heal()
    wait_for_log(worker, "Could not write 'index.json'", since=since)
    cluster.r2.heal()
    wait_for_log(worker, f'"HTTP {status}"', since=since)
    cluster.site.heal()
    settle(patient=False)


def test_full_disk_fails_the_release_by_name_before_anything_leaves(cluster, operator, settle):
    [worker] = cluster.workers.scale_to(1, **SHORT_LEASE)
    settle()
    run_id = operator.report(SOURCE_ONLY, {"implementation/notes.txt": os.urandom(MIB).hex()})
    requests = len(cluster.github.requests)

    def has_ended():
        cluster.skip_waits()
        return operator.publication(run_id)["status"] not in ("QUEUED", "RUNNING")

    with full_disk(worker) as error_output:
        operator.publish(run_id)
        wait_until(has_ended)

    failed = operator.publication(run_id)
    assert (failed["status"], failed["step"]) == ("FAILED", "stage")
    assert error_output in failed["error"]
    assert {each.method for each in cluster.github.requests[requests:]} <= {"GET"}
    operator.publish(run_id)
    settle()
