"""Hosts that limit our rate, which every worker keeps off until the limit has passed."""

from datetime import datetime

from models.clock import now
from models.database import Database
from models.operations.facts import find_fact, set_fact


def hold_host(db: Database, host: str, *, until: datetime) -> datetime:
    """Return when the hold ends."""
    until = max(until, find_hold(db, host) or until)
    with db.write() as session:
        set_fact(session, f"rate-limit:{host}", until.isoformat())
    return until


def find_hold(db: Database, host: str) -> datetime | None:
    with db.read() as session:
        noted = find_fact(session, f"rate-limit:{host}")
    until = datetime.fromisoformat(noted) if noted else None
    return until if until and until > now() else None
