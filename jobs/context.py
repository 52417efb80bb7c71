"""What every job works with: the cabinet, the scrubber, the hosts and the embedded gallery."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from jobs.hosts.embedded import EmbeddedBuilds, EmbeddedSource
from jobs.hosts.github import GitHub
from jobs.hosts.interfaces import BuildHost, Host, HostRefusal, SourceHost
from jobs.hosts.pages import Pages
from jobs.redaction.scrubber import Scrubber
from models.cabinet import Cabinet
from models.config.settings import Settings
from models.database.connection import Database


class GalleryRebuild:
    """Rebuilds the embedded gallery after each new snapshot, and tries again until that works."""

    def __init__(self, call: Callable[[], None] | None) -> None:
        self._call = call
        self._lock = threading.Lock()
        # The last process may have died between a new snapshot and the rebuild.
        self._is_due = True

    def watch(self, write: Callable[[], bool]) -> None:
        """Run `write`, which returns whether it made a new snapshot. If it raises, it may have."""
        with self._lock:
            was_due, self._is_due = self._is_due, True
            self._is_due = write() or was_due

    def catch_up(self) -> None:
        """Return once the gallery shows every snapshot that was written so far."""
        if self._call is None:
            return
        with self._lock:
            if self._is_due:
                self._call()
                self._is_due = False


@dataclass(frozen=True)
class Hosts:
    source: SourceHost
    builds: BuildHost

    def close(self) -> None:
        self.source.close()
        self.builds.close()


def open_hosts(settings: Settings, db: Database | None = None) -> Hosts:
    if settings.github_org and settings.pages_project:
        return Hosts(GitHub(settings, db), Pages(settings, settings.pages_project))
    return Hosts(EmbeddedSource(settings), EmbeddedBuilds(settings, "runs"))


class HostChecks:
    """Tells whether this worker's own token and programs can use a host.

    A pass holds for good, and a refusal for `recheck_seconds`.
    """

    def __init__(self, recheck_seconds: float) -> None:
        self._recheck_seconds = recheck_seconds
        self._lock = threading.Lock()
        self._results: dict[Host, tuple[HostRefusal | None, float]] = {}

    def find_refusal(self, host: Host) -> HostRefusal | None:
        with self._lock:
            if host not in self._results or self._results[host][1] < time.monotonic():
                try:
                    host.check()
                except HostRefusal as refusal:
                    self._results[host] = refusal, time.monotonic() + self._recheck_seconds
                else:
                    self._results[host] = None, math.inf
            return self._results[host][0]


@dataclass(frozen=True)
class WorkerContext:
    """What every job works with."""

    cabinet: Cabinet
    scrubber: Scrubber
    hosts: Hosts
    host_checks: HostChecks
    gallery: GalleryRebuild
