"""The audit log. An entry commits with the change that it describes."""

from collections.abc import Iterable

from sqlmodel import Session

from models.bulk import BulkInsert
from models.clock import now
from models.rules.roles import Caller
from models.tables.accounts import AuditEntry
from models.vocabulary import AuditAction

_COLUMNS = ("at", "action", "account_id", "run_id", "detail")
_SAVE = BulkInsert(AuditEntry, _COLUMNS)


def audit(
    session: Session,
    action: AuditAction,
    *,
    by: Caller | None,
    run_id: str | None = None,
    detail: str | None = None,
) -> None:
    audit_all(session, action, [(by.id if by else None, run_id, detail)])


def audit_all(
    session: Session,
    action: AuditAction,
    entries: Iterable[tuple[int | None, str | None, str | None]],
) -> None:
    """Each entry is an account's id, a run's id and a detail."""
    _SAVE(session, [dict(zip(_COLUMNS, (now(), action, *each), strict=True)) for each in entries])
