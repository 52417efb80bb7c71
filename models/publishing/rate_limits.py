"""The hosts that are limiting our rate, which every worker keeps off until the limit has passed."""

from datetime import datetime

from models.common.clock import now
from models.database.connection import Database
from models.database.shared_values import find_shared_value, set_shared_value


def note_rate_limit(db: Database, host: str, *, until: datetime) -> datetime:
    """Return when the wait ends, which may be later if another worker was told so."""
    until = max(until, find_rate_limit(db, host) or until)
    with db.write() as session:
        set_shared_value(session, f"rate-limit:{host}", until.isoformat())
    return until


def find_rate_limit(db: Database, host: str) -> datetime | None:
    with db.read() as session:
        noted = find_shared_value(session, f"rate-limit:{host}")
    until = datetime.fromisoformat(noted) if noted else None
    return until if until and until > now() else None
