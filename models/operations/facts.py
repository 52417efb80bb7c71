"""Small values that every process must agree on."""

from sqlmodel import Session

from models.database import upsert
from models.tables.work import Fact


def find_fact(session: Session, name: str) -> str | None:
    fact = session.get(Fact, name, populate_existing=True)
    return fact.value if fact else None


def set_fact(session: Session, name: str, value: str) -> None:
    insert = upsert(session, Fact).values(name=name, value=value)
    session.exec(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))
