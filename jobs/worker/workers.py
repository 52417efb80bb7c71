"""One process's workers: a Dramatiq actor for each kind of job, their threads and upkeep."""

import threading
import time
from collections.abc import Callable

import structlog
from dramatiq import Actor, Broker, Worker, actor

from jobs.context import GalleryRebuild, HostChecks, WorkerContext, open_hosts
from jobs.failures import OutageLog
from jobs.redaction.scrubber import POLICY_VERSION, open_scrubber
from jobs.release.convergence import converge
from jobs.release.publication import preview, publish
from jobs.release.reconciliation import reconcile
from jobs.scratch import sweep_scratch
from jobs.snapshot.writer import write_snapshot
from jobs.worker.attempts import Runner, Work
from jobs.worker.dramatiq_internals import announce_boot, stop_taking_messages
from jobs.worker.relay import Relay, open_broker
from models.cabinet import Cabinet
from models.common.enums import JobKind
from models.job_queue import Lease, offer_all_again
from models.publishing.reconciliation import schedule_reconciliation
from models.publishing.requests import restage_outdated

GRACE_SECONDS = 20
"""Inside the 30 seconds that Kubernetes leaves between SIGTERM and SIGKILL."""

_IDLE_MILLISECONDS = 100
_WIND_DOWN_SECONDS = 3
_RESTAGING_SECONDS = 1

log = structlog.get_logger()


def snapshot(context: WorkerContext, lease: Lease) -> None:
    context.gallery.watch(lambda: write_snapshot(context.cabinet, context.scrubber, lease))
    # The job has ended, so the workers' upkeep is what tries again.
    with OutageLog("following the snapshot", context.scrubber).survive():
        context.gallery.catch_up()


WORK: dict[JobKind, Work] = {
    JobKind.PUBLISH: publish,
    JobKind.PREVIEW: preview,
    JobKind.WITHDRAW: converge,
    JobKind.REMOVE_SOURCE: converge,
    JobKind.REMOVE_BUILD: converge,
    JobKind.RENEW: converge,
    JobKind.RECONCILE: reconcile,
    JobKind.SNAPSHOT: snapshot,
}


def declare_actors(broker: Broker, runner: Runner) -> dict[JobKind, Actor[[int], None]]:
    def declare(kind: JobKind) -> Actor[[int], None]:
        @actor(broker=broker, actor_name=kind.value, queue_name=kind.value)
        def run_job(job_id: int) -> None:
            runner.run(job_id, WORK[kind])

        return run_job

    return {kind: declare(kind) for kind in JobKind}


class Workers:
    """Start once and stop once. `after_snapshot` is called at start and after each switch."""

    def __init__(
        self, cabinet: Cabinet, *, after_snapshot: Callable[[], None] | None = None
    ) -> None:
        settings = cabinet.settings
        self._lease_seconds = settings.lease_seconds
        self._context = WorkerContext(
            cabinet,
            open_scrubber(settings),
            open_hosts(settings, cabinet.db),
            HostChecks(settings.lease_seconds),
            GalleryRebuild(after_snapshot),
        )
        self._broker, ping = open_broker(settings)
        wake = threading.Event()
        self._runner = Runner(self._context, after_job=wake.set)
        actors = declare_actors(self._broker, self._runner)
        self._relay = Relay(self._context, actors, wake=wake, ping=ping)
        # Each queue has threads of its own, so no backlog of publishes delays another kind.
        self._pools = [
            Worker(
                self._broker,
                queues={kind.value},
                worker_threads=settings.worker_threads if kind is JobKind.PUBLISH else 1,
                worker_timeout=_IDLE_MILLISECONDS,
            )
            for kind in JobKind
        ]
        self._stopped = threading.Event()
        self._upkeep = [
            self._repeat("following the snapshot", self._context.gallery.catch_up),
            self._repeat("sweeping", lambda: sweep_scratch(settings)),
            self._repeat("scheduling", lambda: schedule_reconciliation(cabinet.db)),
            self._repeat(
                "staging older releases again",
                lambda: restage_outdated(cabinet.db, POLICY_VERSION),
                seconds=_RESTAGING_SECONDS,
            ),
        ]

    def start(self) -> None:
        announce_boot(self._broker)
        for pool in self._pools:
            pool.start()
        for thread in (*self._upkeep, self._relay):
            thread.start()

    def stop(self, *, grace_seconds: float = GRACE_SECONDS) -> None:
        """Finish the work in hand, or after `grace_seconds` hand it back at no cost in retries."""
        self._relay.stop()
        working = [thread for pool in self._pools for thread in stop_taking_messages(pool)]
        log.info("stopping once the work in hand is done")
        _join(working, min(grace_seconds, self._lease_seconds))
        self._stopped.set()
        with OutageLog("handing work back", self._context.scrubber).survive():
            self._runner.close()
            _join([self._relay, *self._upkeep, *working], _WIND_DOWN_SECONDS)
            # The in-process broker takes its messages with it.
            offer_all_again(self._context.cabinet.db)
        with OutageLog("leaving the broker", self._context.scrubber).survive():
            for pool in self._pools:
                pool.stop(timeout=2 * _IDLE_MILLISECONDS)
        self._context.hosts.close()

    def _repeat(
        self, task: str, call: Callable[[], None], seconds: float | None = None
    ) -> threading.Thread:
        def loop() -> None:
            outage = OutageLog(task, self._context.scrubber)
            while not self._stopped.is_set():
                with outage.survive():
                    call()
                self._stopped.wait(seconds or self._lease_seconds)

        return threading.Thread(target=loop, name=task, daemon=True)


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
