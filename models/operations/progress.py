"""What a worker reports of an errand. Each call raises LeaseLost if the job was taken over."""

import json
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlmodel import Session, col, select

from models.clock import now
from models.database import Database
from models.operations.aggregates import refresh_public, refresh_worklists
from models.operations.audit import audit
from models.operations.leases import Lease, finish_job, hand_back, hold_job
from models.operations.locks import lock_run
from models.refusals import Conflict
from models.rules.publishing import ReleaseScope, check_publishable, release_scope
from models.rules.reports import Release, ReleaseReport
from models.rules.reviewing import require_ingested
from models.tables.accounts import Account
from models.tables.reviews import Review
from models.tables.runs import Run, RunReport, RunTree
from models.tables.work import Errand
from models.vocabulary import AuditAction, ErrandKind, PublicationStatus


class MustRestart(Exception):
    """The run has gained a secret, so what this attempt staged must not be sent."""


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs to know of an errand's run."""

    run: Run
    tree: RunTree | None
    record: dict[str, object]
    reviews: dict[str, Review]
    """By the reviewer's name, those that are set aside included."""
    earlier: ReleaseReport | None
    """The report of the run's latest publication that succeeded."""
    publishes: bool
    only_removes: bool
    step: str | None
    """Where the attempt before this one stopped."""

    @property
    def release(self) -> Release:
        return _release_of(self.run)

    @property
    def scope(self) -> ReleaseScope:
        return release_scope(self.run.state, require_ingested(self.run.test_type))


def begin_errand(db: Database, lease: Lease) -> Assignment:
    with db.write() as session:
        errand, run = _hold(session, lease)
        if errand.must_restart:
            errand.must_restart, errand.step = False, None
        _check_still_wanted(errand, run)
        errand.attempts = lease.attempt
        _set_status(errand, run, PublicationStatus.RUNNING)
        tree = session.get(RunTree, run.id) if run.has_tree else None
        record = session.get_one(RunReport, run.id).record
        written = select(Account.username, Review).select_from(Review).join(Account)
        reviews = dict(session.exec(written.where(Review.run_id == run.id)).all())
        earlier = find_release_reports(session, [run.id]).get(run.id)
    return Assignment(
        run=run,
        tree=tree,
        record=json.loads(record),
        reviews=reviews,
        earlier=earlier,
        publishes=errand.kind is ErrandKind.PUBLISH,
        only_removes=errand.only_removes,
        step=errand.step,
    )


def find_release_reports(session: Session, run_ids: Collection[str]) -> dict[str, ReleaseReport]:
    """Return, by run, the report of the latest publication that succeeded."""
    succeeded = select(Errand.run_id, col(Errand.report)).where(
        col(Errand.run_id).in_(run_ids),
        Errand.kind == ErrandKind.PUBLISH,
        Errand.status == PublicationStatus.SUCCEEDED,
    )
    oldest_first = session.exec(succeeded.order_by(col(Errand.id)))
    return {run_id: report for run_id, report in oldest_first if report}


def find_run_id(db: Database, errand_id: int) -> str:
    with db.read() as session:
        return session.exec(select(Errand.run_id).where(Errand.id == errand_id)).one()


def record_step(db: Database, lease: Lease, step: str, report: ReleaseReport | None = None) -> None:
    """Say which step begins. A publication that is withdrawn or unreviewed by now is refused."""
    with db.write() as session:
        errand, run = _hold(session, lease)
        _check_still_wanted(errand, run)
        errand.step = step
        errand.report = report or errand.report


def relink_run(db: Database, lease: Lease, release: Release) -> None:
    """Point a run that is already public at its new release, before the old one is deleted."""
    with db.write() as session:
        errand, run = _hold(session, lease)
        _check_still_wanted(errand, run)
        if release != _release_of(run):
            run.sqlmodel_update(vars(release))
            refresh_public(session, run)


def complete_errand(
    db: Database,
    lease: Lease,
    *,
    report: ReleaseReport | None = None,
    release: Release | None = None,
) -> None:
    """End the errand well. With a `release`, the run gets its links and turns public."""
    with db.write() as session:
        errand, run = _hold(session, lease)
        _check_still_wanted(errand, run)
        errand.step, errand.error, errand.report = None, None, report or errand.report
        if release is not None:
            _turn_public(session, run, release)
            detail = "staged again, to take more out" if errand.only_removes else None
            audit(session, AuditAction.RUN_PUBLISHED, by=None, run_id=run.id, detail=detail)
        elif errand.kind is ErrandKind.WITHDRAW:
            audit(session, AuditAction.RUN_WITHDRAWN, by=None, run_id=run.id, detail=errand.reason)
        _end(session, lease, errand, run, PublicationStatus.SUCCEEDED)


def fail_errand(db: Database, lease: Lease, error: str) -> None:
    """End the errand for good, at its current step. `error` must be scrubbed."""
    with db.write() as session:
        errand, run = _hold(session, lease)
        errand.error = error
        _end(session, lease, errand, run, PublicationStatus.FAILED)


def postpone_errand(
    db: Database, lease: Lease, error: str | None, *, until: datetime, counted: bool
) -> None:
    """Queue the errand again for `until`. `error` must be scrubbed."""
    with db.write() as session:
        errand, run = _hold(session, lease)
        errand.error = error
        errand.attempts = lease.attempt - (not counted)
        _set_status(errand, run, PublicationStatus.QUEUED)
        # A withdrawal waits behind this publication, whose next attempt will only end it.
        is_in_the_way = errand.kind is ErrandKind.PUBLISH and run.withdrawn
        hand_back(session, lease, until=now() if is_in_the_way else until, counted=counted)


def _release_of(run: Run) -> Release:
    return Release(*(getattr(run, field.name) for field in fields(Release)))


def _hold(session: Session, lease: Lease) -> tuple[Errand, Run]:
    hold_job(session, lease)
    errand = session.get_one(Errand, lease.errand_id)
    return errand, lock_run(session, errand.run_id)


def _check_still_wanted(errand: Errand, run: Run) -> None:
    if errand.kind is not ErrandKind.PUBLISH:
        return
    if run.withdrawn:
        raise Conflict("The run was withdrawn while it was being published.")
    if errand.must_restart:
        raise MustRestart
    check_publishable(run.state, run.test_type, reviews=run.review_count, has_tree=run.has_tree)


def _turn_public(session: Session, run: Run, release: Release) -> None:
    run.sqlmodel_update(vars(release))
    run.published, run.published_at = True, run.published_at or now()
    refresh_public(session, run)


def _end(
    session: Session, lease: Lease, errand: Errand, run: Run, status: PublicationStatus
) -> None:
    errand.finished_at = now()
    _set_status(errand, run, status)
    finish_job(session, lease)


def _set_status(errand: Errand, run: Run, status: PublicationStatus) -> None:
    errand.status = status
    if errand.kind is ErrandKind.PUBLISH:
        run.publication_status = status
        refresh_worklists(run)
