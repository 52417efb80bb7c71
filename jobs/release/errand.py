"""An errand in a worker's hands: its steps, its waits, and the names of its run's repository."""

from collections.abc import Callable
from enum import StrEnum, auto

import structlog

from jobs.hosts.errors import waiting_for
from jobs.hosts.interfaces import Host, Listing
from jobs.runtime.attempts import Workshop
from jobs.runtime.failures import NotYet
from models.clock import in_seconds
from models.database import Database
from models.operations.host_holds import find_hold
from models.operations.leases import Lease
from models.operations.placements import find_free_names, find_placement
from models.operations.progress import begin_errand, record_step
from models.rules.naming import describe_repository, repository_names
from models.rules.reports import ReleaseReport

_LEAST_WAIT_SECONDS = 0.2

log = structlog.get_logger()


class Step(StrEnum):
    STAGE = auto()
    REPOSITORY = auto()
    PUSH = auto()
    DEPLOY = auto()
    LINK = auto()
    SNAPSHOT = auto()
    RETIRE = auto()


class Underway:
    def __init__(self, shop: Workshop, lease: Lease) -> None:
        self.shop = shop
        self.lease = lease
        self.db = shop.cabinet.db
        self.assignment = begin_errand(self.db, lease)
        self.run = self.assignment.run

    def enter(self, step: Step, report: ReleaseReport | None = None) -> None:
        """Record the step, which also proves that the job is still ours and still wanted."""
        self.wait_out_rate_limits(step)
        record_step(self.db, self.lease, step, report)
        log.info("step", step=step.value, run=self.shop.scrubber.scrub_text(self.run.id))

    def wait_out_rate_limits(self, *steps: Step) -> None:
        for host in filter(None, map(self._host_of, steps)):
            if until := find_hold(self.db, host.name):
                raise NotYet(until, waiting_for(host.name))

    def wait_for_snapshot(self, is_behind: Callable[[Database, str], bool]) -> None:
        """Hand the job back until the snapshot, and the gallery made from it, show the change."""
        if is_behind(self.db, self.run.id):
            seconds = self.shop.cabinet.settings.snapshot_coalesce_seconds / 2
            raise NotYet(in_seconds(max(seconds, _LEAST_WAIT_SECONDS)))
        self.shop.sequel.catch_up()

    def repository_names(self) -> list[str]:
        """The names that hold no key and are no other run's, with the one in use first."""
        run, scrubber = self.run, self.shop.scrubber
        parts = map(scrubber.scrub_text, (run.case_slug, run.harness, run.model_id))
        # Checked again, since lower case and hyphens can give a text the shape of a key.
        safe = [n for n in repository_names(run.id, *parts) if not scrubber.holds_secret(n)]
        return find_free_names(self.db, run.id, safe)

    def listing(self) -> Listing:
        run = self.run
        summary = f"{run.case_slug} {run.case_version} by {run.model_id} with {run.harness}"
        description = describe_repository(run.id, self.shop.scrubber.scrub_text(summary))
        return Listing(run.id, description, find_placement(self.db, run.id).repository)

    def _host_of(self, step: Step) -> Host | None:
        hosts, scope = self.shop.hosts, self.assignment.scope
        if step in (Step.REPOSITORY, Step.PUSH, Step.LINK) and scope.repository:
            return hosts.source
        if step in (Step.DEPLOY, Step.RETIRE) and scope.build and self.run.has_build:
            return hosts.builds
        return None
