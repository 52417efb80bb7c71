"""What is public of each run, and what should be.

A surface is a run's repository, its build or its part of the snapshot. Its row is written before
any request that may create it, and says REMOVED only once its host has confirmed that. Whenever
`due_at` passes, one job tries to bring the surface to its state, and sets the next `due_at`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.accounts.audit import audit, without_secrets
from models.common.clock import now
from models.common.digests import fingerprint
from models.common.enums import (
    LIVE,
    AuditAction,
    JobKind,
    PublicationStatus,
    SurfaceKind,
    SurfaceState,
    TaskKind,
)
from models.database.connection import Database, upsert
from models.database.locks import find_and_lock_run
from models.database.shared_values import find_shared_value
from models.figures.scores import refresh_public, refresh_worklists
from models.job_queue import Lease, finish_job, lock_job
from models.rules.publishing import STUCK_AFTER, visibility_of
from models.rules.reports import Release, ReleaseReport, describe_foreign_links
from models.tables.accounts import Token
from models.tables.publishing import Job, ReleaseTask, SharedValue, Surface
from models.tables.runs import Run, RunImport

WITHDRAWN_MEANWHILE = "The run was withdrawn while it was being published."

UNKNOWN_AGE = datetime(2000, 1, 1, tzinfo=UTC)
"""The `created_at` of a surface that may have been sent before its row was written."""

_RENEWALS_AT_ONCE = 8
_REMOVALS_AT_ONCE = 200
# Each has a queue of its own, so that a silent host delays no removal from another.
_REMOVAL_JOBS = {
    SurfaceKind.REPOSITORY: JobKind.REMOVE_SOURCE,
    SurfaceKind.BUILD: JobKind.REMOVE_BUILD,
    SurfaceKind.SNAPSHOT: JobKind.WITHDRAW,
}
_WITHDRAWAL_STEPS = dict(zip(SurfaceKind, ("repository", "retire", "snapshot"), strict=True))
_BEYOND_RECALL = (
    "Clones and forks of the repository, and copies of the build or the snapshot that others "
    "made or cached, cannot be recalled. Revoke any key that was public."
)


@dataclass(frozen=True)
class Deployed:
    """A run's build as it stands on its host. `renew_at` is None where builds never expire."""

    link: str
    digest: str
    at: datetime
    renew_at: datetime | None


def release_lane(run_id: str) -> str:
    return f"release:{run_id}"


def read_cabinet_id(db: Database) -> str:
    """Return the id that marks this cabinet's releases at a host that others may share.

    It comes from the first token ever made, so every backup of the cabinet has the same one.
    """
    with db.read() as session:
        first = session.exec(select(Token.digest).order_by(col(Token.id)).limit(1)).first()
    return fingerprint(first or "", 12)


def find_live_task(session: Session, run_id: str, kind: TaskKind) -> ReleaseTask | None:
    live = select(ReleaseTask).where(
        ReleaseTask.run_id == run_id, ReleaseTask.kind == kind, col(ReleaseTask.status).in_(LIVE)
    )
    return session.exec(live).first()


def lock_surfaces(session: Session, run_id: str) -> dict[SurfaceKind, Surface]:
    """Lock the run's surfaces. The caller has locked the run, if the cabinet knows it."""
    rows = select(Surface).filter_by(run_id=run_id).order_by(col(Surface.id)).with_for_update()
    return {row.kind: row for row in session.exec(rows)}


def set_state(session: Session, run_id: str, kind: SurfaceKind, state: SurfaceState) -> Surface:
    """Give a surface a state, adding its row if need be. A removal is due at once."""
    surface = lock_surfaces(session, run_id).get(kind)
    if surface is None:
        session.add(surface := Surface(run_id=run_id, kind=kind, state=state))
    elif surface.state is not state:
        surface.state, surface.changed_at = state, now()
        surface.due_at, surface.attempts, surface.error = None, 0, None
    if state is SurfaceState.REMOVING:
        surface.due_at = now()
    elif state is SurfaceState.UNTRACKED:
        surface.created_at = UNKNOWN_AGE
    surface.stuck = False
    return surface


