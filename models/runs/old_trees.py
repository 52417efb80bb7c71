"""Gives the trees that version 0.1.0 stored the inspection that an upload now gets."""

from sqlmodel import col, select

from models.cabinet import Cabinet
from models.database.connection import Database
from models.database.locks import lock_run
from models.figures.scores import refresh_worklists
from models.formats.run_directory import is_clutter
from models.stores.inspection import FateFinder, inspect_tree
from models.stores.trees import Tree
from models.tables.runs import Run, RunTree


def list_uninspected(db: Database) -> list[str]:
    """Return the ids of the private runs whose trees have no notes. Public ones are left alone."""
    waiting = select(Run.id).join(RunTree).where(col(RunTree.notes).is_(None), col(Run.has_tree))
    with db.read() as session:
        return list(session.exec(waiting.where(~col(Run.published))))


def inspect_stored_tree(cabinet: Cabinet, run_id: str, find_fate: FateFinder) -> None:
    with cabinet.db.read() as session:
        stored = session.get_one(RunTree, run_id)
    with Tree.open(cabinet.artifacts, stored.key).local() as tree:
        notes = inspect_tree(tree, stored.dropped, find_fate)
    with cabinet.db.write() as session:
        run, current = lock_run(session, run_id), session.get_one(RunTree, run_id)
        if current.key == stored.key and not run.published:
            current.notes = notes
            current.media = tuple(each for each in current.media if not is_clutter(each.path))
            run.lacks_source = not tree.listing.has_source
            refresh_worklists(run)
