"""A rebuild that an operator asks for, and waits for."""

import time
from collections.abc import Callable
from contextlib import suppress

from jobs.failures import OutageLog
from jobs.lease import HeldLease
from jobs.redaction.scrubber import open_scrubber
from jobs.snapshot.writer import write_snapshot
from models.cabinet import Cabinet
from models.common.clock import now
from models.job_queue import Lease, LeaseLost, claim_job, release_job
from models.snapshot.schedule import (
    find_snapshot_job,
    is_change_pending,
    request_rebuild,
    schedule_snapshot,
)
from models.stores.buckets import StoreError
from models.tables.publishing import Job

WORKERS_FIRST_SECONDS = 3.0
_POLL_SECONDS = 0.1


def rebuild_snapshot(cabinet: Cabinet, *, say: Callable[[str], None]) -> None:
    """Queue a rebuild, and do it here only if no worker does.

    Workers go first: they know the credentials to redact and the address that links lead to.
    """
    settings, db = cabinet.settings, cabinet.db
    change_id = request_rebuild(db)
    say("The rebuild is queued.")
    while is_change_pending(db, change_id):
        schedule_snapshot(db, coalesce_seconds=settings.snapshot_coalesce_seconds)
        job = find_snapshot_job(db)
        if job and job.attempts > 1 and not job.lease_token and job.due_at > now():
            raise StoreError(
                "The workers cannot write the snapshot, and will keep trying. "
                "Their log says why, and so may `tcab doctor`."
            )
        if lease := _claim_if_left(cabinet, job):
            say("No worker took it, so it is done here.")
            with suppress(LeaseLost):
                _write_here(cabinet, lease)
        else:
            time.sleep(_POLL_SECONDS)


def _claim_if_left(cabinet: Cabinet, job: Job | None) -> Lease | None:
    if job is None or (now() - job.due_at).total_seconds() < WORKERS_FIRST_SECONDS:
        return None
    return claim_job(cabinet.db, job.id, lease_seconds=cabinet.settings.lease_seconds)


def _write_here(cabinet: Cabinet, lease: Lease) -> None:
    scrubber = open_scrubber(cabinet.settings)
    held = HeldLease(cabinet.db, lease, cabinet.settings.lease_seconds)
    try:
        with held.heartbeat(OutageLog("renewing the lease", scrubber).survive):
            write_snapshot(cabinet, scrubber, lease)
    except BaseException:
        with cabinet.db.write() as session:
            release_job(session, lease, until=now(), counted=False)
        raise
