"""Asking for a publication, a preview or a withdrawal. Each commits with the job that does it."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.clock import now
from models.database import Database
from models.operations.aggregates import refresh_public, refresh_worklists
from models.operations.audit import audit, without_secrets
from models.operations.leases import end_waits
from models.operations.locks import lock_run
from models.refusals import Conflict, Refusal
from models.rules.batches import check_batch
from models.rules.publishing import check_publishable, check_releasable
from models.rules.reports import Release
from models.rules.reviewing import check_prose
from models.rules.roles import Caller
from models.tables.runs import Run
from models.tables.work import Errand, Job
from models.vocabulary import LIVE, AuditAction, ChangeKind, ErrandKind, JobKind, PublicationStatus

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


def request_preview(db: Database, run_id: str, *, by: Caller) -> int:
    """Queue a dry run of the release. It needs no review yet."""
    with db.write() as session:
        run = lock_run(session, run_id)
        check_releasable(run.state, run.test_type, has_tree=run.has_tree)
        live = find_live_errand(session, run.id, ErrandKind.PREVIEW)
        return (live or _queue(session, run, ErrandKind.PREVIEW, by.id)).id


def request_withdrawal(db: Database, run_id: str, reason: str, *, by: Caller) -> int:
    """Take the run off its board at once, and queue its removal from the public hosts.

    A publication that is under way ends first, and does not turn the run public.
    """
    check_prose("reason", reason)
    with db.write() as session:
        run = lock_run(session, run_id)
        if live := find_live_errand(session, run.id, ErrandKind.WITHDRAW):
            return live.id
        if run.publication_status is None:
            raise Conflict(f"Run {run.id} was never published, so there is nothing to withdraw.")
        run.published, run.published_at, run.withdrawn = False, None, True
        run.sqlmodel_update(vars(Release()))
        reason = without_secrets(session, run.id, reason)
        refresh_worklists(run)
        refresh_public(session, run, kind=ChangeKind.PURGE)
        audit(session, AuditAction.WITHDRAWAL_REQUESTED, by=by, run_id=run.id, detail=reason)
        return _queue(session, run, ErrandKind.WITHDRAW, by.id, reason=reason).id


def restage_outdated(db: Database, policy_version: int) -> None:
    """Queue some of the public runs that passed an older redaction policy.

    Only a few are queued at a time, so that an operator's publications never wait behind them all.
    """
    has_just_failed = sa.and_(
        col(Errand.only_removes),
        col(Errand.status) == PublicationStatus.FAILED,
        col(Errand.finished_at) > now() - _RESTAGING_RETRY,
    )
    is_in_hand = sa.exists().where(
        col(Errand.run_id) == Run.id,
        col(Errand.kind) == ErrandKind.PUBLISH,
        col(Errand.status).in_(LIVE) | has_just_failed,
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
                queue_restaging(session, run)


def queue_restaging(session: Session, run: Run) -> None:
    """Queue a public run's release again, in the name of whoever last published it."""
    latest = select(Errand.requested_by).filter_by(run_id=run.id, kind=ErrandKind.PUBLISH)
    publisher = session.exec(latest.order_by(col(Errand.id).desc()).limit(1)).one()
    run.publication_status = PublicationStatus.QUEUED
    _queue(session, run, ErrandKind.PUBLISH, publisher).only_removes = True


def release_lane(run_id: str) -> str:
    return f"release:{run_id}"


def find_live_errand(session: Session, run_id: str, kind: ErrandKind) -> Errand | None:
    live = select(Errand).where(
        Errand.run_id == run_id, Errand.kind == kind, col(Errand.status).in_(LIVE)
    )
    return session.exec(live).first()


def _gate(session: Session, run_id: str) -> Run:
    run = lock_run(session, run_id)
    check_publishable(
        run.state,
        run.test_type,
        reviews=run.review_count,
        has_tree=run.has_tree,
        withdrawing=run.withdrawn and bool(find_live_errand(session, run.id, ErrandKind.WITHDRAW)),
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
    if live := find_live_errand(session, run.id, ErrandKind.PUBLISH):
        if live.only_removes:
            live.only_removes, live.must_restart, live.requested_by = False, True, by.id
        return live.id
    run.publication_status = PublicationStatus.QUEUED
    run.withdrawn, run.dismissed, run.dismissal_reason = False, False, None
    refresh_worklists(run)
    audit(session, AuditAction.PUBLISH_REQUESTED, by=by, run_id=run.id)
    return _queue(session, run, ErrandKind.PUBLISH, by.id).id


def _queue(
    session: Session, run: Run, kind: ErrandKind, account_id: int, *, reason: str | None = None
) -> Errand:
    errand = Errand(kind=kind, run_id=run.id, requested_by=account_id, reason=reason)
    session.add(errand)
    session.flush()
    # A preview touches no host, so it need not wait for the run's other errands.
    lane = f"preview:{run.id}" if kind is ErrandKind.PREVIEW else release_lane(run.id)
    if kind is ErrandKind.WITHDRAW:
        # A publication that waits for a retry would hold the withdrawal up, only to fail.
        end_waits(session, lane)
    session.add(Job(kind=JobKind(kind), lane=lane, errand_id=errand.id))
    return errand
