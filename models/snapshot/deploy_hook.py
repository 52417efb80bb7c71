"""When the site's deploy hook is called. Each call is a build, and the site's plan limits those.

A snapshot makes a call owed. The call waits its turn, unless the site shows or links to something
that is being removed.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session

from models.common.clock import format_timestamp, now
from models.database.connection import Database
from models.database.shared_values import find_shared_value, set_shared_value
from models.job_queue import Lease, lock_job
from models.snapshot.schedule import HOOK_DUE_AT
from models.tables.publishing import SharedValue

_NEXT_AT = "snapshot.hook_next_at"
_USED_UNTIL = "snapshot.hook_used_until"
_SAVED_CALLS = 48
_SPACINGS_TO_EARN_A_CALL = 24


@dataclass(frozen=True)
class Budget:
    """Calls are earned at a steady rate, and those saved up are made `spacing` apart.

    At 5 minutes that is at most 420 calls a month, of the 500 builds of Pages' free plan.
    `used_until` is the time by which all the calls so far will have been earned again.
    """

    spacing: timedelta

    def spend(self, used_until: datetime, at: datetime) -> datetime:
        """Return `used_until` after a call. Calls that could not wait leave no debt."""
        cost = self.spacing * _SPACINGS_TO_EARN_A_CALL
        return min(max(used_until, at) + cost, at + cost * _SAVED_CALLS)

    def next_call_at(self, used_until: datetime, last_call_at: datetime) -> datetime:
        cost = self.spacing * _SPACINGS_TO_EARN_A_CALL
        return max(last_call_at + self.spacing, used_until - cost * (_SAVED_CALLS - 1))


def owe_hook(session: Session) -> None:
    if find_shared_value(session, HOOK_DUE_AT) is None:
        due_at = find_shared_value(session, _NEXT_AT) or format_timestamp(now())
        set_shared_value(session, HOOK_DUE_AT, due_at)


def hasten_hook(session: Session) -> None:
    """Make the call due now, if one is owed."""
    owed = sa.update(SharedValue).filter_by(name=HOOK_DUE_AT)
    session.exec(owed.values(value=format_timestamp(now())))


def update_site_now(db: Database) -> None:
    """End the wait of an owed call. Do this before deleting what the site may still link to."""
    with db.write() as session:
        hasten_hook(session)


def is_hook_due(db: Database) -> bool:
    with db.read() as session:
        due_at = find_shared_value(session, HOOK_DUE_AT)
    return due_at is not None and due_at <= format_timestamp(now())


def record_hook_failure(db: Database, lease: Lease, *, again_at: datetime) -> None:
    with db.write() as session:
        lock_job(session, lease)
        set_shared_value(session, HOOK_DUE_AT, format_timestamp(again_at))


def record_hook_call(db: Database, lease: Lease, budget: Budget) -> None:
    with db.write() as session:
        lock_job(session, lease)
        session.exec(sa.delete(SharedValue).filter_by(name=HOOK_DUE_AT))
        noted, at = find_shared_value(session, _USED_UNTIL), now()
        used_until = budget.spend(datetime.fromisoformat(noted) if noted else at, at)
        set_shared_value(session, _USED_UNTIL, format_timestamp(used_until))
        set_shared_value(session, _NEXT_AT, format_timestamp(budget.next_call_at(used_until, at)))
