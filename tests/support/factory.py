"""Sets a cabinet up through its operations, for tests of what comes after."""

import io

from sqlmodel import select

from models import job_queue
from models.accounts import accounts
from models.common.clock import in_seconds
from models.common.enums import Outcome, Rating, Role, SurfaceKind, SurfaceState
from models.database.locks import find_and_lock_run, lock_run
from models.publishing import progress, requests, surfaces
from models.reviews import submission
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.rules.reports import Release
from models.runs import reporting
from models.stores.trees import store_tree
from models.tables.catalog import Variant
from models.tables.publishing import Job
from models.tables.reviews import ReviewProgress
from models.tables.runs import Run
from tests.support.runs import GAME_FILES, make_record, make_tar


class Factory:
    def __init__(self, cabinet):
        self.cabinet = cabinet
        self.db = cabinet.db
        self.tokens = {}

    def token(self, username="operator"):
        """The token of an account made on first use. `reviewer-2` is a reviewer, and so on."""
        if username not in self.tokens:
            role = Role(username.partition("-")[0])
            self.tokens[username] = accounts.create_account(self.db, username, role, by=None).secret
        return self.tokens[username]

    def caller(self, username="operator"):
        return accounts.find_caller(self.db, self.token(username))

    def report(self, id=None, *, files=GAME_FILES, secrets=(), **fields):
        """Report a run as `make_record` describes it, and upload `files` unless they are None."""
        run_id = reporting.report_run(
            self.db, make_record(id, **fields), secrets, by=self.caller("driver")
        )
        if files is not None:
            self.upload(run_id, files)
        return run_id

    def upload(self, run_id, files):
        """Store `files`, which are a tar or each path's content, without an upload's checks."""
        archive = files if isinstance(files, bytes) else make_tar(files)
        stored = store_tree(self.cabinet.artifacts, io.BytesIO(archive))
        return reporting.attach_tree(self.db, run_id, stored, by=self.caller("driver"))

    def assessment(self, run_id, *, fail=(), rating=Rating.GREAT, writeup="It plays."):
        rubric = self.row(Variant, self.run(run_id).variant_id).rubric
        return Assessment(
            writeup,
            tuple(DomainRating(domain.id, rating) for domain in rubric.domains),
            tuple(
                Verdict(point.id, Outcome.FAIL if point.id in fail else Outcome.PASS)
                for point in rubric.points
            ),
        )

    def review(self, run_id, *, by="reviewer", **judgement):
        """Submit a complete review that passes all but the verdict ids in `fail`."""
        self.submit(run_id, self.assessment(run_id, **judgement), by=by)

    def submit(self, run_id, assessment, *, by="reviewer"):
        submission.submit_review(self.db, run_id, assessment, by=self.caller(by))

    def lapse_claim(self, run_id, *, by):
        key = (run_id, self.caller(by).id)
        with self.db.write() as session:
            session.get_one(ReviewProgress, key).claimed_until = in_seconds(-1)

    def request_publish(self, run_id):
        [task_id] = requests.request_publish(self.db, [run_id], by=self.caller())
        return task_id

    def claim(self, task_id, lease_seconds=30):
        with self.db.read() as session:
            job_id = session.exec(select(Job.id).where(Job.task_id == task_id)).one()
        return job_queue.claim_job(self.db, job_id, lease_seconds=lease_seconds)

    def mark_published(self, run_id, **links):
        """Play the worker's part in the database alone: nothing reaches a host."""
        lease = self.claim(self.request_publish(run_id))
        progress.begin_task(self.db, lease)
        progress.complete_task(self.db, lease, release=Release(**links))
        return run_id

    def mark_removed(self, run_id):
        """Play the workers' part in a withdrawal, in the database alone."""
        with self.db.write() as session:
            run = lock_run(session, run_id)
            for kind in surfaces.lock_surfaces(session, run_id):
                surfaces.set_state(session, run_id, kind, SurfaceState.REMOVED)
            surfaces.refresh_visibility(session, run)

    def mark_surface(self, run_id, kind, state, **columns):
        """Put one surface in a state, as a worker would, in the database alone."""
        with self.db.write() as session:
            run = find_and_lock_run(session, run_id)
            surface = surfaces.set_state(session, run_id, SurfaceKind(kind), SurfaceState(state))
            surface.sqlmodel_update(columns)
            surfaces.refresh_visibility(session, run)
        return run_id

    def published(self, id=None, *, fail=(), rating=Rating.GREAT, **fields):
        """Report a run, review it if it has to be, and mark it published."""
        run_id = self.report(id, **fields)
        if self.run(run_id).wants_reviews:
            self.review(run_id, fail=fail, rating=rating)
        return self.mark_published(run_id)

    def run(self, run_id):
        return self.row(Run, run_id)

    def row(self, table, key):
        with self.db.read() as session:
            return session.get_one(table, key)

    def rows(self, table):
        with self.db.read() as session:
            return session.exec(select(table)).all()
