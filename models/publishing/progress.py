"""What a worker reports of a task. Each call raises LeaseLost if the job was taken over."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.common.clock import now
from models.common.enums import AuditAction, PublicationStatus, SurfaceKind, SurfaceState, TaskKind
from models.common.refusals import Conflict
from models.database.connection import Database
from models.database.locks import lock_run
from models.figures.scores import refresh_public, refresh_worklists
from models.job_queue import Lease, finish_job, lock_job, release_job
from models.publishing.surfaces import (
    WITHDRAWN_MEANWHILE,
    Deployed,
    lock_surfaces,
    refresh_visibility,
    release_of,
    relink,
    set_state,
    take_back,
)
from models.rules.publishing import ReleaseScope, check_publishable, release_scope
from models.rules.reports import SELECTION_VERSION, Release, ReleaseReport
from models.rules.reviewing import require_ingested
from models.tables.accounts import Account
from models.tables.publishing import ReleaseTask, Surface
from models.tables.reviews import Review
from models.tables.runs import Run, RunAmendment, RunImport, RunReport, RunTree


class MustRestart(Exception):
    """The run has gained a secret, so what this attempt staged must not be sent."""


@dataclass(frozen=True)
class TaskInput:
    """All that a worker needs to know of a task's run."""

    run: Run
    tree: RunTree | None
    record: dict[str, object]
    reviews: dict[str, Review]
    """By the reviewer's name, those that are set aside included."""
    amendments: list[RunAmendment]
    origin: RunImport | None
    is_imported: bool
    """Whether the task keeps the run's imported release, and so sends nothing to a host."""
    earlier: ReleaseReport | None
    """The report of the run's latest publication that succeeded."""
    kind: TaskKind | None
    """None for a renewal, which stages the build alone."""
    only_removes: bool
    step: str | None
    """Where the attempt before this one stopped."""

    @property
    def is_renewal(self) -> bool:
        return self.kind is None

    @property
    def release(self) -> Release:
        return release_of(self.run)

    @property
    def selection_version(self) -> int:
        """The rules that choose what is released. Only an operator moves a run to new ones."""
        if not self.only_removes:
            return SELECTION_VERSION
        return self.earlier.selection_version if self.earlier else 0

    @property
    def scope(self) -> ReleaseScope:
        scope = release_scope(self.run.state, require_ingested(self.run.test_type))
        return replace(scope, repository=False, build=False) if self.is_imported else scope


def begin_task(db: Database, lease: Lease) -> TaskInput:
    with db.write() as session:
        task, run = _hold(session, lease)
        if task.must_restart:
            task.must_restart, task.step = False, None
        _check_still_wanted(task, run)
        task.attempts = lease.attempt
        _set_status(session, task, run, PublicationStatus.RUNNING)
        inputs = _read_inputs(session, run, task)
        task.tree_digest = inputs.tree.digest if inputs.tree else None
        if task.kind is TaskKind.PREVIEW:
            run.preview_outdated = False
            refresh_worklists(run)
        return inputs


def read_renewal_inputs(db: Database, run_id: str) -> TaskInput:
    with db.read() as session:
        return _read_inputs(session, session.get_one(Run, run_id), None)


def _read_inputs(session: Session, run: Run, task: ReleaseTask | None) -> TaskInput:
    written = select(Account.username, Review).select_from(Review).join(Account)
    tree = session.get(RunTree, run.id) if run.has_tree else None
    origin, only_removes = session.get(RunImport, run.id), task.only_removes if task else True
    # Only an operator's publication puts an upload in the place of what was imported.
    if origin and run.imported and only_removes:
        tree = origin.shown_tree()
    return TaskInput(
        run=run,
        tree=tree,
        record=json.loads(session.get_one(RunReport, run.id).record),
        reviews=dict(session.exec(written.where(Review.run_id == run.id)).all()),
        amendments=find_amendments(session, [run.id])[run.id],
        origin=origin,
        is_imported=origin is not None and (tree is None or tree.imported),
        earlier=find_release_reports(session, [run.id]).get(run.id),
        kind=task.kind if task else None,
        only_removes=only_removes,
        step=task.step if task else None,
    )


def find_release_reports(session: Session, run_ids: Collection[str]) -> dict[str, ReleaseReport]:
    """Return, by run, the report of the latest publication that succeeded."""
    succeeded = select(ReleaseTask.run_id, col(ReleaseTask.report)).where(
        col(ReleaseTask.run_id).in_(run_ids),
        ReleaseTask.kind == TaskKind.PUBLISH,
        ReleaseTask.status == PublicationStatus.SUCCEEDED,
    )
    oldest_first = session.exec(succeeded.order_by(col(ReleaseTask.id)))
    return {run_id: report for run_id, report in oldest_first if report}


def find_amendments(session: Session, run_ids: Collection[str]) -> dict[str, list[RunAmendment]]:
    """Return the amendments of each run, oldest first."""
    found: dict[str, list[RunAmendment]] = {run_id: [] for run_id in run_ids}
    of_runs = select(RunAmendment).where(col(RunAmendment.run_id).in_(run_ids))
    for amendment in session.exec(of_runs.order_by(col(RunAmendment.id))):
        found[amendment.run_id].append(amendment)
    return found


