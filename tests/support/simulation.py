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
from jobs.context import GalleryRebuild, HostChecks, WorkerContext, open_hosts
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
from tests.support.factory import Factory
from tests.support.released import read_folder, run_git
from tests.support.runs import GAME_FILES
from tests.support.standins.cloudflare import CloudflareStandIn
from tests.support.standins.github import GitHubStandIn

UPLOAD_SECONDS = 5

SECRET = "plain-looking-value"

_ACTIONS = {
    "publish": "publishRun(runId: $id)",
    "withdraw": 'withdrawRun(runId: $id, reason: "A mistake.")',
    "withdraw untracked": 'withdrawUntracked(runId: $id, reason: "A mistake.")',
    "dismiss": 'dismissRun(runId: $id, reason: "Not wanted.")',
    "undismiss": "restoreRun(runId: $id)",
    "prune": "pruneRuns(runIds: [$id])",
    "redact": f'redactRun(runId: $id, secrets: ["{SECRET}"])',
}
_STATE = """query ($id: ID!) { run(id: $id) {
  visibility withdrawn published sourceRepo playableBuild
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
    """Without `outside`, the hosts are embedded. `template` is a migrated SQLite file.

    Tests may replace `after_job` and `during_upload`, which are called at those moments.
    """

    def __init__(self, folder, *, outside=True, template=None, **settings):
        super().__init__()
        self.folder, self.clock = folder, MovableClock()
        self.after_job = self.during_upload = lambda: None
        self.github = self.enter_context(GitHubStandIn(folder / "github"))
        self.cloudflare = self.enter_context(CloudflareStandIn())
        self.uploads = 0
        patch = self.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(clock, "datetime", self.clock)
        waits = SimpleNamespace(sleep=self.clock.advance, monotonic=time.monotonic)
        patch.setattr(leases, "time", waits)
        patch.setattr(wrangler, "upload", self._upload)
        patch.setattr(wrangler, "check_wrangler", lambda _: "no wrangler is run")
        if outside:
            patch.setattr(restoring, "check_store_settings", lambda _: None)
            for name, value in (self.github.environment | self.cloudflare.environment).items():
                patch.setenv(name, value)
        usual = {"backend_checkout": write_catalog(folder / "checkout"), "snapshot_coalesce_ms": 0}
        self.settings = Settings(data_dir=folder / "data", **usual | settings)
        if template:
            self.settings.data_dir.mkdir()
            shutil.copy(template, self.settings.data_dir / "cabinet.sqlite3")
        self._loop = self.enter_context(asyncio.Runner())
        self._process = self.enter_context(ExitStack())
        self._backups = count()
        self._tokens = {}

    def start(self, *, ingest=True):
        """Open the cabinet, as a server does."""
        self.cabinet = self._process.enter_context(closing(Cabinet.open(self.settings)))
        self.db, self.factory = self.cabinet.db, Factory(self.cabinet)
        self.factory.tokens = self._tokens
        hosts = self._process.enter_context(closing(open_hosts(self.settings, self.db)))
        scrubber = open_scrubber(self.settings)
        self.context = WorkerContext(
            self.cabinet, scrubber, hosts, HostChecks(0), GalleryRebuild(None)
        )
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

    def report(self, run_id):
        """Report a run that needs no review, and has SECRET in its source and its build."""
        files = GAME_FILES | {"implementation/dist/config.js": f"use({SECRET})"}
        return self.factory.report(run_id, state="timed_out", files=files)

    def published(self, run_id):
        self.do("publish", self.report(run_id))
        self.work()
        assert self.visibility(run_id) == "PUBLIC"
        return run_id

    def do(self, action, run_id):
        """Send one of `_ACTIONS` as an operator. No job runs."""
        self.ask(f"mutation ($id: ID!) {{ {_ACTIONS[action]} {{ id }} }}", id=run_id)

    def visibility(self, run_id):
        return self.state(run_id)["visibility"]

    def worklist(self):
        listed = self.ask("{ unsettledSurfaces { runId kind state stuck } }")
        return {tuple(each.values()) for each in listed}

    def reconcile(self, *, dry_run=False):
        """Ask for a comparison, do all the work, and return what it found."""
        asked = self.ask(
            "mutation ($dry: Boolean!) { reconcile(dryRun: $dry) { id } }", dry=dry_run
        )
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
        """Each day, Pages deletes all that is too old before the workers get their turn."""
        for _ in range(days):
            self.clock.advance(days=1)
            self.cloudflare.expire(keep=0)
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

    def showing_secret(self, run_id):
        """Name the surfaces in which a stranger can read SECRET, on the outside hosts."""
        sites = filter(None, map(self.cloudflare.files_at, self.cloudflare.links_of(run_id)))
        shown = [("BUILD", files["config.js"]) for files in sites]
        for each in self.public_repositories(run_id):
            if run_git("--git-dir", each.path, "branch"):
                text = run_git("--git-dir", each.path, "show", "main:dist/config.js")
                shown.append(("REPOSITORY", text))
        return {kind for kind, text in shown if SECRET.encode() in text}

    def take_down(self, run_id, kind):
        """Hide the repository or delete the deployments, as a person at the host may."""
        if kind == "REPOSITORY":
            for each in self.public_repositories(run_id):
                each.private = True
        else:
            for each in self.cloudflare.of_branch(run_id):
                self.cloudflare.remove(each)

    def _seconds_until_due(self):
        now = clock.now()
        soonest = (select(sa.func.min(t.due_at)).where(t.due_at > now) for t in (Job, Surface))
        with self.db.read() as session:
            times = [time for each in soonest if (time := session.exec(each).one())]
        return (min(times) - now).total_seconds() if times else None

    def _upload(self, settings, folder, options):
        form = {name.replace("-", "_"): value for name, value in options.items()}
        self.uploads += 1
        self.during_upload()
        self.clock.advance(UPLOAD_SECONDS)
        statuses = self.cloudflare.next_statuses
        return self.cloudflare.add_deployment(
            form["branch"],
            form.pop("project_name"),
            files=read_folder(folder),
            form=form,
            status=statuses.pop(0) if statuses else "success",
        ).id