def take_back(session: Session, run_id: str, *, again: bool = False) -> None:
    """Have every surface of the run removed that may be public, and `again` the others too."""
    surfaces = lock_surfaces(session, run_id).values()
    kinds = [each.kind for each in surfaces if again or each.state is not SurfaceState.REMOVED]
    if any(each.state is SurfaceState.UNTRACKED for each in surfaces):
        # What one host has without a record, the other may have too.
        kinds += SurfaceKind.REPOSITORY, SurfaceKind.BUILD
    for kind in kinds:
        set_state(session, run_id, kind, SurfaceState.REMOVING)


def fail_release(task: ReleaseTask, run: Run, why: str) -> None:
    """End a task that no worker holds."""
    task.status, task.error, task.finished_at = PublicationStatus.FAILED, why, now()
    if task.kind is TaskKind.PUBLISH:
        run.publication_status = task.status


def refresh_visibility(session: Session, run: Run | None) -> None:
    """Bring the run's visibility, its worklists and its withdrawal in line with its surfaces."""
    if run is None:
        return
    surfaces = lock_surfaces(session, run.id)
    run.visibility = visibility_of(
        published=run.published,
        publishing=run.publication_status in LIVE,
        withdrawn=run.withdrawn,
        surfaces={surface.state for surface in surfaces.values()},
    )
    refresh_worklists(run)
    if run.withdrawn and (task := find_live_task(session, run.id, TaskKind.WITHDRAW)):
        _refresh_withdrawal(session, task, surfaces)


def _refresh_withdrawal(
    session: Session, task: ReleaseTask, surfaces: dict[SurfaceKind, Surface]
) -> None:
    present = [surfaces[kind] for kind in SurfaceKind if kind in surfaces]
    left = [surface for surface in present if surface.state is SurfaceState.REMOVING]
    task.step = _WITHDRAWAL_STEPS[left[0].kind] if left else None
    task.error = "\n".join(surface.error for surface in left if surface.error) or None
    task.attempts = max([task.attempts, *(surface.attempts for surface in left)])
    if not left:
        repository = surfaces.get(SurfaceKind.REPOSITORY)
        origin = session.get(RunImport, task.run_id)
        links = (
            (without_secrets(session, origin.run_id, link) for link in origin.links)
            if origin
            else ()
        )
        notes = (*describe_foreign_links(links), _BEYOND_RECALL)
        task.report = ReleaseReport(repository.name if repository else None, notes=notes)
        task.status, task.finished_at = PublicationStatus.SUCCEEDED, now()
        audit(session, AuditAction.RUN_WITHDRAWN, by=None, run_id=task.run_id, detail=task.reason)
    elif task.error:
        task.status = PublicationStatus.QUEUED


def is_unsettled(surface: Any) -> sa.ColumnElement[bool]:
    """Tell whether a surface (a table's columns) belongs on the operators' worklist."""
    # Spelt as in the partial index `surface_unsettled`, which bound values would not match.
    settled = [sa.literal_column("'PUBLIC'", sa.Text), sa.literal_column("'REMOVED'", sa.Text)]
    return sa.or_(surface.state.not_in(settled), surface.error.is_not(None))


def find_surface(db: Database, run_id: str, kind: SurfaceKind) -> Surface | None:
    with db.read() as session:
        return session.exec(select(Surface).filter_by(run_id=run_id, kind=kind)).first()


def find_free_names(db: Database, run_id: str, names: list[str]) -> list[str]:
    """Return the names that no other run's repository has or had, with this run's own first."""
    named = select(Surface.name, Surface.run_id).where(col(Surface.name).in_(names))
    with db.read() as session:
        owners = dict(session.exec(named).all())
    free = [name for name in names if owners.get(name, run_id) == run_id]
    return sorted(free, key=lambda name: name not in owners)


def claim_alias(db: Database, run_id: str, alias: str) -> bool:
    """Reserve a build host's alias for the run, for good. False if another run has it."""
    name = f"alias:{alias}"
    with db.write() as session:
        if owner := find_shared_value(session, name):
            return owner == run_id
        claim = upsert(session, SharedValue).values(name=name, value=run_id)
        session.exec(claim.on_conflict_do_nothing())
        return find_shared_value(session, name) == run_id


