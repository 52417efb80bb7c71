"""Lets long work, and the programs that it runs, notice that its job is no longer ours."""

import threading
import time
from contextvars import ContextVar

from models.database import Database
from models.operations.leases import Lease, LeaseLost, renew_lease


class Tenure:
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


current_tenure: ContextVar[Tenure | None] = ContextVar("current_tenure", default=None)


def check_uninterrupted() -> None:
    if tenure := current_tenure.get():
        tenure.check()


def pause(seconds: float) -> None:
    if tenure := current_tenure.get():
        tenure.lost.wait(seconds)
        tenure.check()
    else:
        time.sleep(seconds)
