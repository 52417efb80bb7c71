"""A job's lease as its holder sees it, so that long work notices when it has lost the job."""

import threading
import time
from contextvars import ContextVar

from models.database.connection import Database
from models.job_queue import Lease, LeaseLost, renew_lease


class HeldLease:
    """A lease as its holder knows it."""

    def __init__(self, db: Database, lease: Lease, seconds: float) -> None:
        self.lease = lease
        self.lost = threading.Event()
        self._db = db
        self._seconds = seconds
        self._renewed_at = time.monotonic()

    @property
    def may_send_until(self) -> float:
        """Ahead of the lease's end, so that a request has time to land before a takeover."""
        return self._renewed_at + self._seconds * 3 / 4

    def renew(self) -> None:
        asked_at = time.monotonic()
        try:
            renew_lease(self._db, self.lease, lease_seconds=self._seconds)
        except LeaseLost:
            self.lost.set()
        else:
            self._renewed_at = asked_at

    def check(self) -> None:
        # A process that wakes from a freeze must not act before its heartbeat has caught up.
        if time.monotonic() > self._renewed_at + self._seconds / 2:
            self.renew()
        if self.lost.is_set():
            raise LeaseLost


current_lease: ContextVar[HeldLease | None] = ContextVar("current_lease", default=None)


def check_lease() -> None:
    if held := current_lease.get():
        held.check()


def pause(seconds: float) -> None:
    if held := current_lease.get():
        held.lost.wait(seconds)
        held.check()
    else:
        time.sleep(seconds)
