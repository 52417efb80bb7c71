"""Stores a run's uploaded tree, and deletes trees that no run refers to.

An upload notes its tree in the database before it stores a byte, and holds a lock that ends with
its process. The transaction that gives the tree to a run removes the note. So a noted tree whose
lock is free can go at once. A tree with no note goes only when an operator prunes, since it may
belong to a run that a restored database has never heard of.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import BinaryIO

import sqlalchemy as sa
import structlog
from sqlmodel import Session, col, select

from models.cabinet import Cabinet
from models.common.clock import now
from models.common.limits import batched
from models.common.refusals import Conflict, Refusal
from models.database.locks import no_such_run
from models.database.shared_values import set_shared_value
from models.rules.access import Caller
from models.rules.publishing import check_has_source, describe_missing_build
from models.runs.reporting import FilesAreFinal, attach_tree, find_run_files
from models.stores.buckets import MissingObject, StoreError
from models.stores.inspection import FateFinder
from models.stores.listing import Dropped, Listing
from models.stores.trees import (
    TREES_PREFIX,
    StoredTree,
    Tree,
    delete_tree,
    new_tree_key,
    store_tree,
    tree_objects,
)
from models.tables.publishing import SharedValue
from models.tables.runs import Run, RunImport, RunTree

GRACE = timedelta(days=1)
"""A younger tree may belong to an upload that is still under way."""

RUN_TREES = select(RunTree.run_id, RunTree.key).join(Run).where(col(Run.has_tree))
USED_TREES: sa.CompoundSelect[str, str] = sa.union(
    RUN_TREES,
    select(RunImport.run_id, RunImport.tree_key).where(col(RunImport.tree_key).is_not(None)),
)
"""The run and the key of every tree that must be kept."""

_AT_ONCE = 50_000
_TREE_OBJECT = re.compile(rf"({TREES_PREFIX}[0-9a-f]{{32}})\.\w+")
# A note is a shared value whose name is the tree's key.
_UPLOADING, _UNUSED = "uploading", "unused"
_EARLIER_STAYS = (
    "The run has a review or a publication, so it keeps its earlier upload of these files. "
    "This upload's links and its list of tracked files were not taken."
)
_NUMBER_DIGITS = 4

log = structlog.get_logger()


@dataclass(frozen=True)
class Upload:
    """What a driver is told of the tree that its run now has."""

    digest: str
    file_count: int
    size: int
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]


def upload_tree(
    cabinet: Cabinet,
    run_id: str,
    source: BinaryIO,
    *,
    by: Caller,
    find_fate: FateFinder | None = None,
) -> Upload:
    """Store a tar as the run's tree, so that no crash leaves a tree that a sweep cannot find."""
    db = cabinet.db
    noted: list[str] = []
    with db.read() as session:
        if (run := session.get(Run, run_id)) is None:
            raise no_such_run(run_id)

    def note(stored: StoredTree) -> None:
        check_has_source(run.state, has_source=stored.listing.has_source)
        lock.enter_context(db.try_lock(_lock_name(stored.key)))
        noted.append(stored.key)
        with db.write() as session:
            set_shared_value(session, stored.key, _UPLOADING)

    def keep(session: Session, replaced: str | None) -> None:
        keep_trees(session, [stored.key])
        if replaced:
            set_shared_value(session, replaced, _UNUSED)

    with ExitStack() as lock:
        try:
            stored = store_tree(cabinet.artifacts, source, find_fate=find_fate, before_storing=note)
            upload, unused = _attach(cabinet, run, stored, by, keep)
            noted = [unused] if unused else []
        except Refusal:
            # After any other error the commit may have landed, which only the note can tell.
            for key in noted:
                with db.write() as session:
                    set_shared_value(session, key, _UNUSED)
            raise
        finally:
            for key in noted:
                _delete_if_noted(cabinet, key)
    return upload


def _attach(
    cabinet: Cabinet,
    run: Run,
    stored: StoredTree,
    by: Caller,
    on_attach: Callable[[Session, str | None], None],
) -> tuple[Upload, str | None]:
    """Attach the tree, and return the answer with the key of the tree that is now unused.

    Sending a run's files again always succeeds, even where the run has to keep its earlier tree.
    """
    earlier = _find_listing(cabinet, run.id)
    changes_source = earlier is not None and not earlier.has_same_source(stored.listing)
    try:
        unused = attach_tree(
            cabinet.db, run.id, stored, by=by, changes_source=changes_source, on_attach=on_attach
        )
    except FilesAreFinal:
        if earlier is None or not earlier.has_same_files(stored.listing):
            raise
        return _describe(earlier, (), [_EARLIER_STAYS]), stored.key
    no_build = describe_missing_build(run.state, run.test_type, stored.listing.build_root)
    notes = [*stored.notes.upload, *stored.notes.build, *no_build]
    return _describe(stored.listing, stored.dropped, notes), unused


