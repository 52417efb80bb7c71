"""The jobs in one worker's hands: claims them, keeps their leases, and hands them back."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog

from jobs.runtime.attempts import Work, Workshop, attempt, put_off
from jobs.runtime.interruption import lease_lost
from jobs.runtime.outages import Outage
from models.clock import now
from models.operations.leases import Lease, LeaseLost, claim_job, renew_lease

log = structlog.get_logger()


class Runner:
    def __init__(self, shop: Workshop, *, after_job: Callable[[], None]) -> None:
        self._shop = shop
        self._db = shop.cabinet.db
        self._lease_seconds = shop.cabinet.settings.lease_seconds
        self._after_job = after_job
        self._in_hand: dict[Lease, threading.Event] = {}
        self._outage = Outage("claiming and recording jobs", shop.scrubber)

    def run(self, job_id: int, work: Work) -> None:
        """Safe to repeat. If the database fails here, the offer or the lease lapses."""
        with self._outage.survive():
            if lease := claim_job(self._db, job_id, lease_seconds=self._lease_seconds):
                with self._holding(lease):
                    attempt(self._shop, lease, work)
                self._after_job()

    def renew_leases(self) -> None:
        for lease, lost in self._in_hand.copy().items():
            try:
                renew_lease(self._db, lease, lease_seconds=self._lease_seconds)
            except LeaseLost:
                lost.set()

    def hand_back_all(self) -> None:
        """Interrupt the work in hand, and let another worker start on it at once."""
        in_hand = self._in_hand.copy()
        for lost in in_hand.values():
            lost.set()
        for lease in in_hand:
            with suppress(LeaseLost):
                put_off(self._db, lease, None, until=now(), counted=False)

    @contextmanager
    def _holding(self, lease: Lease) -> Iterator[None]:
        self._in_hand[lease] = lost = threading.Event()
        lease_lost.set(lost)
        names = {"job": lease.job_id, "kind": lease.kind.value, "attempt": lease.attempt}
        with structlog.contextvars.bound_contextvars(**names, errand=lease.errand_id):
            try:
                yield
            except LeaseLost:
                log.warning("job was taken over or handed back")
            finally:
                del self._in_hand[lease]
