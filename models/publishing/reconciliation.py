"""Compares what the hosts have with the surfaces in the database, and acts on the differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import load_only
from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.common.clock import format_timestamp, now
from models.common.enums import (
    LIVE,
    AuditAction,
    Discrepancy,
    JobKind,
    PublicationStatus,
    SurfaceKind,
    SurfaceState,
)
from models.database.connection import Database, upsert
from models.database.locks import find_and_lock_run
from models.database.shared_values import find_shared_value, set_shared_value
from models.job_queue import Lease, finish_job, lock_job
from models.publishing.requests import release_again
from models.publishing.surfaces import (
    UNKNOWN_AGE,
    lock_surfaces,
    refresh_visibility,
    release_lane,
    set_state,
)
from models.rules.access import Caller
from models.rules.reports import Difference
from models.tables.publishing import Job, Reconciliation, SharedValue, Surface
from models.tables.runs import Run

LANE = "reconcile"
REFERENCE = "reference "
"""Starts the name of a reference build, where a run's id would stand. No id has a space."""
DUE_AT = "reconcile.due_at"
INTERVAL = timedelta(days=1)
_RETRY = timedelta(hours=1)


@dataclass(frozen=True)
class Seen:
    """One public repository or deployment of ours. A repository's `links` is its name alone."""

    links: tuple[str, ...]
    digest: str | None = None
    host_id: str | None = None


@dataclass(frozen=True)
class HostListing:
    """All that one host had in public, by run, in a listing that began at `began_at`."""

    kind: SurfaceKind
    began_at: datetime
    runs: Mapping[str, Sequence[Seen]]
    retention: timedelta | None = None


def request_reconciliation(db: Database, dry_run: bool = False, *, by: Caller) -> int:
    """Queue a comparison that also puts back what somebody deleted or hid at a host."""
    with db.write() as session:
        if not dry_run:
            audit(session, AuditAction.RECONCILE_REQUESTED, by=by)
        return _queue(session, Reconciliation(dry_run=dry_run, restores=True))


def schedule_reconciliation(db: Database) -> None:
    """Queue the daily comparison if it is due. A new cabinet's first is due in a day."""
    stamp, tomorrow = format_timestamp(now()), format_timestamp(now() + INTERVAL)
    with db.read() as session:
        if (find_shared_value(session, DUE_AT) or "") > stamp:
            return
    with db.write() as session:
        first = upsert(session, SharedValue).values(name=DUE_AT, value=tomorrow)
        session.exec(first.on_conflict_do_nothing())
        due = session.get_one(SharedValue, DUE_AT, with_for_update=True)
        if due.value <= stamp:
            due.value = tomorrow
            _queue(session, Reconciliation())


def _queue(session: Session, reconciliation: Reconciliation) -> int:
    session.add_all([reconciliation, Job(kind=JobKind.RECONCILE, lane=LANE)])
    session.flush()
    return reconciliation.id


def begin_reconciliation(db: Database, lease: Lease) -> Reconciliation:
    """Each has one job, and the jobs run in order, so the oldest that is live is this job's."""
    with db.write() as session:
        lock_job(session, lease)
        live = select(Reconciliation).where(col(Reconciliation.status).in_(LIVE))
        oldest = session.exec(live.order_by(col(Reconciliation.id)).limit(1)).one()
        oldest.status = PublicationStatus.RUNNING
        return oldest


def end_reconciliation(
    db: Database, lease: Lease, id: int, differences: Sequence[Difference], errors: Sequence[str]
) -> None:
    """`errors` must be scrubbed. After one, unless in a dry run, it is repeated in an hour."""
    with db.write() as session:
        finish_job(session, lease)
        row = session.get_one(Reconciliation, id)
        row.differences, row.error = tuple(differences), "\n".join(errors) or None
        row.status = PublicationStatus.FAILED if errors else PublicationStatus.SUCCEEDED
        row.finished_at = now()
        if errors and not row.dry_run:
            set_shared_value(session, DUE_AT, format_timestamp(now() + _RETRY))


def note_reference_troubles(db: Database, troubles: Mapping[str, str]) -> None:
    """Make these the references on the worklist. Each stands there as a build with an error."""
    with db.write() as session:
        session.exec(sa.delete(Surface).where(col(Surface.run_id).startswith(REFERENCE)))
        for name, error in troubles.items():
            set_state(session, name, SurfaceKind.BUILD, SurfaceState.PUBLIC).error = error


def list_noted_repositories(db: Database) -> list[tuple[str, str, str | None]]:
    """Return the run's id, the name and the host's id of each recorded repository."""
    noted = select(Surface.run_id, Surface.name, Surface.host_id)
    with db.read() as session:
        rows = session.exec(noted.where(Surface.kind == SurfaceKind.REPOSITORY))
        return [(run_id, name, host_id) for run_id, name, host_id in rows if name]


