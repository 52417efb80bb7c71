"""The audit log. An entry commits with the change that it describes."""

from sqlmodel import Session

from models.rules.roles import Caller
from models.tables.accounts import AuditEntry
from models.vocabulary import AuditAction


def audit(
    session: Session,
    action: AuditAction,
    *,
    by: Caller | None,
    run_id: str | None = None,
    detail: str | None = None,
) -> None:
    account_id = by.id if by else None
    session.add(AuditEntry(action=action, account_id=account_id, run_id=run_id, detail=detail))
