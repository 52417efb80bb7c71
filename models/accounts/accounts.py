"""Accounts and their tokens. `by` is None for a command on the backend's own machine."""

import hmac
import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, or_, select

from models.accounts.audit import audit
from models.common.clock import now
from models.common.digests import sha256
from models.common.enums import AuditAction, Role, TokenKind
from models.common.refusals import Conflict, InvalidInput, NotFound, Unauthenticated
from models.database.connection import Database, upsert
from models.rules.access import Caller
from models.tables.accounts import Account, Token

TOKEN_PREFIX = "tcab_"
_TOKEN_BYTES = 24
LIFETIMES = {TokenKind.SESSION: timedelta(days=30), TokenKind.SIGN_IN_LINK: timedelta(days=1)}
USERNAME_CHARACTERS = 64
_USERNAME = re.compile(rf"\w(?:[\w.@+' -]{{0,{USERNAME_CHARACTERS - 2}}}[\w.])?")


@dataclass(frozen=True)
class IssuedToken:
    """A new token. Only its digest is stored, so `secret` cannot be read again later."""

    secret: str
    token_id: int
    account_id: int


def create_account(
    db: Database,
    username: str,
    role: Role,
    kind: TokenKind = TokenKind.BEARER,
    *,
    by: Caller | None,
) -> IssuedToken:
    """Create an account with its first token, which for a person may be a sign-in link."""
    if not _USERNAME.fullmatch(username):
        fault = "username: use 1 to 64 letters, digits, spaces and . _ @ + ' -"
        raise InvalidInput("The username is not valid.", [fault])
    with db.write() as session:
        account = add_account(session, username, role)
        if account is None:
            raise Conflict(f"There is already an account named {username}.")
        audit(session, AuditAction.ACCOUNT_CREATED, by=by, detail=f"{username} ({role})")
        return _issue(session, account.id, kind)


def add_account(
    session: Session, username: str, role: Role, *, imported_as: str | None = None
) -> Account | None:
    """Add an account with no token. Returns None if the name is taken."""
    account = Account(
        username=username, folded_username=username.casefold(), role=role, imported_as=imported_as
    )
    insert = upsert(session, Account).values(account.model_dump(exclude={"id"}))
    added: Account | None = session.scalar(insert.on_conflict_do_nothing().returning(Account))
    return added


def issue_token(
    db: Database, username: str, kind: TokenKind = TokenKind.BEARER, *, by: Caller | None
) -> IssuedToken:
    with db.write() as session:
        account = require_account(session, username)
        if account.closed_at:
            raise Conflict(f"The account {account.username} is closed.")
        issued = _issue(session, account.id, kind)
        detail = f"{kind} token {issued.token_id} for {account.username}"
        audit(session, AuditAction.TOKEN_ISSUED, by=by, detail=detail)
        return issued


def close_account(db: Database, username: str, *, by: Caller | None) -> int:
    """End every token of the account. Its reviews stay."""
    with db.write() as session:
        account = require_account(session, username)
        if by and by.id == account.id:
            raise Conflict("You cannot close your own account. Ask another operator.")
        if not account.closed_at:
            _lock_account(session, account.id)
            account.closed_at = now()
            _revoke(session, col(Token.account_id) == account.id)
            audit(session, AuditAction.ACCOUNT_CLOSED, by=by, detail=account.username)
        return account.id


def revoke_access(db: Database, username: str, *, by: Caller | None) -> int:
    """End all of the account's tokens, sessions and links. It can be given new ones."""
    with db.write() as session:
        account = require_account(session, username)
        _lock_account(session, account.id)
        _revoke(session, col(Token.account_id) == account.id)
        audit(session, AuditAction.ACCESS_REVOKED, by=by, detail=account.username)
        return account.id


def revoke_token(db: Database, token_id: int, *, by: Caller | None) -> int:
    """End a token, a session or a link, and the sessions that were begun with it."""
    with db.write() as session:
        token = session.get(Token, token_id)
        if token is None:
            raise NotFound(f"There is no token {token_id}.")
        _lock_account(session, token.account_id)
        if _revoke(session, or_(Token.id == token.id, Token.parent_id == token.id)):
            owner = session.get_one(Account, token.account_id).username
            audit(session, AuditAction.TOKEN_REVOKED, by=by, detail=f"token {token.id} of {owner}")
        return token.id


def list_accounts(db: Database) -> list[Account]:
    with db.read() as session:
        return list(session.exec(select(Account).order_by(Account.folded_username)))


def list_valid_tokens(db: Database) -> list[Token]:
    with db.read() as session:
        return list(session.exec(select(Token).where(is_current(Token, now()))))


