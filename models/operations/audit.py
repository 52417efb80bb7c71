"""The audit log. An entry commits with the change that it describes."""

from sqlmodel import Session

from models.bulk import BulkInsert, Values
from models.clock import now
from models.rules.roles import Caller
from models.tables.accounts import AuditEntry
from models.vocabulary import AuditAction

_COLUMNS = ("at", "action", "account_id", "run_id", "detail")
SAVE_ENTRIES = BulkInsert(AuditEntry, _COLUMNS)


def audit(
    session: Session,
    action: AuditAction,
    *,
    by: Caller | None,
    run_id: str | None = None,
    detail: str | None = None,
) -> None:
    SAVE_ENTRIES(session, [entry(action, by.id if by else None, run_id, detail)])


def entry(
    action: AuditAction, account_id: int | None, run_id: str | None, detail: str | None
) -> Values:
    return dict(zip(_COLUMNS, (now(), action, account_id, run_id, detail), strict=True))
