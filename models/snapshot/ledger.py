"""The ledger: a table of every object in the public bucket, from its upload to its deletion.

A slot is the thing that an object shows, such as `run:ID`. The staged and live rows are the next
snapshot. A writer that dies consumes no change, so the next one stages its slots again. A function
that takes a lease raises LeaseLost if it has lapsed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import starmap

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.clock import format_timestamp, in_seconds, now
from models.common.enums import ChangeKind
from models.common.limits import batched
from models.database.connection import Database, upsert
from models.database.shared_values import find_shared_value, set_shared_value
from models.job_queue import Lease, finish_job, lock_job
from models.snapshot.contents import Changes
from models.snapshot.deploy_hook import hasten_hook, owe_hook
from models.snapshot.documents import MEDIA_PREFIX, shard_of
from models.snapshot.schedule import BASIS, SWITCHED_AT
from models.tables.publishing import SnapshotChange
from models.tables.snapshot import ObjectState, SnapshotObject

GRACE_SECONDS = 3600

RUN, SHARD, BRANCH, CASE = "run:", "shard:", "branch:", "case:"
MODEL_LIST, STANDINGS = "model-list", "standings"
_UNKNOWN = "unknown"
_OWN_INDEXES = "snapshot.own_indexes"
_AT_ONCE = 500

_STATE, _SLOT, _KEY = col(SnapshotObject.state), col(SnapshotObject.slot), col(SnapshotObject.key)
_DUE_AT = col(SnapshotObject.due_at)
_IS_WANTED = _STATE.in_((ObjectState.STAGED, ObjectState.LIVE))
_IS_RETIRED = _STATE == ObjectState.RETIRED


def begin_snapshot(db: Database, lease: Lease, index_digest: str | None, basis: str) -> bool:
    """Queue due retries, and a rebuild if the bucket's index is not one that the ledger made.

    Returns whether the index must be switched even to the same content: it is not ours, or an
    earlier writer may still be about to switch it, and has to fail.
    """
    with _under_lease(db, lease) as session:
        own = (find_shared_value(session, _OWN_INDEXES) or "").split()
        is_foreign = index_digest not in own or find_shared_value(session, BASIS) != basis
        if is_foreign:
            session.add(SnapshotChange(kind=ChangeKind.EVERYTHING))
        retries = select(SnapshotObject.slot).where(_STATE == ObjectState.LIVE, _is_due())
        for slot in session.exec(retries).all():
            session.add(SnapshotChange(kind=ChangeKind.RUN, subject=slot.removeprefix(RUN)))
        return is_foreign or len(own) > 1


def stage_objects(
    db: Database, lease: Lease, slots: Collection[str], objects: Sequence[SnapshotObject]
) -> set[str]:
    """Make `objects` all that these slots hold. Returns the keys that are in the bucket already."""
    with _under_lease(db, lease) as session:
        in_slots = _SLOT.in_(slots)
        held = select(SnapshotObject.key, SnapshotObject.state).where(in_slots, _IS_WANTED)
        live = {key for key, state in session.exec(held) if state is ObjectState.LIVE}
        _update(session, in_slots & _IS_WANTED, state=ObjectState.SUPERSEDED, due_at=None)
        rows = [
            each.model_dump() | ({"state": ObjectState.LIVE} if each.key in live else {})
            for each in objects
        ]
        if rows:
            insert = upsert(session, SnapshotObject)
            replace = insert.on_conflict_do_update(
                index_elements=["key"], set_=dict(insert.excluded)
            )
            session.connection().execute(replace, rows)
        return live


def adopt_objects(db: Database, keys: Iterable[str], *, abandoned: bool) -> None:
    """Enter objects that the ledger may not know, so that they are deleted unless staged.

    No index ever named an `abandoned` one, so it needs no grace period.
    """
    state, due_at = (ObjectState.RETIRED, now()) if abandoned else (ObjectState.SUPERSEDED, None)
    for batch in batched(keys, _AT_ONCE):
        rows = [{"key": key, "slot": _UNKNOWN, "state": state, "due_at": due_at} for key in batch]
        with db.write() as session:
            insert = upsert(session, SnapshotObject).on_conflict_do_nothing()
            session.connection().execute(insert, rows)


def find_slots(db: Database, kind: str) -> set[str]:
    """Return the slots of one kind that have a staged or live object."""
    # The semicolon is the character after the colon that ends every kind.
    of_kind = (kind <= _SLOT) & (kind.replace(":", ";") > _SLOT)
    with db.read() as session:
        return set(session.exec(select(SnapshotObject.slot).where(of_kind, _IS_WANTED)))


def find_entries(db: Database, parents: Collection[str]) -> Mapping[str, list[str]]:
    entries = defaultdict(list)
    listed = select(SnapshotObject.parent, SnapshotObject.entry).where(
        col(SnapshotObject.parent).in_(parents), _IS_WANTED
    )
    with db.read() as session:
        for parent, entry in session.exec(listed):
            entries[str(parent)].append(str(entry))
    return entries


def find_replaced(db: Database, changes: Changes) -> dict[str, str]:
    """Map to their slots the objects that this snapshot replaces, and changed runs' older ones.

    What the switch purges is left out.
    """
    which = [_STATE == ObjectState.SUPERSEDED]
    if changes.everything:
        which.append(_IS_RETIRED)
    else:
        slots = (RUN + run_id for run_id in changes.run_ids)
        which += [_IS_RETIRED & _SLOT.in_(batch) for batch in batched(slots, _AT_ONCE)]
    replaced, purged = select(SnapshotObject.key, SnapshotObject.slot), _purged_slots(changes)
    with db.read() as session:
        found = (row for each in which for row in session.exec(replaced.where(each)))
        return {key: slot for key, slot in found if slot not in purged}


def end_grace_period(db: Database, lease: Lease, slots: Iterable[str]) -> None:
    """Mark these slots' replaced objects for deletion as soon as the index is switched."""
    with _under_lease(db, lease) as session:
        _end_grace_period(session, slots)


