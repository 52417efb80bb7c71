"""Fits a backup's database to the cabinet that it is restored into."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, select

from models.common.clock import format_timestamp, now
from models.common.enums import (
    LIVE,
    ChangeKind,
    SurfaceKind,
    SurfaceState,
    TaskKind,
    Visibility,
)
from models.config.links import EMBEDDED_BUILD
from models.database.connection import Database
from models.database.shared_values import set_shared_value
from models.publishing import reconciliation
from models.publishing.progress import find_amendments
from models.publishing.requests import withdraw
from models.publishing.surfaces import (
    fail_release,
    refresh_visibility,
    release_of,
    set_state,
    take_back,
)
from models.rules.reports import Release
from models.snapshot.documents import RunEntry
from models.snapshot.reader import Snapshot
from models.snapshot.schedule import LANE
from models.tables.catalog import BoardEntry, CellList, ReferenceBuild, ReferenceSheet
from models.tables.publishing import Job, ReleaseTask, SharedValue, SnapshotChange, Surface
from models.tables.runs import Run
from models.tables.snapshot import SnapshotObject

_MOVED = "The cabinet was restored onto other public hosts. Ask again to do this on the new ones."
_MAYBE_WITHDRAWN = (
    "The cabinet was restored from a backup, and this run may have been withdrawn or redacted "
    "since. Publish it again if it should be public."
)
_NO_LONGER_SHOWN = "The cabinet was restored from a backup, and a newer snapshot lacked this run."
_RELEASED_AGAIN = (
    "The cabinet was restored from a backup, and this run had been released again since, perhaps "
    "to redact a secret. Redact the same values before you publish it."
)
_AMENDED = (
    "The cabinet was restored from a backup, and this run's record had been corrected since. "
    "Amend it again before you publish it."
)

_IS_LEAVING = col(Run.withdrawn) & (col(Run.visibility) == Visibility.REMOVING)


class Move(Enum):
    """How the cabinet's public hosts differ from the backup's."""

    NONE = auto()
    TO_OTHER_HOSTS = auto()
    TO_THE_INTERNET = auto()


@dataclass(frozen=True)
class Restored:
    """`held` counts the runs whose publication now waits for an operator.

    `withdrawn` has the runs that a newer snapshot shows to have been withdrawn or released again,
    each with the links that the backup had for it. `untracked` were published after the backup.
    """

    move: Move
    runs: int
    jobs: int
    held: int
    withdrawn: dict[str, Release]
    untracked: list[str]


@dataclass(frozen=True)
class _PublicRun:
    """What of a run's public document tells whether the backup's run is out of date."""

    commit_id: str | None
    build_digest: str | None
    amendment_count: int


def prepare_restored(db: Database, move: Move, newer: Snapshot | None) -> Restored:
    """`db` is a private copy. Nothing stays queued for hosts that are new."""
    held: set[str] = set()
    withdrawn: dict[str, Release] = {}
    shown = {entry.id: entry for entry in newer.runs()} if newer else {}
    changed = _read_changed(db, newer, shown) if newer else {}
    with db.write() as session:
        if move is not Move.NONE:
            held |= _stop_tasks(session, _MOVED)
            _delete_all(session, ReferenceBuild, ReferenceSheet)
            _detach_surfaces(session)
        elif newer:
            withdrawn = _follow_newer_snapshot(session, shown, changed)
            held |= _stop_tasks(session, _MAYBE_WITHDRAWN, only_first_publications=True)
        if move is Move.TO_THE_INTERNET:
            held |= _unpublish(session)
            _delete_all(session, BoardEntry, CellList, Surface)
            left_behind = select(Run).where(Run.visibility == Visibility.UNTRACKED)
            for run in session.exec(left_behind).all():
                refresh_visibility(session, run)
        untracked = _note_untracked(session, shown)
        _forget_snapshot(session)
        _release_leases(session)
        if move is Move.NONE:
            set_shared_value(session, reconciliation.DUE_AT, format_timestamp(now()))
        for run_id in held:
            refresh_visibility(session, session.get(Run, run_id))
        counts = _count(session, Run), _count(session, Job), len(held)
        return Restored(move, *counts, withdrawn, untracked)


def _read_changed(
    db: Database, newer: Snapshot, shown: Mapping[str, RunEntry]
) -> dict[str, _PublicRun]:
    """Read each published run whose document in the newer snapshot is not the backup's."""
    with db.read() as session:
        published = session.exec(select(Run.id).where(col(Run.published))).all()
        entries = [shown[run_id] for run_id in published if run_id in shown]
        changed = [each for each in entries if not session.get(SnapshotObject, each.document.key)]
    return {
        run.id: _PublicRun(run.commit_id, run.build_digest, len(run.amendments or ()))
        for run in map(newer.run, changed)
    }


def _follow_newer_snapshot(
    session: Session, shown: Mapping[str, RunEntry], changed: Mapping[str, _PublicRun]
) -> dict[str, Release]:
    """Keep the backup from making public again what has been taken back since it was made."""
    withdrawn = {}
    for run in session.exec(select(Run).where(_IS_LEAVING)).all():
        if run.id in shown:
            # It may have been published again since, so what was removed by then is back.
            take_back(session, run.id, again=True)
            set_state(session, run.id, SurfaceKind.SNAPSHOT, SurfaceState.REMOVING)
            session.add(SnapshotChange(kind=ChangeKind.PURGE, subject=run.id))
    for run in session.exec(select(Run).where(col(Run.published))).all():
        entry = shown.get(run.id)
        if entry and run.id not in changed:
            continue
        if reason := _why_outdated(session, run, changed.get(run.id)):
            withdrawn[run.id] = release_of(run)
            withdraw(session, run, reason, by=None)
        elif entry:
            # It may have been redacted since. Under policy 0 that is learned from the public copy.
            run.policy_version = 0
            if not (entry.imported or (run.playable_build or "").startswith(EMBEDDED_BUILD)):
                run.playable_build = entry.links.playable_build
    return withdrawn


