"""Tells the broker which of the database's jobs are due."""

import threading
import time
from collections.abc import Callable, Mapping

from dramatiq import Actor

from jobs.runtime.attempts import Workshop
from jobs.runtime.outages import Outage
from models.operations.leases import offer_jobs, recall_offers
from models.operations.snapshots import schedule_snapshot
from models.vocabulary import JobKind

POLL_SECONDS = 0.1
OUTAGE_POLL_SECONDS = 1
PING_SECONDS = 1


class Relay(threading.Thread):
    """`wake` makes it look again at once. `ping` raises while the broker is away."""

    def __init__(
        self,
        shop: Workshop,
        actors: Mapping[JobKind, Actor[[int], None]],
        *,
        wake: threading.Event,
        ping: Callable[[], object],
    ) -> None:
        super().__init__(name="relay", daemon=True)
        self._db = shop.cabinet.db
        self._settings = shop.cabinet.settings
        self._actors = actors
        self._wake = wake
        self._ping = ping
        self._ping_at = 0.0
        self._stopping = False
        self._outage = Outage("relaying jobs from the database to the broker", shop.scrubber)

    def run(self) -> None:
        offers_lost = True
        while not self._stopping:
            self._wake.clear()
            with self._outage.survive():
                self._tick(offers_lost)
            offers_lost = self._outage.is_ongoing
            self._wake.wait(OUTAGE_POLL_SECONDS if offers_lost else POLL_SECONDS)

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def _tick(self, offers_lost: bool) -> None:
        if offers_lost or time.monotonic() > self._ping_at:
            self._ping()
            self._ping_at = time.monotonic() + PING_SECONDS
        if offers_lost:
            recall_offers(self._db)
        schedule_snapshot(self._db, coalesce_seconds=self._settings.snapshot_coalesce_seconds)
        for job_id, kind in offer_jobs(self._db, lease_seconds=self._settings.lease_seconds):
            self._actors[kind].send(job_id)
