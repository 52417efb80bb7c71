"""A cabinet whose jobs run one at a time in the caller's thread, under a clock that can be moved.

The adapters, git and the stand-ins are real. Only wrangler's process is left out: its upload goes
straight into the stand-in. The buckets are folders, also with outside hosts.
"""

import asyncio
import shutil
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from sqlmodel import select

from app.backup import restoring
from app.backup.writing import write_backup
from jobs import lease as leases
from jobs.context import GalleryRebuild, WorkerContext, open_hosts
from jobs.hosts import wrangler
from jobs.redaction.scrubber import POLICY_VERSION, open_scrubber
from jobs.worker.attempts import attempt
from jobs.worker.workers import WORK
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.common import clock
from models.config.settings import Settings
from models.job_queue import claim_job
from models.publishing.reconciliation import schedule_reconciliation
from models.publishing.requests import restage_outdated
from models.publishing.surfaces import schedule_surfaces
from models.rules.publishing import find_owner
from models.snapshot.documents import INDEX_KEY
from models.snapshot.reader import Snapshot
from models.snapshot.schedule import queue_snapshot_if_outdated, schedule_snapshot
from models.tables.publishing import Job, Surface
from resolvers.engine.api import Api
from resolvers.schema import schema
from tests.support.catalog import write_catalog
from tests.support.released import read_folder
from tests.support.factory import Factory
from tests.support.standins.cloudflare import CloudflareStandIn
from tests.support.standins.github import GitHubStandIn

UPLOAD_SECONDS = 5

_STATE = """query ($id: ID!) { run(id: $id) {
  visibility withdrawn published links { sourceRepo playableBuild }
  surfaces { kind state stuck error } publication { status error } withdrawal { status error }
} }"""


class MovableClock:
    """Stands still but for a tick at each reading, so that no two events share a time."""

    def __init__(self):
        self.time = datetime.now(UTC)

    def now(self, zone=UTC):
        self.time += timedelta(microseconds=10)
        return self.time

    def advance(self, seconds=0, **longer):
        self.time += timedelta(seconds=seconds, **longer)


