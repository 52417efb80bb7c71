"""Queues a publication, a preview or a withdrawal, and lets a client follow it.

Each request commits together with the job that carries it out.
"""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.accounts.audit import audit, without_secrets
from models.common.clock import now
from models.common.enums import (
    LIVE,
    AuditAction,
    ChangeKind,
    JobKind,
    PublicationStatus,
    SurfaceKind,
    SurfaceState,
    TaskKind,
)
from models.common.limits import check_batch
from models.common.refusals import Conflict, NotFound, Refusal
from models.database.connection import Database
from models.database.locks import find_and_lock_run, lock_run
from models.figures.scores import refresh_public
from models.job_queue import drop_waiting_jobs, make_due_now
from models.publishing.surfaces import (
    WITHDRAWN_MEANWHILE,
    fail_release,
    find_live_task,
    lock_surfaces,
    refresh_visibility,
    release_lane,
    set_state,
    take_back,
)
from models.rules.access import Caller
from models.rules.publishing import check_previewable, check_publishable
from models.rules.reports import Release
from models.rules.reviewing import check_prose, check_same_files
from models.tables.publishing import Job, ReleaseTask
from models.tables.runs import Run, RunTree

_RESTAGED_AT_ONCE = 8
_RESTAGING_RETRY = timedelta(days=1)


def request_publish(db: Database, run_ids: Sequence[str], *, by: Caller) -> list[int]:
    """Queue a release of each run, or return the one under way. One refusal queues none."""
    check_batch("runIds", run_ids)
    with db.write() as session:
        runs: dict[str, Run] = {}
        refusals: dict[str, Refusal] = {}
        # Locked in one order, so that two batches cannot wait for each other.
        for run_id in sorted(set(run_ids)):
            try:
                runs[run_id] = _gate(session, run_id)
            except Refusal as refusal:
                refusals[run_id] = refusal
        if refusals:
            raise _refuse_batch(run_ids, refusals)
        queued = {key: _queue_publish(session, runs[key], by) for key in dict.fromkeys(run_ids)}
        return [queued[run_id] for run_id in run_ids]


def request_preview(
    db: Database, run_id: str, *, by: Caller, tree_digest: str | None = None
) -> int:
    """Queue a dry run of the release. It needs no review yet."""
    with db.write() as session:
        run = lock_run(session, run_id)
        check_previewable(run.state, run.test_type, has_tree=run.has_tree)
        digest = session.get_one(RunTree, run.id).digest if run.has_tree else None
        check_same_files(tree_digest, digest)
        live = find_live_task(session, run.id, TaskKind.PREVIEW)
        if live and live.status is PublicationStatus.RUNNING and run.preview_outdated:
            raise Conflict(
                "A preview of this run's earlier files is under way. Ask again once it has ended."
            )
        return (live or _queue(session, run, TaskKind.PREVIEW, by.id)).id


def request_withdrawal(db: Database, run_id: str, reason: str, *, by: Caller) -> int:
    """Take the run off its board at once, and have its surfaces removed.

    A publication that is under way ends first, and does not turn the run public. Asking again has
    every removal tried at once, and every removed surface looked at again.
    """
    check_prose("reason", reason)
    with db.write() as session:
        run = lock_run(session, run_id)
        if run.publication_status is None and not lock_surfaces(session, run.id):
            raise Conflict(f"Run {run.id} was never published, so there is nothing to withdraw.")
        return withdraw(session, run, without_secrets(session, run.id, reason), by=by)


