"""Opens Dramatiq's broker, and tells it which of the database's jobs are due."""

import threading
import time
from collections.abc import Callable, Mapping

import redis
from dramatiq import Actor, Broker
from dramatiq.brokers.redis import RedisBroker
from dramatiq.brokers.stub import StubBroker
from pydantic import SecretStr

from jobs.context import WorkerContext
from jobs.failures import OutageLog
from models.common.enums import JobKind
from models.config.settings import Settings
from models.job_queue import offer_all_again, offer_jobs
from models.publishing.surfaces import schedule_surfaces
from models.snapshot.schedule import schedule_snapshot

_TIMEOUT_SECONDS = 5


POLL_SECONDS = 0.1
OUTAGE_POLL_SECONDS = 1
PING_SECONDS = 1


def open_broker(settings: Settings) -> tuple[Broker, Callable[[], object]]:
    """The broker and its ping. It has no middleware: retries and time limits are not its job."""
    if settings.redis_url is None:
        return StubBroker(middleware=[]), lambda: None
    client = open_redis(settings.redis_url)
    broker = RedisBroker(client=client, namespace="tcab", middleware=[])  # type: ignore[no-untyped-call]
    return broker, client.ping


def open_redis(url: SecretStr) -> redis.Redis:
    return redis.Redis.from_url(
        url.get_secret_value(),
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
    )


class Relay(threading.Thread):
    """`wake` makes it look again at once. `ping` raises while the broker is away."""

    def __init__(
        self,
        context: WorkerContext,
        actors: Mapping[JobKind, Actor[[int], None]],
        *,
        wake: threading.Event,
        ping: Callable[[], object],
    ) -> None:
        super().__init__(name="relay", daemon=True)
        self._db = context.cabinet.db
        self._settings = context.cabinet.settings
        self._actors = actors
        self._wake = wake
        self._ping = ping
        self._ping_at = 0.0
        self._stopping = False
        self._outage = OutageLog("relaying jobs from the database to the broker", context.scrubber)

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
            offer_all_again(self._db)
        schedule_snapshot(self._db, coalesce_seconds=self._settings.snapshot_coalesce_seconds)
        schedule_surfaces(self._db)
        for job_id, kind in offer_jobs(self._db, lease_seconds=self._settings.lease_seconds):
            self._actors[kind].send(job_id)
