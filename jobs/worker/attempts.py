"""Runs one attempt at a job: claims it, keeps its lease, and decides what its end means."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import structlog

from jobs.context import WorkerContext
from jobs.failures import OutageLog, Postponed, explain
from jobs.hosts.interfaces import HostRefusal, RateLimited
from jobs.lease import HeldLease
from models.common.clock import in_seconds, now
from models.common.refusals import Refusal
from models.database.connection import Database
from models.job_queue import Lease, LeaseLost, claim_job, release_job
from models.publishing.progress import MustRestart, fail_task, postpone_task
from models.publishing.rate_limits import note_rate_limit
from models.publishing.run_secrets import read_secrets
from models.publishing.surfaces import retry_surface

TASK_ATTEMPTS = 8

_KEEPS_DYING = (
    f"Gave up after {TASK_ATTEMPTS} attempts: the worker died or froze during the last one. "
    "Check the workers' logs and memory limit, then try again."
)

log = structlog.get_logger()


Work = Callable[[WorkerContext, Lease], None]


def attempt(context: WorkerContext, lease: Lease, work: Work) -> None:
    """Do `work`, which ends its job if all goes well. Otherwise fail the job, or put it off."""
    if _is_past_last(lease, lease.attempt):
        log.error("job failed", error=_KEEPS_DYING)
        fail_task(context.cabinet.db, lease, _KEEPS_DYING)
        return
    try:
        work(context, lease)
    except LeaseLost:
        raise
    except Postponed as wait:
        postpone(context.cabinet.db, lease, wait.why, until=wait.until, counted=False)
    except MustRestart:
        postpone(context.cabinet.db, lease, None, until=now(), counted=False)
    except Exception as error:
        _settle_failure(context, lease, error)
    else:
        log.info("job done")


def postpone(
    db: Database,
    lease: Lease,
    why: str | None,
    *,
    until: datetime,
    counted: bool,
    refused: bool = False,
) -> None:
    if lease.task_id is not None:
        postpone_task(db, lease, why, until=until, counted=counted)
    elif lease.surface is not None:
        retry_surface(db, lease, why, at=until, counted=counted, refused=refused)
    else:
        with db.write() as session:
            release_job(session, lease, until=until, counted=counted)


def backoff_seconds(attempts: int, lease_seconds: float) -> float:
    """From 5 seconds, doubling to 5 minutes, under the default lease."""
    return lease_seconds * min((1 << min(attempts, 10)) / 12, 10)


def _settle_failure(context: WorkerContext, lease: Lease, error: Exception) -> None:
    db, scrubber = context.cabinet.db, context.scrubber
    if lease.run_id is not None:
        scrubber = scrubber.knowing(read_secrets(db, lease.run_id))
    cause = explain(error, scrubber)
    counted = not isinstance(error, RateLimited)
    refused = isinstance(error, Refusal | HostRefusal)
    if (refused and lease.task_id is not None) or (
        counted and _is_past_last(lease, lease.attempt + 1)
    ):
        log.error("job failed", error=cause)
        fail_task(db, lease, cause)
        return
    if isinstance(error, RateLimited):
        until = note_rate_limit(db, error.host, until=in_seconds(error.seconds), grows=error.grows)
    else:
        until = in_seconds(backoff_seconds(lease.attempt, context.cabinet.settings.lease_seconds))
    log.warning("job will be retried", error=cause, at=until.isoformat())
    postpone(db, lease, cause, until=until, counted=counted, refused=refused)


def _is_past_last(lease: Lease, number: int) -> bool:
    """Only a publication or a preview is ever given up, since an operator can ask for it again."""
    return lease.task_id is not None and number > TASK_ATTEMPTS


class Runner:
    def __init__(self, context: WorkerContext, *, after_job: Callable[[], None]) -> None:
        self._context = context
        self._db = context.cabinet.db
        self._lease_seconds = context.cabinet.settings.lease_seconds
        self._after_job = after_job
        self._in_hand: set[HeldLease] = set()
        self._is_closed = False
        self._outage = OutageLog("claiming and recording jobs", context.scrubber)
        self._renewal_outage = OutageLog("renewing leases", context.scrubber)

    def run(self, job_id: int, work: Work) -> None:
        """Safe to repeat. If the database fails here, the offer or the lease lapses."""
        with self._outage.survive():
            if lease := claim_job(self._db, job_id, lease_seconds=self._lease_seconds):
                with self._holding(lease):
                    if self._is_closed:
                        self._release(lease)
                    else:
                        attempt(self._context, lease, work)
                self._after_job()

    def close(self) -> None:
        """Interrupt the work in hand, and let another worker start on it at once."""
        self._is_closed = True
        in_hand = self._in_hand.copy()
        for held in in_hand:
            held.lost.set()
        for held in in_hand:
            self._release(held.lease)

    def _release(self, lease: Lease) -> None:
        with suppress(LeaseLost):
            postpone(self._db, lease, None, until=now(), counted=False)

    @contextmanager
    def _holding(self, lease: Lease) -> Iterator[None]:
        held = HeldLease(self._db, lease, self._lease_seconds)
        self._in_hand.add(held)
        names = {"job": lease.job_id, "kind": lease.kind.value, "attempt": lease.attempt}
        with (
            held.heartbeat(self._renewal_outage.survive),
            structlog.contextvars.bound_contextvars(**names, task=lease.task_id),
        ):
            try:
                yield
            except LeaseLost:
                log.warning("job was taken over or handed back")
            finally:
                self._in_hand.remove(held)
