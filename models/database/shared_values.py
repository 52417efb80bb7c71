"""Small values that every process must agree on."""

from sqlmodel import Session

from models.database.connection import upsert
from models.tables.publishing import SharedValue


def find_shared_value(session: Session, name: str) -> str | None:
    row = session.get(SharedValue, name, populate_existing=True)
    return row.value if row else None


def set_shared_value(session: Session, name: str, value: str) -> None:
    insert = upsert(session, SharedValue).values(name=name, value=value)
    session.exec(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def lock_shared_value(session: Session, name: str, default: str) -> SharedValue:
    """Lock the value's row for this transaction, after adding it if there is none."""
    insert = upsert(session, SharedValue).values(name=name, value=default)
    session.exec(insert.on_conflict_do_nothing())
    return session.get_one(SharedValue, name, with_for_update=True, populate_existing=True)
