"""Writes and inspects a cabinet's snapshot without a worker."""

import sqlalchemy as sa

from jobs.redaction.scrubber import Scrubber
from jobs.snapshot.writer import write_snapshot
from models.common.clock import now
from models.job_queue import claim_job
from models.snapshot.reader import Snapshot
from models.snapshot.schedule import find_snapshot_job, schedule_snapshot
from models.tables.publishing import Job

SCRUBBER = Scrubber()


def claim_snapshot(cabinet):
    """Lease the snapshot's job, taking it from whoever holds it. None if there is no work."""
    schedule_snapshot(cabinet.db, coalesce_seconds=0)
    job = find_snapshot_job(cabinet.db)
    if job is None:
        return None
    with cabinet.db.write() as session:
        session.exec(sa.update(Job).filter_by(id=job.id).values(due_at=now()))
    return claim_job(cabinet.db, job.id, lease_seconds=3600)


def sync_snapshot(cabinet, scrubber=SCRUBBER) -> Snapshot:
    """Bring the snapshot up to date, and open it."""
    if lease := claim_snapshot(cabinet):
        write_snapshot(cabinet, scrubber, lease)
    return Snapshot(cabinet.public.stream)


def public_objects(cabinet) -> dict[str, bytes]:
    return {stored.key: cabinet.public.read(stored.key) for stored in cabinet.public.list("")}
