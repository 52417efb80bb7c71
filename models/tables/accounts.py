"""Who may act, and what they did."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.clock import now
from models.tables.columns import Instant, Serial, Words, choice, column, serial_key
from models.vocabulary import AuditAction, Role, TokenKind


class Account(SQLModel, table=True):
    __table_args__ = (sa.UniqueConstraint("folded_username", name="account_username"),)

    id: int = serial_key()
    username: str = column(Words)
    folded_username: str = column(Words)
    role: Role = column(choice(Role))
    created_at: datetime = column(Instant, default_factory=now)
    closed_at: datetime | None = column(Instant, default=None)


class Token(SQLModel, table=True):
    """A secret, of which only the digest is kept. A session ends with the token that began it."""

    id: int = serial_key()
    account_id: int = column(Serial, foreign_key="account.id", index=True)
    parent_id: int | None = column(Serial, default=None, foreign_key="token.id")
    kind: TokenKind = column(choice(TokenKind))
    digest: str = column(Words, unique=True, index=True)
    created_at: datetime = column(Instant, default_factory=now)
    expires_at: datetime | None = column(Instant, default=None)
    revoked_at: datetime | None = column(Instant, default=None)


class AuditEntry(SQLModel, table=True):
    """`account_id` is null for a worker, or for a command on the backend's own machine."""

    __tablename__ = "audit_entry"
    __table_args__ = (sa.Index("audit_entry_run", "run_id", "id"),)

    id: int = serial_key()
    at: datetime = column(Instant, default_factory=now)
    account_id: int | None = column(Serial, default=None)
    action: AuditAction = column(choice(AuditAction))
    run_id: str | None = column(Words, default=None)
    detail: str | None = column(Words, default=None)