def record_pending_switch(db: Database, lease: Lease, *, old: str | None, new: str) -> None:
    """Note the old index and the new: after a crash the bucket may hold either."""
    with _under_lease(db, lease) as session:
        set_shared_value(session, _OWN_INDEXES, f"{old} {new}")


def record_switch(
    db: Database, lease: Lease, changes: Changes, *, digest: str, basis: str, calls_hook: bool
) -> None:
    """Record that the bucket's index is now the one with this digest."""
    with _under_lease(db, lease) as session:
        set_shared_value(session, _OWN_INDEXES, digest)
        set_shared_value(session, BASIS, basis)
        set_shared_value(session, SWITCHED_AT, format_timestamp(now()))
        if calls_hook:
            owe_hook(session)
        _settle(session, changes)


def settle_snapshot(db: Database, lease: Lease, changes: Changes) -> None:
    """Record the changes as published when they left the index as it was."""
    with _under_lease(db, lease) as session:
        _settle(session, changes)


def find_expired(db: Database, lease: Lease) -> Sequence[str]:
    """Return a batch of the keys whose grace period has ended."""
    with _under_lease(db, lease) as session:
        expired = select(SnapshotObject.key).where(_IS_RETIRED, _is_due()).limit(_AT_ONCE)
        return session.exec(expired).all()


def record_deleted(db: Database, lease: Lease, keys: Sequence[str]) -> None:
    with _under_lease(db, lease) as session:
        session.exec(sa.delete(SnapshotObject).where(_KEY.in_(keys)))


def finish_snapshot(db: Database, lease: Lease, changes: Changes) -> None:
    with db.write() as session:
        finish_job(session, lease)
        _consume(session, changes.purges)


def skip_snapshot(db: Database, lease: Lease) -> None:
    """End the job and write nothing. The next writer finds a foreign index, and rebuilds all."""
    with db.write() as session:
        finish_job(session, lease)
        session.exec(sa.delete(SnapshotChange))


@contextmanager
def _under_lease(db: Database, lease: Lease) -> Iterator[Session]:
    with db.write() as session:
        lock_job(session, lease)
        yield session


def _settle(session: Session, changes: Changes) -> None:
    _update(session, _STATE == ObjectState.STAGED, state=ObjectState.LIVE)
    _end_grace_period(session, _purged_slots(changes))
    superseded = _STATE == ObjectState.SUPERSEDED
    # The site links to media, and may show the secret for which an object has no grace period.
    affects_site = superseded & (_KEY.startswith(MEDIA_PREFIX) | _DUE_AT.is_not(None))
    if changes.purges or session.scalar(sa.select(sa.exists().where(affects_site))):
        hasten_hook(session)
    _update(session, superseded & _DUE_AT.is_(None), due_at=in_seconds(GRACE_SECONDS))
    _update(session, superseded, state=ObjectState.RETIRED)
    _consume(session, changes.others)


def case_slot(slug: str, version: str) -> str:
    return f"{CASE}{slug}/{version}"


def _purged_slots(changes: Changes) -> set[str]:
    """Return the slots whose earlier objects may show a purged run, its reviews or its figures."""
    shared = (MODEL_LIST, STANDINGS, _UNKNOWN, *starmap(case_slot, changes.purged_cases))
    run_ids = changes.purges.values()
    return {slot for key in run_ids for slot in (RUN + key, SHARD + shard_of(key), *shared)}


def _end_grace_period(session: Session, slots: Iterable[str]) -> None:
    for batch in batched(slots, _AT_ONCE):
        _update(session, _SLOT.in_(batch) & ~_IS_WANTED, due_at=now())


def _consume(session: Session, change_ids: Iterable[int]) -> None:
    # By id, never by range: a change with a lower id may have committed since the view was read.
    for batch in batched(change_ids, _AT_ONCE):
        session.exec(sa.delete(SnapshotChange).where(col(SnapshotChange.id).in_(batch)))


def _update(session: Session, which: sa.ColumnElement[bool], **values: object) -> None:
    session.connection().execute(sa.update(SnapshotObject).where(which).values(**values))


def _is_due() -> sa.ColumnElement[bool]:
    return now() >= _DUE_AT
