"""The locks that writers take, always in this order: catalog, runs by id, tallies, boards.

SQLite ignores them all, since a write transaction there holds the only write lock.
"""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.enums import BoardMeasure
from models.common.refusals import NotFound
from models.database.connection import is_postgres
from models.tables.catalog import Variant
from models.tables.runs import Run


def lock_catalog(session: Session) -> None:
    """Keep out other ingests, and whoever would report or lock a run. Reads go on."""
    if is_postgres(session):
        session.connection().execute(sa.text("LOCK TABLE run IN EXCLUSIVE MODE"))


def hold_catalog(session: Session) -> None:
    """Wait for an ingest that is under way, and keep the next one out. Other writers go on."""
    if is_postgres(session):
        session.connection().execute(sa.text("LOCK TABLE run IN ROW EXCLUSIVE MODE"))


def find_and_lock_run(session: Session, run_id: str) -> Run | None:
    return session.get(Run, run_id, with_for_update={"key_share": True}, populate_existing=True)


def lock_run(session: Session, run_id: str) -> Run:
    if run := find_and_lock_run(session, run_id):
        return run
    raise no_such_run(run_id)


def lock_board(session: Session, variant_id: int) -> BoardMeasure:
    """Lock a variant's leaderboard, and return what it ranks by."""
    measure = select(col(Variant.measure)).where(Variant.id == variant_id)
    return session.exec(measure.with_for_update(key_share=True)).one()


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id[:200]}.")