def has_accounts(db: Database) -> bool:
    with db.read() as session:
        return session.exec(select(Account.id).limit(1)).first() is not None


def find_caller(db: Database, secret: str | None) -> Caller | None:
    """Who holds this bearer token or session, if it is valid now."""
    if not secret:
        return None
    with db.read() as session:
        row = session.connection().execute(select_caller(digest_of(secret), now())).first()
    return Caller(*row) if row else None


def select_caller(digest: object, at: object) -> sa.Select[int, str, Role, int]:
    """Select the fields of a `Caller`, for the token with this digest."""
    fields = (col(Account.id), col(Account.username), col(Account.role), col(Token.id))
    return sa.select(*fields).where(
        _is_valid(digest, at), col(Token.kind) != TokenKind.SIGN_IN_LINK
    )


def start_session(db: Database, secret: str, browser_key: str | None = None) -> IssuedToken:
    """Trade a bearer token or a sign-in link for a browser's session.

    A link signs in one browser, which `browser_key` identifies. The answer may never reach that
    browser, as after a double click, so it gets the same session when it asks again.
    """
    given = select(Token).where(Token.digest == digest_of(secret), Token.kind != TokenKind.SESSION)
    with db.write() as session:
        if token := session.exec(given).first():
            _lock_account(session, token.account_id)
            is_link = token.kind is TokenKind.SIGN_IN_LINK
            new = _derive_secret(secret, browser_key) if is_link and browser_key else _new_secret()
            if earlier := _find_valid(session, new):
                return IssuedToken(new, earlier.id, earlier.account_id)
            if _find_valid(session, secret):
                if is_link:
                    token.revoked_at = now()
                return _issue(session, token.account_id, TokenKind.SESSION, new, token.id)
    raise Unauthenticated(
        "This token or link is not valid. A link works only once, within a day. "
        "Ask an operator for a new one."
    )


def end_session(db: Database, secret: str) -> None:
    with db.write() as session:
        is_session = col(Token.kind) == TokenKind.SESSION
        _revoke(session, is_session & (col(Token.digest) == digest_of(secret)))


def require_account(session: Session, username: str) -> Account:
    named = select(Account).where(Account.folded_username == username.casefold())
    if account := session.exec(named).first():
        return account
    raise NotFound(f"There is no account named {username}.")


def is_current(token: Any, at: object) -> sa.ColumnElement[bool]:
    """A condition on a token's columns: it is neither revoked nor expired at that time."""
    return sa.and_(
        token.revoked_at.is_(None), or_(token.expires_at.is_(None), token.expires_at > at)
    )


def _lock_account(session: Session, account_id: int) -> None:
    """Make a sign-in and a revocation take turns, so that no new session escapes the second."""
    session.exec(select(Account.id).filter_by(id=account_id).with_for_update(key_share=True)).one()


def _new_secret() -> str:
    return TOKEN_PREFIX + secrets.token_hex(_TOKEN_BYTES)


def _derive_secret(link: str, browser_key: str) -> str:
    digest = hmac.digest(link.strip().encode(), browser_key.encode(), "sha256")
    return TOKEN_PREFIX + digest[:_TOKEN_BYTES].hex()


def _issue(
    session: Session,
    account_id: int,
    kind: TokenKind,
    secret: str | None = None,
    parent_id: int | None = None,
) -> IssuedToken:
    secret = secret or _new_secret()
    token = Token(account_id=account_id, kind=kind, digest=digest_of(secret), parent_id=parent_id)
    token.expires_at = token.created_at + LIFETIMES[kind] if kind in LIFETIMES else None
    session.add(token)
    session.flush()
    return IssuedToken(secret, token.id, account_id)


def _revoke(session: Session, which: sa.ColumnElement[bool]) -> int:
    """Revoke these tokens, and return how many were not revoked yet."""
    live = sa.update(Token).where(which, col(Token.revoked_at).is_(None))
    return session.exec(live.values(revoked_at=now())).rowcount


def _find_valid(session: Session, secret: str) -> Token | None:
    return session.exec(select(Token).where(_is_valid(digest_of(secret), now()))).first()


def _is_valid(digest: object, at: object) -> sa.ColumnElement[bool]:
    return sa.and_(
        col(Token.digest) == digest,
        is_current(Token, at),
        col(Account.id) == Token.account_id,
        col(Account.closed_at).is_(None),
    )


def digest_of(secret: str) -> str:
    # A token has 192 random bits, so a slow hash would add nothing.
    return sha256(secret.strip().encode(errors="replace"))
