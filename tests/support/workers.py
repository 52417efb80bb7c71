"""Real workers, for as long as a test needs them."""

import time
from contextlib import contextmanager

import sqlalchemy as sa
from sqlmodel import col, select

from jobs.worker.workers import Workers
from models.common.clock import format_timestamp, now
from models.common.enums import SurfaceState
from models.snapshot.schedule import HOOK_DUE_AT
from models.tables.publishing import Job, SharedValue, SnapshotChange, Surface


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return found


@contextmanager
def running_workers(cabinet, **options):
    workers = Workers(cabinet, **options)
    workers.start()
    try:
        yield workers
    finally:
        workers.stop()


def is_idle(db):
    """Whether no job is left, no surface waits for one, and the snapshot is current."""
    is_due = (col(Surface.due_at) <= now()) | (col(Surface.state) == SurfaceState.REMOVING)
    waiting = (select(Job.id), select(SnapshotChange.id), select(Surface.id).where(is_due))
    with db.read() as session:
        return not any(session.exec(each).first() for each in waiting)


def skip_waits(db):
    """Make every job and surface that is waiting out a backoff due now."""
    waiting = sa.update(Job).where(col(Job.lease_token).is_(None), col(Job.due_at) > now())
    failing = sa.update(Surface).where(col(Surface.error).is_not(None), col(Surface.due_at) > now())
    with db.write() as session:
        session.exec(waiting.values(due_at=now(), offer_at=now()))
        session.exec(failing.values(due_at=now()))


def drain(cabinet, *, patient=True, **options):
    """Run workers until all is done. Unless `patient`, retries follow each other at once."""

    def is_done():
        if not patient:
            skip_waits(cabinet.db)
        return is_idle(cabinet.db)

    with running_workers(cabinet, **options):
        wait_until(is_done)


def skip_hook_wait(db):
    """Make the call of the site's hook due now, if one is owed."""
    with db.write() as session:
        session.exec(
            sa.update(SharedValue).filter_by(name=HOOK_DUE_AT).values(value=format_timestamp(now()))
        )
