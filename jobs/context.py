"""What every job works with: the cabinet, the scrubber, the hosts and the embedded gallery."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from jobs.hosts.embedded import EmbeddedBuilds, EmbeddedSource
from jobs.hosts.github import GitHub
from jobs.hosts.interfaces import BuildHost, SourceHost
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


@dataclass(frozen=True)
class WorkerContext:
    """What every job works with."""

    cabinet: Cabinet
    scrubber: Scrubber
    hosts: Hosts
    gallery: GalleryRebuild