def _describe(listing: Listing, dropped: tuple[Dropped, ...], notes: list[str]) -> Upload:
    return Upload(listing.digest, len(listing.files), listing.size, dropped, tuple(notes))


def _find_listing(cabinet: Cabinet, run_id: str) -> Listing | None:
    files = find_run_files(cabinet.db, run_id)
    with suppress(MissingObject):
        if files and files.tree and not files.tree.imported:
            return Tree.open(cabinet.artifacts, files.tree.key).listing
    return None


@contextmanager
def reserve_trees(cabinet: Cabinet, count: int) -> Iterator[list[str]]:
    """Note the keys of many new trees at once. After the block, those not kept are deleted."""
    stem = _lock_name(new_tree_key())
    keys = [f"{stem}{number:0{_NUMBER_DIGITS}x}" for number in range(count)]
    with cabinet.db.try_lock(stem):
        with cabinet.db.write() as session:
            session.add_all(SharedValue(name=key, value=_UPLOADING) for key in keys)
        try:
            yield keys
        finally:
            for key in _list_noted(cabinet, stem):
                _delete_if_noted(cabinet, key)


def keep_trees(session: Session, keys: Collection[str]) -> None:
    """Remove the trees' notes, in the transaction that gives the trees to their runs."""
    noted = (
        sa.delete(SharedValue).where(col(SharedValue.name).in_(keys)).filter_by(value=_UPLOADING)
    )
    # The lock is lost with its connection to PostgreSQL, and a sweep may have come since.
    if session.exec(noted).rowcount < len(keys):
        raise Conflict("The upload lost its connection to the database. Send it again.")


def _lock_name(key: str) -> str:
    """Trees that were reserved together differ only in their last digits, and share one lock."""
    return key[:-_NUMBER_DIGITS]


def _list_noted(cabinet: Cabinet, prefix: str) -> Sequence[str]:
    noted = select(SharedValue.name).where(col(SharedValue.name).startswith(prefix))
    with cabinet.db.read() as session:
        return session.exec(noted).all()


def sweep_interrupted_uploads(cabinet: Cabinet) -> None:
    """Delete all that dead processes' uploads left in the store. Live ones are not touched."""
    for key in _list_noted(cabinet, TREES_PREFIX):
        with cabinet.db.try_lock(_lock_name(key)) as is_abandoned:
            if is_abandoned:
                _delete_if_noted(cabinet, key)


def _delete_if_noted(cabinet: Cabinet, key: str) -> None:
    """Delete a tree that is still noted as unattached. If that fails, the next sweep retries."""
    try:
        with cabinet.db.write() as session:
            # This waits for a transaction that is giving the tree to a run, and bars a later one.
            if not session.exec(
                sa.update(SharedValue).filter_by(name=key).values(value=_UNUSED)
            ).rowcount:
                return
        try:
            cabinet.artifacts.discard_unfinished(tree_objects(key)[0])
        finally:
            delete_tree(cabinet.artifacts, key)
        with cabinet.db.write() as session:
            session.exec(sa.delete(SharedValue).filter_by(name=key))
    except (StoreError, sa.exc.OperationalError) as error:
        log.warning("unused tree left in the store", key=key, cause=str(error))


def sweep_unused_trees(cabinet: Cabinet) -> None:
    """Also delete the trees with no note that no run refers to, once they are a day old."""
    sweep_interrupted_uploads(cabinet)
    cutoff = now() - GRACE
    old = (each.key for each in cabinet.artifacts.list(TREES_PREFIX) if each.modified_at < cutoff)
    for batch in batched(old, _AT_ONCE):
        if trees := {match[1] for match in map(_TREE_OBJECT.fullmatch, batch) if match}:
            key = USED_TREES.subquery().c.key
            with cabinet.db.read() as session:
                used = session.exec(select(key).where(key >= min(trees), key <= max(trees)))
                unused = trees.difference(used)
            cabinet.artifacts.delete(key for tree in unused for key in tree_objects(tree))
