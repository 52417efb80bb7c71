"""Stores a run's uploaded tree, and deletes trees that no run refers to.

An upload notes its tree in the database before it stores a byte, and holds a lock that ends with
its process. The transaction that gives the tree to a run removes the note. So a noted tree whose
lock is free can go at once. A tree with no note goes only when an operator prunes, since it may
belong to a run that a restored database has never heard of.
"""

import re
from contextlib import ExitStack
from datetime import timedelta
from typing import BinaryIO

import sqlalchemy as sa
import structlog
from sqlmodel import Session, col, select

from models.cabinet import Cabinet
from models.common.clock import now
from models.common.limits import batched
from models.common.refusals import Conflict, Refusal
from models.database.shared_values import set_shared_value
from models.rules.access import Caller
from models.runs.reporting import attach_tree
from models.stores.buckets import StoreError
from models.stores.trees import TREES_PREFIX, StoredTree, delete_tree, store_tree, tree_objects
from models.tables.publishing import SharedValue
from models.tables.runs import Run, RunTree

GRACE = timedelta(days=1)
"""A younger tree may belong to an upload that is still under way."""

_AT_ONCE = 50_000
_TREE_OBJECT = re.compile(rf"({TREES_PREFIX}[0-9a-f]{{32}})\.\w+")
# A note is a shared value whose name is the tree's key.
_UPLOADING, _UNUSED = "uploading", "unused"

log = structlog.get_logger()


def upload_tree(cabinet: Cabinet, run_id: str, source: BinaryIO, *, by: Caller) -> StoredTree:
    """Store a tar as the run's tree, so that no crash leaves a tree that a sweep cannot find."""
    db = cabinet.db
    noted: list[str] = []

    def note(key: str) -> None:
        lock.enter_context(db.try_lock(key))
        noted.append(key)
        with db.write() as session:
            set_shared_value(session, key, _UPLOADING)

    def keep(session: Session, replaced: str | None) -> None:
        # The lock is lost with its connection to PostgreSQL, and a sweep may have come since.
        if not session.exec(
            sa.delete(SharedValue).filter_by(name=stored.key, value=_UPLOADING)
        ).rowcount:
            raise Conflict("The upload lost its connection to the database. Send it again.")
        if replaced:
            set_shared_value(session, replaced, _UNUSED)

    with ExitStack() as lock:
        try:
            stored = store_tree(cabinet.artifacts, source, before_storing=note)
            unused = attach_tree(db, run_id, stored, by=by, on_attach=keep)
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
    return stored


def sweep_interrupted_uploads(cabinet: Cabinet) -> None:
    """Delete all that dead processes' uploads left in the store. Live ones are not touched."""
    with cabinet.db.read() as session:
        noted = session.exec(
            select(SharedValue.name).where(col(SharedValue.name).startswith(TREES_PREFIX))
        ).all()
    for key in noted:
        with cabinet.db.try_lock(key) as is_abandoned:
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
            near = (col(RunTree.key) >= min(trees)) & (col(RunTree.key) <= max(trees))
            with cabinet.db.read() as session:
                used = session.exec(select(RunTree.key).join(Run).where(near, col(Run.has_tree)))
                unused = trees.difference(used)
            cabinet.artifacts.delete(key for tree in unused for key in tree_objects(tree))