def withdraw(session: Session, run: Run, reason: str, *, by: Caller | None) -> int:
    """Withdraw a locked run. With no caller, it is in the name of whoever last published it."""
    task = find_live_task(session, run.id, TaskKind.WITHDRAW)
    build = lock_surfaces(session, run.id).get(SurfaceKind.BUILD)
    if build and run.playable_build:
        # It may go on answering even if its deployment is no longer listed.
        build.deleted_links = tuple({*build.deleted_links, run.playable_build})
    if task is None:
        run.published, run.published_at, run.withdrawn = False, None, True
        run.sqlmodel_update(vars(Release()))
        refresh_public(session, run, kind=ChangeKind.PURGE)
        audit(session, AuditAction.WITHDRAWAL_REQUESTED, by=by, run_id=run.id, detail=reason)
        account_id = by.id if by else _last_publisher(session, run)
        task = ReleaseTask(
            kind=TaskKind.WITHDRAW, run_id=run.id, requested_by=account_id, reason=reason
        )
        session.add(task)
    take_back(session, run.id, again=True)
    set_state(session, run.id, SurfaceKind.SNAPSHOT, SurfaceState.REMOVING)
    # The removals would wait behind these, which may themselves wait behind a silent host.
    for task_id in drop_waiting_jobs(session, release_lane(run.id)):
        fail_release(session.get_one(ReleaseTask, task_id), run, WITHDRAWN_MEANWHILE)
    refresh_visibility(session, run)
    return task.id


def withdraw_untracked(db: Database, run_id: str, reason: str, *, by: Caller) -> list[int]:
    """Remove what was found at the hosts of a run that the cabinet lacks. Returns the surfaces."""
    check_prose("reason", reason)
    with db.write() as session:
        if find_and_lock_run(session, run_id):
            raise Conflict(f"The cabinet has run {run_id}, so withdraw it with `withdrawRun`.")
        if not lock_surfaces(session, run_id):
            raise NotFound(
                f"There is no run {run_id[:200]}. `tcab reconcile` looks for it at the hosts."
            )
        take_back(session, run_id)
        audit(session, AuditAction.WITHDRAWAL_REQUESTED, by=by, run_id=run_id, detail=reason)
        return [surface.id for surface in lock_surfaces(session, run_id).values()]


def restage_outdated(db: Database, policy_version: int) -> None:
    """Queue some of the public runs that passed an older redaction policy.

    Only a few are queued at a time, so that an operator's publications never wait behind them all.
    """
    has_just_failed = sa.and_(
        col(ReleaseTask.only_removes),
        col(ReleaseTask.status) == PublicationStatus.FAILED,
        col(ReleaseTask.finished_at) > now() - _RESTAGING_RETRY,
    )
    is_in_hand = sa.exists().where(
        col(ReleaseTask.run_id) == Run.id,
        col(ReleaseTask.kind) == TaskKind.PUBLISH,
        col(ReleaseTask.status).in_(LIVE) | has_just_failed,
    )
    is_outdated = col(Run.published) & (col(Run.policy_version) < policy_version) & ~is_in_hand
    waiting = select(Job.id).where(Job.kind == JobKind.PUBLISH).limit(_RESTAGED_AT_ONCE)
    with db.read() as session:
        room = _RESTAGED_AT_ONCE - len(session.exec(waiting).all())
        run_ids = session.exec(select(Run.id).where(is_outdated).limit(room)).all()
    for run_id in run_ids:
        with db.write() as session:
            run = lock_run(session, run_id)
            if session.scalar(select(Run.id).where(Run.id == run_id, is_outdated)):
                release_again(session, run)


def retry_failed_restaging(db: Database) -> None:
    """Stage each public run again whose last try to take more out of it has failed."""
    latest = select(ReleaseTask.only_removes).where(
        ReleaseTask.run_id == Run.id, ReleaseTask.kind == TaskKind.PUBLISH
    )
    failed = select(Run.id).where(
        col(Run.published),
        Run.publication_status == PublicationStatus.FAILED,
        latest.order_by(col(ReleaseTask.id).desc()).limit(1).scalar_subquery(),
    )
    with db.read() as session:
        run_ids = session.exec(failed).all()
    for run_id in run_ids:
        with db.write() as session:
            release_again(session, lock_run(session, run_id))