class Simulation(ExitStack):
    """`after_job` is called between any two jobs. Without `outside`, the hosts are embedded."""

    def __init__(self, folder, *, outside=True, **settings):
        super().__init__()
        self.folder, self.clock, self.after_job = folder, MovableClock(), lambda: None
        self.github = self.enter_context(GitHubStandIn(folder / "github"))
        self.cloudflare = self.enter_context(CloudflareStandIn())
        self.uploads = 0
        patch = self.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(clock, "datetime", self.clock)
        waits = SimpleNamespace(sleep=self.clock.advance, monotonic=time.monotonic)
        patch.setattr(leases, "time", waits)
        patch.setattr(wrangler, "upload", self._upload)
        if outside:
            patch.setattr(restoring, "check_store_settings", lambda _: None)
            for name, value in (self.github.environment | self.cloudflare.environment).items():
                patch.setenv(name, value)
        usual = {"backend_checkout": write_catalog(folder / "checkout"), "snapshot_coalesce_ms": 0}
        self.settings = Settings(data_dir=folder / "data", **usual | settings)
        self._loop = self.enter_context(asyncio.Runner())
        self._process = self.enter_context(ExitStack())
        self._backups = count()
        self._tokens = {}

    def start(self, *, ingest=True):
        """Open the cabinet, as a server does."""
        self.cabinet = self._process.enter_context(closing(Cabinet.open(self.settings)))
        self.db, self.factory = self.cabinet.db, Factory(self.cabinet)
        self.factory.tokens = self._tokens
        hosts = self._process.enter_context(closing(open_hosts(self.settings)))
        scrubber = open_scrubber(self.settings)
        self.context = WorkerContext(self.cabinet, scrubber, hosts, GalleryRebuild(None))
        self._api = self._process.enter_context(closing(Api(schema, self.cabinet)))
        if ingest:
            ingest_catalog(self.cabinet)
        queue_snapshot_if_outdated(self.cabinet)
        return self

    def back_up(self):
        folder = self.folder / f"backup-{next(self._backups)}"
        write_backup(self.settings, folder)
        return folder

    def lose_database(self):
        """Lose SQLite's file and the private trees. All that is public survives."""
        self._process.close()
        for file in self.settings.data_dir.glob("*.sqlite3*"):
            file.unlink()
        shutil.rmtree(self.settings.artifacts_dir, ignore_errors=True)

    def restore(self, backup):
        self.lose_database()
        restored = restoring.restore_backup(self.settings, backup)
        self.start(ingest=False)
        return restored

    def ask(self, query, **variables):
        """Return the one root field as an operator gets it, or raise the refusal."""
        [value] = self._loop.run(
            self._api.data(query, variables, token=self.factory.token())
        ).values()
        return value

    def state(self, run_id):
        return self.ask(_STATE, id=run_id)

    def withdraw(self, run_id):
        self.ask('mutation ($id: ID!) { withdrawRun(runId: $id, reason: "No.") { id } }', id=run_id)

    def reconcile(self, *, dry_run=False):
        """Ask for a comparison, do all the work, and return what it found."""
        asked = self.ask("mutation ($dry: Boolean!) { reconcile(dryRun: $dry) { id } }", dry=dry_run)
        self.work()
        found = "{ differences { subject surface discrepancy } }"
        done = self.ask(f"query ($id: ID!) {{ reconciliation(id: $id) {found} }}", **asked)
        return {tuple(each.values()) for each in done["differences"]}

    def step(self, *, but=()):
        """Try each job that is due, except those of the kinds `but`. False if none was."""
        schedule_snapshot(self.db, coalesce_seconds=0)
        schedule_surfaces(self.db)
        due = select(Job.id).where(Job.due_at <= clock.now(), Job.kind.not_in(but))
        with self.db.read() as session:
            job_ids = session.exec(due.order_by(Job.id)).all()
        worked = False
        for job_id in job_ids:
            if lease := claim_job(self.db, job_id, lease_seconds=self.settings.lease_seconds):
                attempt(self.context, lease, WORK[lease.kind])
                self.after_job()
                worked = True
        return worked

    def work(self, *, seconds=3, but=()):
        """Do all that is due, and what comes due within `seconds` of simulated waiting."""
        schedule_reconciliation(self.db)
        restage_outdated(self.db, POLICY_VERSION)
        while True:
            while self.step(but=but):
                pass
            wait = self._seconds_until_due()
            if wait is None or wait > seconds:
                return
            seconds -= wait
            self.clock.advance(wait)

    def pass_days(self, days=1):
        """Each day, Pages deletes what is too old before the workers get their turn."""
        for _ in range(days):
            self.clock.advance(days=1)
            self.cloudflare.expire()
            self.work()

    def snapshot_runs(self):
        if not self.cabinet.public.exists(INDEX_KEY):
            return {}
        return {entry.id: entry for entry in Snapshot(self.cabinet.public.stream).runs()}

    def public_repositories(self, run_id):
        shown = (each for each in self.github.repositories.values() if not each.private)
        return [e for e in shown if (mark := find_owner(e.description)) and mark.run_id == run_id]

    def reachable(self, run_id):
        """Name the surfaces in which a stranger finds the run, on the outside hosts."""
        links = self.cloudflare.links_of(run_id)
        found = {
            "REPOSITORY": self.public_repositories(run_id),
            "BUILD": any(self.cloudflare.files_at(link) is not None for link in links),
            "SNAPSHOT": run_id in self.snapshot_runs(),
        }
        return {kind for kind, is_there in found.items() if is_there}

    def _seconds_until_due(self):
        now = clock.now()
        soonest = (select(sa.func.min(t.due_at)).where(t.due_at > now) for t in (Job, Surface))
        with self.db.read() as session:
            times = [time for each in soonest if (time := session.exec(each).one())]
        return (min(times) - now).total_seconds() if times else None

    def _upload(self, settings, folder, options):
        form = {name.replace("-", "_"): value for name, value in options.items()}
        self.uploads += 1
        self.clock.advance(UPLOAD_SECONDS)
        statuses = self.cloudflare.next_statuses
        return self.cloudflare.add_deployment(
            form["branch"],
            form.pop("project_name"),
            files=read_folder(folder),
            form=form,
            status=statuses.pop(0) if statuses else "success",
        ).id
