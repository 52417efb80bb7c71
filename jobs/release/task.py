"""A task in a worker's hands: its steps, its waits, and the names of its run's repository."""

from collections.abc import Callable
from enum import StrEnum, auto

import structlog

from jobs.context import WorkerContext
from jobs.failures import Postponed
from jobs.hosts.interfaces import Host, RepositoryInfo, waiting_for
from models.common.clock import in_seconds
from models.database.connection import Database
from models.job_queue import Lease
from models.publishing.placements import find_free_names, find_placement, find_rate_limit
from models.publishing.progress import begin_task, record_step
from models.rules.publishing import describe_repository, repository_names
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


class ActiveTask:
    def __init__(self, context: WorkerContext, lease: Lease) -> None:
        self.context = context
        self.lease = lease
        self.db = context.cabinet.db
        self.inputs = begin_task(self.db, lease)
        self.run = self.inputs.run

    def enter(self, step: Step, report: ReleaseReport | None = None) -> None:
        """Record the step, which also proves that the job is still ours and still wanted."""
        self.wait_out_rate_limits(step)
        record_step(self.db, self.lease, step, report)
        log.info("step", step=step.value, run=self.context.scrubber.scrub_text(self.run.id))

    def wait_out_rate_limits(self, *steps: Step) -> None:
        for host in filter(None, map(self._host_of, steps)):
            if until := find_rate_limit(self.db, host.name):
                raise Postponed(until, waiting_for(host.name))

    def wait_for_snapshot(self, is_behind: Callable[[Database, str], bool]) -> None:
        """Hand the job back until the snapshot, and the gallery made from it, show the change."""
        if is_behind(self.db, self.run.id):
            seconds = self.context.cabinet.settings.snapshot_coalesce_seconds / 2
            raise Postponed(in_seconds(max(seconds, _LEAST_WAIT_SECONDS)))
        self.context.gallery.catch_up()

    def repository_names(self) -> list[str]:
        """The names that hold no key and are no other run's, with the one in use first."""
        run, scrubber = self.run, self.context.scrubber
        parts = map(scrubber.scrub_text, (run.case_slug, run.harness, run.model_id))
        # Checked again, since lower case and hyphens can give a text the shape of a key.
        safe = [n for n in repository_names(run.id, *parts) if not scrubber.holds_secret(n)]
        return find_free_names(self.db, run.id, safe)

    def listing(self) -> RepositoryInfo:
        run = self.run
        summary = f"{run.case_slug} {run.case_version} by {run.model_id} with {run.harness}"
        description = describe_repository(run.id, self.context.scrubber.scrub_text(summary))
        return RepositoryInfo(run.id, description, find_placement(self.db, run.id).repository)

    def _host_of(self, step: Step) -> Host | None:
        hosts, scope = self.context.hosts, self.inputs.scope
        if step in (Step.REPOSITORY, Step.PUSH, Step.LINK) and scope.repository:
            return hosts.source
        if step in (Step.DEPLOY, Step.RETIRE) and scope.build and self.run.has_build:
            return hosts.builds
        return None
