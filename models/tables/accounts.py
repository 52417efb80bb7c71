"""Who may act, and what they did."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.common.clock import now
from models.common.enums import AuditAction, Role, TokenKind
from models.tables.columns import (
    IntegerId,
    StoredText,
    Timestamp,
    column,
    enum_column,
    generated_key,
)


class Account(SQLModel, table=True):
    """`imported_as` is set where an import made the account, and tells whose reviews it takes."""

    __table_args__ = (sa.UniqueConstraint("folded_username", name="account_username"),)

    id: int = generated_key()
    username: str = column(StoredText)
    folded_username: str = column(StoredText)
    role: Role = column(enum_column(Role))
    created_at: datetime = column(Timestamp, default_factory=now)
    closed_at: datetime | None = column(Timestamp, default=None)
    imported_as: str | None = column(StoredText, default=None, unique=True, index=True)


class Token(SQLModel, table=True):
    """A secret, of which only the digest is kept. A session ends with the token that began it."""

    id: int = generated_key()
    account_id: int = column(IntegerId, foreign_key="account.id", index=True)
    parent_id: int | None = column(IntegerId, default=None, foreign_key="token.id")
    kind: TokenKind = column(enum_column(TokenKind))
    digest: str = column(StoredText, unique=True, index=True)
    created_at: datetime = column(Timestamp, default_factory=now)
    expires_at: datetime | None = column(Timestamp, default=None)
    revoked_at: datetime | None = column(Timestamp, default=None)


class AuditEntry(SQLModel, table=True):
    """`account_id` is null for a worker, or for a command on the backend's own machine."""

    __tablename__ = "audit_entry"
    __table_args__ = (sa.Index("audit_entry_run", "run_id", "id"),)

    id: int = generated_key()
    at: datetime = column(Timestamp, default_factory=now)
    account_id: int | None = column(IntegerId, default=None)
    action: AuditAction = column(enum_column(AuditAction))
    run_id: str | None = column(StoredText, default=None)
    detail: str | None = column(StoredText, default=None)
