"""A worker that is frozen past its lease, and one that is asked to stop."""

import json
import math
import signal
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from tests.support.cluster.operator import GAME, SOURCE_ONLY, STATISTIC
from tests.support.cluster.workers import SHORT_LEASE
from tests.support.workers import wait_until

_OPEN_TRANSACTIONS = sa.text(
    "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
    " AND state <> 'idle' AND pid <> pg_backend_pid()"
)


def freeze(cluster, worker):
    """Between transactions, since PostgreSQL would wait a minute before it ended one."""

    def try_to_freeze():
        worker.popen.send_signal(signal.SIGSTOP)
        wait_until(lambda: read_process(worker.popen.pid)[0] == "T")
        with cluster.db.read() as session:
            if not session.scalar(_OPEN_TRANSACTIONS):
                return True
        worker.popen.send_signal(signal.SIGCONT)
        return False

    wait_until(try_to_freeze)


def read_process(pid):
    """Its state and its parent."""
    state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    return state, int(parent)


def has_live_children(pid):
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            state, parent = read_process(folder.name)
            if parent == pid and state != "Z":
                return True
    return False


def kinds_given_up(log):
    entries = (json.loads(line) for line in log.splitlines(keepends=True) if line.endswith("}\n"))
    return {entry["kind"] for entry in entries if "taken over" in entry["event"]}


def test_worker_frozen_past_its_lease_undoes_nothing_that_happened_meanwhile(
    cluster, operator, settle
):
    [sleeper] = cluster.workers.scale_to(1, **SHORT_LEASE)
    deploying, pushing, creating, listing = map(
        operator.report, (GAME, SOURCE_ONLY, SOURCE_ONLY, STATISTIC)
    )
    holds = [cluster.cloudflare.hold("upload_token", times=math.inf)]
    operator.publish(deploying)
    holds[0].wait()
    holds += [
        cluster.github.hold("advertise", times=math.inf, about=pushing[:8]),
        cluster.github.hold("create", times=math.inf, about=creating),
        cluster.r2.hold("put", times=math.inf, about=listing),
    ]
    operator.publish(pushing, creating, listing)
    for hold in holds:
        hold.wait()

    freeze(cluster, sleeper)
    logged = len(sleeper.stderr)
    for hold in holds:
        hold.times = 0
    for run_id in (deploying, pushing, listing):
        operator.withdraw(run_id)
    cluster.workers.add(1, **SHORT_LEASE)
    settle()

    # Its git and wrangler have to be dead by now, or they would upload once the hosts answer.
    wait_until(lambda: not has_live_children(sleeper.popen.pid))
    cluster.heal()
    wait_until(lambda: any(listing.encode() in data for data in cluster.reader.objects.values()))
    sleeper.popen.send_signal(signal.SIGCONT)
    wait_until(lambda: kinds_given_up(sleeper.stderr[logged:]) >= {"publish", "snapshot"})
    wait_until(lambda: all(listing.encode() not in d for d in cluster.reader.objects.values()))
    settle()


def test_sigterm_hands_back_work_that_outlasts_the_grace(cluster, operator, settle):
    [worker] = cluster.workers.scale_to(1, **SHORT_LEASE)
    stalled = cluster.cloudflare.stall("create", times=math.inf, after=True)
    run_id = operator.publish_new(GAME)
    stalled.wait()

    worker.popen.terminate()

    assert cluster.workers.await_exit(worker) == 0
    publication = operator.publication(run_id)
    assert (publication["status"], publication["step"]) == ("QUEUED", "deploy")
    cluster.heal()
    cluster.workers.scale_to(1)
    settle()


def test_sigterm_finishes_the_work_in_hand_and_takes_no_more(cluster, operator, settle):
    [worker] = cluster.workers.scale_to(1)
    held = cluster.github.hold("receive", after=True)
    in_hand = operator.publish_new(SOURCE_ONLY)
    held.wait()

    worker.popen.terminate()
    worker.wait_for("stopping")
    later = operator.publish_new(STATISTIC)
    held.release()

    assert cluster.workers.await_exit(worker) == 0
    assert operator.run(in_hand)["published"]
    assert operator.publication(later)["status"] == "QUEUED"
    cluster.workers.scale_to(1)
    settle()