def note_repository_ids(db: Database, listing: HostListing) -> None:
    """Give each listed repository that is known only by its name its id too."""
    for run_id, name, host_id in list_noted_repositories(db):
        ids = [each.host_id for each in listing.runs.get(run_id, ()) if name in each.links]
        if ids and not host_id:
            row = sa.update(Surface).filter_by(run_id=run_id, name=name, host_id=None)
            with db.write() as session:
                session.exec(row.values(host_id=ids[0]))


def list_released_runs(db: Database) -> set[str]:
    with db.read() as session:
        return set(session.exec(select(Surface.run_id).where(Surface.kind == SurfaceKind.BUILD)))


def find_discrepancies(db: Database, listing: HostListing) -> dict[str, Discrepancy]:
    """Return, by run, where the host differs from the database. This changes nothing."""
    compared: list[Any] = [Run.published, Run.playable_build, Run.build_digest]
    rows = select(Surface, Run).outerjoin(Run, col(Run.id) == Surface.run_id)
    rows = rows.options(load_only(*compared))
    found = dict.fromkeys(listing.runs, Discrepancy.UNTRACKED)
    with db.read() as session:
        of_host = rows.where(Surface.kind == listing.kind).execution_options(yield_per=500)
        for surface, run in session.exec(of_host):
            found.pop(surface.run_id, None)
            if discrepancy := _compare(listing, surface.run_id, surface, run):
                found[surface.run_id] = discrepancy
    return found


def resolve(
    db: Database, lease: Lease, listing: HostListing, run_id: str, asked: Reconciliation
) -> Difference | None:
    """Compare one run again under its lock and, unless this is a dry run, start to mend it."""
    with db.write() as session:
        lock_job(session, lease)
        run = find_and_lock_run(session, run_id)
        surface = lock_surfaces(session, run_id).get(listing.kind)
        is_busy = session.exec(select(Job.id).filter_by(lane=release_lane(run_id))).first()
        discrepancy = _compare(listing, run_id, surface, run)
        if discrepancy is None or (is_busy and discrepancy is not Discrepancy.NOT_REMOVED):
            return None
        seen = listing.runs.get(run_id, ())
        if not asked.dry_run:
            # An operator's word holds until the surface is back.
            restores = asked.restores or bool(surface and surface.state is SurfaceState.RESTORING)
            _mend(session, listing.kind, run_id, run, discrepancy, seen, restores=restores)
            refresh_visibility(session, run)
        return Difference(run_id, listing.kind, discrepancy, tuple(each.links[0] for each in seen))


def _compare(
    listing: HostListing, run_id: str, surface: Surface | None, run: Run | None
) -> Discrepancy | None:
    seen = listing.runs.get(run_id, ())
    if surface is None:
        return Discrepancy.UNTRACKED if seen else None
    if surface.changed_at > listing.began_at:
        return None
    if surface.state is SurfaceState.UNTRACKED:
        return Discrepancy.UNTRACKED if seen else Discrepancy.GONE
    if surface.state in (SurfaceState.REMOVING, SurfaceState.REMOVED):
        return Discrepancy.NOT_REMOVED if seen else None
    if run is None or not run.published:
        return None
    # The link to a repository that was renamed goes on leading to it.
    is_build = listing.kind is SurfaceKind.BUILD
    is_there = any(run.playable_build in each.links or not is_build for each in seen)
    if surface.state is not SurfaceState.PUBLIC:
        return Discrepancy.REAPPEARED if is_there else Discrepancy.MISSING
    if not is_there:
        expired = surface.has_expired(listing.retention)
        return Discrepancy.EXPIRED if expired else Discrepancy.MISSING
    is_current = (
        not each.digest or (run.build_digest or "").startswith(each.digest) for each in seen
    )
    return None if all(is_current) else Discrepancy.SUPERSEDED


def _mend(
    session: Session,
    kind: SurfaceKind,
    run_id: str,
    run: Run | None,
    discrepancy: Discrepancy,
    seen: Sequence[Seen],
    *,
    restores: bool,
) -> None:
    state = {
        Discrepancy.UNTRACKED: SurfaceState.UNTRACKED,
        Discrepancy.GONE: SurfaceState.REMOVED,
        Discrepancy.NOT_REMOVED: SurfaceState.REMOVING,
        Discrepancy.MISSING: SurfaceState.RESTORING if restores else SurfaceState.MISSING,
    }.get(discrepancy, SurfaceState.PUBLIC)
    surface = set_state(session, run_id, kind, state)
    if kind is SurfaceKind.REPOSITORY and state in (SurfaceState.UNTRACKED, SurfaceState.REMOVING):
        surface.name, surface.host_id = seen[0].links[0], seen[0].host_id
    if discrepancy is Discrepancy.SUPERSEDED:
        surface.needs_retiring, surface.created_at = True, UNKNOWN_AGE
    if discrepancy in (Discrepancy.EXPIRED, Discrepancy.REAPPEARED):
        surface.due_at = now()
    # What reappeared may have missed a redaction while it was hidden.
    is_outdated = discrepancy in (Discrepancy.REAPPEARED, Discrepancy.SUPERSEDED)
    if run and (is_outdated or state is SurfaceState.RESTORING):
        release_again(session, run)