def release_again(session: Session, run: Run) -> None:
    """Stage a public run again, in the name of whoever last published it.

    A publication that is under way starts over instead.
    """
    if live := find_live_task(session, run.id, TaskKind.PUBLISH):
        live.must_restart = True
        make_due_now(session, release_lane(run.id))
    elif run.published:
        run.publication_status = PublicationStatus.QUEUED
        _queue(session, run, TaskKind.PUBLISH, _last_publisher(session, run)).only_removes = True


def _last_publisher(session: Session, run: Run) -> int:
    latest = select(ReleaseTask.requested_by).filter_by(run_id=run.id, kind=TaskKind.PUBLISH)
    return session.exec(latest.order_by(col(ReleaseTask.id).desc()).limit(1)).one()


def _gate(session: Session, run_id: str) -> Run:
    run = lock_run(session, run_id)
    check_publishable(
        run.state,
        run.test_type,
        reviews=run.review_count,
        has_tree=run.has_tree,
        withdrawing=run.withdrawn and bool(find_live_task(session, run.id, TaskKind.WITHDRAW)),
        dismissed=run.dismissed,
        dismissal_reason=run.dismissal_reason,
        preview_outdated=run.preview_outdated,
        lacks_source=run.lacks_source,
    )
    return run


def _refuse_batch(run_ids: Sequence[str], refusals: dict[str, Refusal]) -> Refusal:
    """The first refused run gives the code; `details` names them all."""
    refused = [run_id for run_id in dict.fromkeys(run_ids) if run_id in refusals]
    first = refusals[refused[0]]
    if len(run_ids) == 1:
        return first
    return type(first)(
        f"{len(refused)} of {len(set(run_ids))} runs cannot be published, so none was queued.",
        [f"{key}: {refusals[key].code}: {refusals[key].message}" for key in refused],
    )


def _queue_publish(session: Session, run: Run, by: Caller) -> int:
    if live := find_live_task(session, run.id, TaskKind.PUBLISH):
        if live.only_removes:
            live.only_removes, live.must_restart, live.requested_by = False, True, by.id
        return live.id
    run.publication_status = PublicationStatus.QUEUED
    run.withdrawn = False
    refresh_visibility(session, run)
    audit(session, AuditAction.PUBLISH_REQUESTED, by=by, run_id=run.id)
    return _queue(session, run, TaskKind.PUBLISH, by.id).id


def _queue(session: Session, run: Run, kind: TaskKind, account_id: int) -> ReleaseTask:
    task = ReleaseTask(kind=kind, run_id=run.id, requested_by=account_id)
    session.add(task)
    session.flush()
    # A preview touches no host, so it need not wait for the run's other jobs.
    lane = f"preview:{run.id}" if kind is TaskKind.PREVIEW else release_lane(run.id)
    session.add(Job(kind=JobKind(kind), lane=lane, run_id=run.id, task_id=task.id))
    return task


class PublicationWatch:
    """Tells which of some publications have moved since they were last sent."""

    def __init__(self, ids: Sequence[int]) -> None:
        check_batch("ids", ids)
        self.pending: dict[int, object] = dict.fromkeys(ids)

    def poll(self, session: Session) -> list[int]:
        found = self._read(session, list(self.pending))
        return [key for key, sent in self.pending.items() if found[key] != sent]

    def mark_sent(self, session: Session, task_id: int) -> None:
        """Note what an event shows, which may be later than what `poll` saw."""
        self.pending[task_id] = sent = self._read(session, [task_id])[task_id]
        if sent[0] not in LIVE:
            del self.pending[task_id]

    def _read(self, session: Session, ids: list[int]) -> dict[int, tuple[object, ...]]:
        query = select(
            ReleaseTask.id, ReleaseTask.status, ReleaseTask.step, ReleaseTask.attempts
        ).where(col(ReleaseTask.id).in_(ids), ReleaseTask.kind == TaskKind.PUBLISH)
        found = {key: tuple(progress) for key, *progress in session.exec(query)}
        if unknown := set(ids) - found.keys():
            raise NotFound(f"There is no publication {min(unknown)}.")
        return dict(found)
