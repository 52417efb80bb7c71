"""The waits that all workers share: for a host's rate limit to pass, and for a turn to write."""

from datetime import datetime, timedelta
from typing import NamedTuple

from models.common.clock import now
from models.database.connection import Database
from models.database.shared_values import find_shared_value, lock_shared_value

LONGEST_WAIT = timedelta(hours=1)
_SAME_LIMIT_WITHIN = timedelta(minutes=10)
_MOST_TURNS_AHEAD = 300


class Turn(NamedTuple):
    """After `wait_seconds`, write if the turn `is_granted`, or else ask again."""

    is_granted: bool
    wait_seconds: float


def note_rate_limit(db: Database, host: str, *, until: datetime, grows: bool = False) -> datetime:
    """Return when the wait ends, which may be later if another worker was told so.

    If it `grows`, a limit that comes back soon after a wait is given twice that wait.
    """
    with db.write() as session:
        end = lock_shared_value(session, f"rate-limit:{host}", now().isoformat())
        start = lock_shared_value(session, f"rate-limit-start:{host}", end.value)
        ended_at = datetime.fromisoformat(end.value)
        if ended_at <= now():
            if grows and now() < ended_at + _SAME_LIMIT_WITHIN:
                last_wait = ended_at - datetime.fromisoformat(start.value)
                until = max(until, now() + min(2 * last_wait, LONGEST_WAIT))
            start.value = now().isoformat()
        until = max(until, ended_at)
        end.value = until.isoformat()
    return until


def find_rate_limit(db: Database, host: str) -> datetime | None:
    with db.read() as session:
        noted = find_shared_value(session, f"rate-limit:{host}")
    until = datetime.fromisoformat(noted) if noted else None
    return until if until and until > now() else None


def take_write_turn(db: Database, host: str, gap_seconds: float, *, is_removal: bool) -> Turn:
    """Keep all workers' writes to a host `gap_seconds` apart.

    Only a removal may reserve a turn that has yet to come, so it waits for no backlog.
    """
    with db.write() as session:
        free = lock_shared_value(session, f"next-write:{host}", now().isoformat())
        wait = max(0, (datetime.fromisoformat(free.value) - now()).total_seconds())
        # No queue is this long, so a clock has been set back.
        was_set_back = wait > _MOST_TURNS_AHEAD * max(gap_seconds, 1)
        turn = Turn(True, gap_seconds) if was_set_back else Turn(is_removal or not wait, wait)
        if turn.is_granted:
            free.value = (now() + timedelta(seconds=turn.wait_seconds + gap_seconds)).isoformat()
    return turn
