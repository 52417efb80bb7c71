"""The audit log. An entry commits with the change that it describes, and holds no secret."""

from collections.abc import Collection
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlmodel import Session, select

from models.common.clock import now
from models.common.enums import AuditAction
from models.rules.access import Caller
from models.rules.reports import MARKER, ReleaseReport
from models.tables.accounts import AuditEntry
from models.tables.publishing import ReleaseTask
from models.tables.reviews import Review
from models.tables.runs import Run, RunAmendment, RunSecret

Text = TypeVar("Text", str, str | None)

_REPORT: TypeAdapter[ReleaseReport | None] = TypeAdapter(ReleaseReport | None)


def audit(
    session: Session,
    action: AuditAction,
    *,
    by: Caller | None,
    run_id: str | None = None,
    detail: str | None = None,
) -> None:
    entry = sa.insert(AuditEntry).values(
        at=now(), action=action, account_id=by.id if by else None, run_id=run_id, detail=detail
    )
    session.connection().execute(entry)


def without_secrets(session: Session, run_id: str, reason: Text) -> Text:
    """Take the run's secrets out of a reason, in which somebody may have quoted one."""
    secrets = session.exec(select(RunSecret.value).where(RunSecret.run_id == run_id)).all()
    masked: Text = _mask(reason, secrets)
    return masked


def mask_history(session: Session, run: Run, secrets: Collection[str]) -> None:
    """Take new secrets out of the run's earlier reasons, errors and reports."""
    run.dismissal_reason = _mask(run.dismissal_reason, secrets)
    for logged in session.exec(select(AuditEntry).filter_by(run_id=run.id)):
        logged.detail = _mask(logged.detail, secrets)
    for review in session.exec(select(Review).filter_by(run_id=run.id)):
        review.standing_reason = _mask(review.standing_reason, secrets)
    for amendment in session.exec(select(RunAmendment).filter_by(run_id=run.id)):
        amendment.reason = _mask(amendment.reason, secrets)
    for task in session.exec(select(ReleaseTask).filter_by(run_id=run.id)):
        task.reason, task.error = _mask((task.reason, task.error), secrets)
        task.report = _REPORT.validate_python(_mask(_REPORT.dump_python(task.report), secrets))


def _mask(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _mask(each, secrets) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(_mask(each, secrets) for each in value)
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, MARKER)
    return value
