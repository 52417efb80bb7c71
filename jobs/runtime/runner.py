"""The jobs in one worker's hands: claims them, keeps their leases, and hands them back."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog

from jobs.runtime.attempts import Work, Workshop, attempt, put_off
from jobs.runtime.interruption import Tenure, current_tenure
from jobs.runtime.outages import Outage
from models.clock import now
from models.operations.leases import Lease, LeaseLost, claim_job

log = structlog.get_logger()


class Runner:
    def __init__(self, shop: Workshop, *, after_job: Callable[[], None]) -> None:
        self._shop = shop
        self._db = shop.cabinet.db
        self._lease_seconds = shop.cabinet.settings.lease_seconds
        self._after_job = after_job
        self._in_hand: set[Tenure] = set()
        self._is_closed = False
        self._outage = Outage("claiming and recording jobs", shop.scrubber)
        self._renewal_outage = Outage("renewing leases", shop.scrubber)

    def run(self, job_id: int, work: Work) -> None:
        """Safe to repeat. If the database fails here, the offer or the lease lapses."""
        with self._outage.survive():
            if lease := claim_job(self._db, job_id, lease_seconds=self._lease_seconds):
                with self._holding(lease):
                    if self._is_closed:
                        self._hand_back(lease)
                    else:
                        attempt(self._shop, lease, work)
                self._after_job()

    def close(self) -> None:
        """Interrupt the work in hand, and let another worker start on it at once."""
        self._is_closed = True
        in_hand = self._in_hand.copy()
        for tenure in in_hand:
            tenure.lost.set()
        for tenure in in_hand:
            self._hand_back(tenure.lease)

    def _hand_back(self, lease: Lease) -> None:
        with suppress(LeaseLost):
            put_off(self._db, lease, None, until=now(), counted=False)

    def _keep(self, tenure: Tenure) -> None:
        while not tenure.lost.wait(self._lease_seconds / 4):
            with self._renewal_outage.survive():
                tenure.renew()

    @contextmanager
    def _holding(self, lease: Lease) -> Iterator[None]:
        tenure = Tenure(self._db, lease, self._lease_seconds)
        self._in_hand.add(tenure)
        current_tenure.set(tenure)
        # One for each job: a snapshot keeps its row locked for as long as the bucket takes.
        threading.Thread(target=self._keep, args=[tenure], name="heartbeat", daemon=True).start()
        names = {"job": lease.job_id, "kind": lease.kind.value, "attempt": lease.attempt}
        with structlog.contextvars.bound_contextvars(**names, errand=lease.errand_id):
            try:
                yield
            except LeaseLost:
                log.warning("job was taken over or handed back")
            finally:
                tenure.lost.set()
                self._in_hand.remove(tenure)