def _why_outdated(session: Session, run: Run, public: _PublicRun | None) -> str | None:
    if public is None:
        return _NO_LONGER_SHOWN
    if (public.commit_id, public.build_digest) != (run.commit_id, run.build_digest):
        return _RELEASED_AGAIN
    amendments = find_amendments(session, [run.id])[run.id]
    return _AMENDED if public.amendment_count > len(amendments) else None


def _note_untracked(session: Session, shown: Mapping[str, RunEntry]) -> list[str]:
    """Record the surfaces of runs that were published after the backup, so that they can go."""
    accounted = select(Run.id).where(col(Run.published) | _IS_LEAVING)
    untracked = []
    for run_id in sorted(shown.keys() - set(session.exec(accounted))):
        set_state(session, run_id, SurfaceKind.SNAPSHOT, SurfaceState.REMOVING)
        session.add(SnapshotChange(kind=ChangeKind.PURGE, subject=run_id))
        source, build = shown[run_id].links.source_repo, shown[run_id].links.playable_build
        if shown[run_id].imported:
            # Its links are not ours to take down.
            source = build = None
        if source:
            surface = set_state(session, run_id, SurfaceKind.REPOSITORY, SurfaceState.UNTRACKED)
            surface.name = source.rpartition("/")[2].removesuffix(".git")
            surface.host_id = None
            untracked.append(run_id)
        if build:
            set_state(session, run_id, SurfaceKind.BUILD, SurfaceState.UNTRACKED)
        refresh_visibility(session, session.get(Run, run_id))
    return untracked


def _detach_surfaces(session: Session) -> None:
    """The new hosts have none of them, and what the old ones have cannot be removed from here."""
    session.exec(sa.delete(Job).where(col(Job.surface).is_not(None)))
    hosted = select(Surface, Run).outerjoin(Run, col(Run.id) == Surface.run_id)
    for surface, run in session.exec(hosted.where(Surface.state != SurfaceState.REMOVED)).all():
        if not (run and run.published):
            set_state(session, surface.run_id, surface.kind, SurfaceState.UNTRACKED).error = _MOVED
            if surface.kind is SurfaceKind.SNAPSHOT:
                set_state(session, surface.run_id, surface.kind, SurfaceState.REMOVED)
            refresh_visibility(session, run)
        elif surface.kind is not SurfaceKind.SNAPSHOT:
            set_state(session, surface.run_id, surface.kind, SurfaceState.MISSING)


def _forget_snapshot(session: Session) -> None:
    """The ledger describes a bucket as it once was. A rebuild adopts what is really there."""
    _delete_all(session, SnapshotObject)
    session.exec(sa.delete(SharedValue).where(col(SharedValue.name).startswith("snapshot.")))
    session.exec(sa.delete(Job).filter_by(lane=LANE))
    session.add(SnapshotChange(kind=ChangeKind.EVERYTHING))


def _release_leases(session: Session) -> None:
    """No worker of this cabinet holds them, and no broker of it has the offers."""
    leased = sa.update(Job).where(col(Job.lease_token).is_not(None))
    session.exec(leased.values(lease_token=None, due_at=now(), attempts=Job.attempts - 1))
    session.exec(sa.update(Job).values(offer_at=Job.due_at))


def _stop_tasks(session: Session, why: str, *, only_first_publications: bool = False) -> set[str]:
    """Fail what had been asked of the hosts. Returns the runs that were to be published."""
    live = select(ReleaseTask, Run).join(Run).where(col(ReleaseTask.status).in_(LIVE))
    live = live.where(ReleaseTask.kind != TaskKind.PREVIEW)
    if only_first_publications:
        live = live.where(ReleaseTask.kind == TaskKind.PUBLISH, ~col(Run.published))
    stopped = session.exec(live).all()
    for task, run in stopped:
        session.exec(sa.delete(Job).filter_by(task_id=task.id))
        fail_release(task, run, why)
        if only_first_publications:
            take_back(session, run.id)
    return {run.id for task, run in stopped if task.kind is TaskKind.PUBLISH}


def _unpublish(session: Session) -> set[str]:
    """Publishing on the embedded hosts was no consent to the internet, and its links are dead."""
    asked = (
        select(ReleaseTask.run_id, ReleaseTask.requested_by).join(Run).order_by(col(ReleaseTask.id))
    )
    asked = asked.where(col(Run.published), ReleaseTask.kind == TaskKind.PUBLISH)
    askers = dict(session.exec(asked).all())
    for run_id, asker in askers.items():
        run = session.get_one(Run, run_id)
        run.sqlmodel_update({"published": False, "published_at": None, **vars(Release())})
        task = ReleaseTask(kind=TaskKind.PUBLISH, run_id=run_id, requested_by=asker)
        fail_release(task, run, _MOVED)
        session.add(task)
    return set(askers)


def _delete_all(session: Session, *tables: type[SQLModel]) -> None:
    for table in tables:
        session.exec(sa.delete(table))


def _count(session: Session, table: type[SQLModel]) -> int:
    return session.exec(select(sa.func.count()).select_from(table)).one()