def schedule_surfaces(db: Database) -> None:
    """Add a job for each surface that is due. Renewals go a few at a time, oldest first."""
    due = select(Surface).where(col(Surface.due_at) <= now()).order_by(col(Surface.due_at))
    with db.read() as session:
        if session.exec(due.limit(1)).first() is None:
            return
    is_removal = col(Surface.state) == SurfaceState.REMOVING
    with db.write() as session:
        renewing = session.exec(select(sa.func.count()).where(Job.kind == JobKind.RENEW)).one()
        batches = (
            due.where(is_removal).limit(_REMOVALS_AT_ONCE),
            due.where(~is_removal).limit(max(0, _RENEWALS_AT_ONCE - renewing)),
        )
        for batch in batches:
            for surface in session.exec(batch.with_for_update(skip_locked=True)).all():
                surface.due_at = None
                removes = surface.state is SurfaceState.REMOVING
                job = Job(
                    kind=_REMOVAL_JOBS[surface.kind] if removes else JobKind.RENEW,
                    lane=release_lane(surface.run_id),
                    run_id=surface.run_id,
                    surface=surface.kind,
                    attempts=surface.attempts,
                )
                session.add(job)


@contextmanager
def locked_surface(db: Database, lease: Lease) -> Iterator[tuple[Session, Surface, Run | None]]:
    """Open a transaction on a surface job's rows. The run is None if the cabinet lacks it."""
    assert lease.run_id and lease.surface
    with db.write() as session:
        lock_job(session, lease)
        run = find_and_lock_run(session, lease.run_id)
        yield session, lock_surfaces(session, lease.run_id)[lease.surface], run
        # No surface has a say in how a published run is shown.
        if not (run and run.published):
            refresh_visibility(session, run)


def begin_surface_job(db: Database, lease: Lease) -> tuple[Surface, Run | None]:
    with locked_surface(db, lease) as (session, surface, run):
        is_removal = surface.state is SurfaceState.REMOVING
        if is_removal and (task := find_live_task(session, surface.run_id, TaskKind.WITHDRAW)):
            task.status, task.attempts = PublicationStatus.RUNNING, task.attempts or 1
    return surface, run


def note_links(db: Database, lease: Lease, run_id: str, links: tuple[str, ...]) -> None:
    """Record the URLs of deleted deployments that are yet to be seen dead."""
    with db.write() as session:
        lock_job(session, lease)
        lock_surfaces(session, run_id)[SurfaceKind.BUILD].deleted_links = links


def end_surface_job(
    db: Database,
    lease: Lease,
    began_as: SurfaceState,
    *,
    state: SurfaceState | None = None,
    due_at: datetime | None = None,
    deployed: Deployed | None = None,
) -> None:
    """Record what the job achieved, unless the surface has been given another state since."""
    with locked_surface(db, lease) as (session, surface, run):
        finish_job(session, lease)
        if surface.state is not began_as:
            return
        if state:
            set_state(session, surface.run_id, surface.kind, state)
        surface.due_at = surface.due_at or due_at
        surface.attempts, surface.error, surface.stuck = 0, None, False
        if deployed and run:
            surface.deployed_at, surface.due_at = deployed.at, deployed.renew_at
            surface.changed_at = now()
            release = replace(
                release_of(run), playable_build=deployed.link, build_digest=deployed.digest
            )
            relink(session, run, release)


def release_of(run: Run) -> Release:
    return Release(*(getattr(run, field.name) for field in fields(Release)))


def relink(session: Session, run: Run, release: Release) -> None:
    """Give a public run new links, in the snapshot and on its repository's page."""
    if release == release_of(run):
        return
    repository = lock_surfaces(session, run.id).get(SurfaceKind.REPOSITORY)
    if repository and release.playable_build != run.playable_build:
        repository.due_at = now()
    run.sqlmodel_update(vars(release))
    refresh_public(session, run)


def retry_surface(
    db: Database, lease: Lease, error: str | None, *, at: datetime, counted: bool, refused: bool
) -> None:
    """End the job, and have another try at `at`. `error` must be scrubbed."""
    with locked_surface(db, lease) as (session, surface, _):
        finish_job(session, lease)
        surface.due_at = surface.due_at or at
        surface.attempts, surface.error = lease.attempt - (not counted), error or surface.error
        surface.stuck |= refused or (
            surface.state is SurfaceState.REMOVING and now() > surface.changed_at + STUCK_AFTER
        )
