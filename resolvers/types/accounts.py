"""Accounts, tokens and the audit log."""

from datetime import datetime
from typing import Annotated, Any, Optional

import sqlalchemy as sa
import strawberry
from pydantic import Field, TypeAdapter

from models.accounts.accounts import is_current
from models.common.clock import now
from models.common.enums import AuditAction, Role, TokenKind
from models.rules.access import Caller, require_role
from models.tables import accounts
from resolvers.engine.fields import column, sql_field
from resolvers.engine.nodes import TableType
from resolvers.engine.sources import Expression, Nested, Row, Source, Value, derive, related
from resolvers.paging import Connection, Order, Page

_Serial = Annotated[int, Field(ge=0, lt=2**63)]
_LATEST_FIRST = Order("LATEST", ("id",), TypeAdapter(tuple[str, _Serial]))


def viewer_id(viewer: Caller | None) -> Expression:
    """Select the viewer's account id, or null."""
    return sa.literal(derive(lambda caller: caller and caller.id, viewer), sa.BigInteger)


def is_operator(viewer: Caller | None) -> Expression:
    """Return a condition that is true for an operator, and that refuses anybody else."""
    checked = derive(lambda caller: require_role(caller, Role.OPERATOR).id, viewer)
    return sa.literal(checked, sa.BigInteger) > 0


@strawberry.type(description="A token. Its secret is shown once, when it is issued.")
class Token(TableType):
    table = accounts.Token

    id: strawberry.ID = column("id", "Names the token in `revokeToken`.")
    kind: TokenKind = column("kind", "What it is for.")
    created_at: datetime = column("created_at", "When it was issued.")
    expires_at: datetime | None = column("expires_at", "When it lapses. Null if it never does.")
    revoked_at: datetime | None = column("revoked_at", "When it was revoked. Null if it is not.")

    @sql_field("The bearer token or the link that a session began with. Null for other kinds.")
    def begun_with(token: Row) -> Source[Optional["Token"]]:
        return related(accounts.Token, id=token.parent_id)


@strawberry.type(description="A person or a driver.")
class Account(TableType):
    table = accounts.Account

    username: str = column("username", "Unique, whatever the letter case.")
    role: Role = column("role", "What it may do.")
    created_at: datetime = column("created_at", "When it was created.")

    @sql_field("A closed account cannot act, and keeps its reviews.")
    def closed(account: Row) -> Source[bool]:
        return Value(account.closed_at.is_not(None))

    @sql_field("Its bearer tokens, newest first. For operators.")
    def tokens(account: Row, viewer: Caller | None) -> Source[list[Token]]:
        rows = related(accounts.Token, "-id", account_id=account.id, kind=TokenKind.BEARER)
        return rows.also(is_operator(viewer))

    @sql_field(
        "All that lets somebody act as it now: its bearer tokens, browser sessions and unused "
        "links, newest first. For operators."
    )
    def valid_tokens(account: Row, viewer: Caller | None) -> Source[list[Token]]:
        rows = related(accounts.Token, "-id", account_id=account.id)
        # Derived, so that each request reads the clock although the plan is shared.
        return rows.also(is_operator(viewer), is_current(rows.row, derive(lambda _: now(), viewer)))


@strawberry.type(description="Something that was done.")
class AuditEntry(TableType):
    table = accounts.AuditEntry

    id: strawberry.ID = column("id", "Grows with time.")
    at: datetime = column("at", "When it was done.")
    action: AuditAction = column("action", "What was done.")
    run_id: strawberry.ID | None = column("run_id", "The run that it was done to, if any.")
    detail: str | None = column("detail", "The reason given, or what was affected.")

    @sql_field("Who did it. Null for a worker, an ingest, or a command on the backend's machine.")
    def account(entry: Row) -> Source[Account | None]:
        return related(accounts.Account, id=entry.account_id)


@strawberry.type(description="A page of the audit log.")
class AuditConnection(Connection):
    @sql_field("The entries, latest first.")
    def nodes(page: Any) -> Source[list[AuditEntry]]:
        rows: Source[list[AuditEntry]] = page.rows()
        return rows


@strawberry.type
class AccountQueries:
    @sql_field("The account of the request's token. Null without a valid one.")
    def viewer(_: Any, viewer: Caller | None) -> Source[Account | None]:
        return related(accounts.Account, id=viewer_id(viewer))

    @sql_field("Every account, by name. For operators.")
    def accounts(_: Any, viewer: Caller | None) -> Source[list[Account]]:
        return related(accounts.Account, "folded_username").also(is_operator(viewer))

    @sql_field("Every report, review, publish, withdrawal and account change. For operators.")
    def audit_log(
        _: Any,
        viewer: Caller | None,
        run_id: strawberry.ID | None = None,
        first: int = 50,
        after: str | None = None,
    ) -> Source[AuditConnection]:
        def where(entry: Row) -> list[Expression]:
            allowed = is_operator(viewer)
            return [allowed] if run_id is None else [allowed, entry.run_id == run_id]

        return Nested(Page(accounts.AuditEntry, where, _LATEST_FIRST, first, after))