def record_step(db: Database, lease: Lease, step: str, report: ReleaseReport | None = None) -> None:
    """Say which step begins. A publication that is withdrawn or unreviewed by now is refused."""
    with db.write() as session:
        task, run = _hold(session, lease)
        _check_still_wanted(task, run)
        task.step = step
        task.report = report or task.report


def record_surface(
    db: Database,
    lease: Lease,
    kind: SurfaceKind,
    state: SurfaceState = SurfaceState.PUBLIC,
    *,
    name: str | None = None,
    host_id: str | None = None,
    deployed: Deployed | None = None,
) -> Surface:
    """Record a surface before the request that may create it, and again with the host's answer."""
    with db.write() as session:
        task, run = _hold(session, lease)
        if name or deployed:
            # The answer is kept even if the run has been withdrawn meanwhile: its removal needs it.
            surface = lock_surfaces(session, run.id)[kind]
        else:
            _check_still_wanted(task, run)
            surface = set_state(session, run.id, kind, state)
        if name:
            surface.name, surface.host_id = name, host_id
        surface.needs_retiring |= kind is SurfaceKind.BUILD
        if deployed and surface.state is not SurfaceState.REMOVING:
            surface.deployed_at, surface.due_at = deployed.at, deployed.renew_at
        return surface


def relink_run(db: Database, lease: Lease, release: Release) -> None:
    """Point a run that is already public at its new release, before the old one is deleted."""
    with db.write() as session:
        task, run = _hold(session, lease)
        _check_still_wanted(task, run)
        relink(session, run, release)


def complete_task(
    db: Database,
    lease: Lease,
    *,
    report: ReleaseReport | None = None,
    release: Release | None = None,
) -> None:
    """End the task well. With a `release`, the run gets its links and turns public."""
    with db.write() as session:
        task, run = _hold(session, lease)
        _check_still_wanted(task, run)
        task.step, task.error, task.report = None, None, report or task.report
        if release is not None:
            _turn_public(session, run, release)
            detail = "staged again, to take more out" if task.only_removes else None
            audit(session, AuditAction.RUN_PUBLISHED, by=None, run_id=run.id, detail=detail)
        _end(session, lease, task, run, PublicationStatus.SUCCEEDED)


def fail_task(db: Database, lease: Lease, error: str) -> None:
    """End the task for good, and take back what it put out. `error` must be scrubbed."""
    with db.write() as session:
        task, run = _hold(session, lease)
        task.error = error
        if task.kind is TaskKind.PUBLISH and not run.published:
            take_back(session, run.id)
        elif task.kind is TaskKind.PUBLISH and run.imported:
            # The run stays public as it was imported, so only what was sent to the hosts goes.
            for kind in lock_surfaces(session, run.id).keys() - {SurfaceKind.SNAPSHOT}:
                set_state(session, run.id, kind, SurfaceState.REMOVING)
        _end(session, lease, task, run, PublicationStatus.FAILED)


def postpone_task(
    db: Database, lease: Lease, error: str | None, *, until: datetime, counted: bool
) -> None:
    """Queue the task again for `until`. `error` must be scrubbed."""
    with db.write() as session:
        task, run = _hold(session, lease)
        task.attempts = lease.attempt - (not counted)
        if task.kind is TaskKind.PUBLISH and run.withdrawn:
            # The removals wait behind this publication, whose next attempt would only end it.
            task.error = WITHDRAWN_MEANWHILE
            _end(session, lease, task, run, PublicationStatus.FAILED)
        else:
            task.error = error
            _set_status(session, task, run, PublicationStatus.QUEUED)
            release_job(session, lease, until=until, counted=counted)


def _hold(session: Session, lease: Lease) -> tuple[ReleaseTask, Run]:
    lock_job(session, lease)
    task = session.get_one(ReleaseTask, lease.task_id)
    return task, lock_run(session, task.run_id)


def _check_still_wanted(task: ReleaseTask, run: Run) -> None:
    if task.kind is not TaskKind.PUBLISH:
        return
    if run.withdrawn:
        raise Conflict(WITHDRAWN_MEANWHILE)
    if task.must_restart:
        raise MustRestart
    check_publishable(run.state, run.test_type, reviews=run.review_count, has_tree=run.has_tree)


def _turn_public(session: Session, run: Run, release: Release) -> None:
    run.sqlmodel_update(vars(release))
    if release.imported:
        run.published_at = session.get_one(RunImport, run.id).published_at
    run.published, run.published_at = True, run.published_at or now()
    refresh_public(session, run)
    set_state(session, run.id, SurfaceKind.SNAPSHOT, SurfaceState.PUBLIC)
    for surface in lock_surfaces(session, run.id).values():
        surface.changed_at, surface.needs_retiring = now(), False
        if surface.state is SurfaceState.RESTORING:
            surface.state = SurfaceState.PUBLIC
        if surface.kind is SurfaceKind.BUILD and release.playable_build is None:
            set_state(session, run.id, surface.kind, SurfaceState.REMOVED)


def _end(
    session: Session, lease: Lease, task: ReleaseTask, run: Run, status: PublicationStatus
) -> None:
    task.finished_at = now()
    _set_status(session, task, run, status)
    finish_job(session, lease)


def _set_status(session: Session, task: ReleaseTask, run: Run, status: PublicationStatus) -> None:
    task.status = status
    if task.kind is TaskKind.PUBLISH:
        run.publication_status = status
        refresh_visibility(session, run)
