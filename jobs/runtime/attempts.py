"""One attempt at a job, and what each way of ending it means for the next."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import structlog

from jobs.hosts.errors import HostRefusal, RateLimited
from jobs.hosts.opening import Hosts
from jobs.redaction.scrubber import Scrubber
from jobs.runtime.failures import NotYet, explain
from jobs.runtime.sequel import Sequel
from models.cabinet import Cabinet
from models.clock import in_seconds, now
from models.database import Database
from models.operations.host_holds import hold_host
from models.operations.leases import Lease, LeaseLost, hand_back
from models.operations.progress import MustRestart, fail_errand, find_run_id, postpone_errand
from models.operations.run_secrets import read_secrets
from models.refusals import Refusal

ERRAND_ATTEMPTS = 8

_KEEPS_DYING = (
    f"Gave up after {ERRAND_ATTEMPTS} attempts: the worker died or froze during the last one. "
    "Check the workers' logs and memory limit, then try again."
)

log = structlog.get_logger()


@dataclass(frozen=True)
class Workshop:
    """What every job works with."""

    cabinet: Cabinet
    scrubber: Scrubber
    hosts: Hosts
    sequel: Sequel


Work = Callable[[Workshop, Lease], None]


def attempt(shop: Workshop, lease: Lease, work: Work) -> None:
    """Do `work`, which ends its job if all goes well. Otherwise fail the job, or put it off."""
    if _is_past_last(lease, lease.attempt):
        log.error("job failed", error=_KEEPS_DYING)
        fail_errand(shop.cabinet.db, lease, _KEEPS_DYING)
        return
    try:
        work(shop, lease)
    except LeaseLost:
        raise
    except NotYet as wait:
        put_off(shop.cabinet.db, lease, wait.why, until=wait.until, counted=False)
    except MustRestart:
        put_off(shop.cabinet.db, lease, None, until=now(), counted=False)
    except Exception as error:
        _settle_failure(shop, lease, error)
    else:
        log.info("job done")


def put_off(db: Database, lease: Lease, why: str | None, *, until: datetime, counted: bool) -> None:
    if lease.errand_id is not None:
        postpone_errand(db, lease, why, until=until, counted=counted)
        return
    with db.write() as session:
        hand_back(session, lease, until=until, counted=counted)


def backoff_seconds(attempts: int, lease_seconds: float) -> float:
    """From 5 seconds, doubling to 5 minutes, under the default lease."""
    return lease_seconds * min((1 << min(attempts, 10)) / 12, 10)


def _settle_failure(shop: Workshop, lease: Lease, error: Exception) -> None:
    db, scrubber = shop.cabinet.db, shop.scrubber
    if lease.errand_id is not None:
        scrubber = scrubber.knowing(read_secrets(db, find_run_id(db, lease.errand_id)))
    cause = explain(error, scrubber)
    counted = not isinstance(error, RateLimited)
    hopeless = lease.errand_id is not None and isinstance(error, Refusal | HostRefusal)
    if hopeless or (counted and _is_past_last(lease, lease.attempt + 1)):
        log.error("job failed", error=cause)
        fail_errand(db, lease, cause)
        return
    if isinstance(error, RateLimited):
        until = hold_host(db, error.host, until=in_seconds(error.seconds))
    else:
        until = in_seconds(backoff_seconds(lease.attempt, shop.cabinet.settings.lease_seconds))
    log.warning("job will be retried", error=cause, at=until.isoformat())
    put_off(db, lease, cause, until=until, counted=counted)


def _is_past_last(lease: Lease, number: int) -> bool:
    """Nobody would ask for a snapshot again, so it is never given up."""
    return lease.errand_id is not None and number > ERRAND_ATTEMPTS
