"""Managing accounts and tokens."""

import strawberry

from models.accounts import accounts
from models.common.enums import Role, TokenKind
from models.config.links import Links
from models.database.connection import Database
from models.rules.access import Caller
from resolvers.engine.fields import attribute, mutation
from resolvers.engine.nodes import node
from resolvers.types.accounts import Account, Token
from resolvers.types.publishing import parse_serial_id


@strawberry.type(description="A new bearer token.")
class IssuedToken:
    secret: str = attribute("Send it as `Authorization: Bearer <secret>`. It is never shown again.")
    token: Token = attribute("What is kept of it.")
    account: Account = attribute("Whose it is.")


@strawberry.type
class AccountMutations:
    @mutation(
        "Create an account with its first token. Refusals: INVALID_INPUT, CONFLICT (the name is "
        "taken).",
        role=Role.OPERATOR,
    )
    def create_account(self, db: Database, by: Caller, username: str, role: Role) -> IssuedToken:
        return _issued_token(accounts.create_account(db, username, role, by=by))

    @mutation(
        "Create an account for a person, with no bearer token, and return its sign-in link. "
        "Refusals: INVALID_INPUT, CONFLICT (the name is taken).",
        role=Role.OPERATOR,
    )
    def invite_account(
        self, db: Database, links: Links, by: Caller, username: str, role: Role
    ) -> str:
        link = accounts.create_account(db, username, role, TokenKind.SIGN_IN_LINK, by=by)
        return links.sign_in(link.secret)

    @mutation(
        "Give an account another token. Refusals: NOT_FOUND, CONFLICT (it is closed).",
        role=Role.OPERATOR,
    )
    def issue_token(self, db: Database, by: Caller, username: str) -> IssuedToken:
        return _issued_token(accounts.issue_token(db, username, by=by))

    @mutation(
        "Return a URL that signs a browser in to the account, once, within a day. Refusals: "
        "NOT_FOUND, CONFLICT (it is closed).",
        role=Role.OPERATOR,
    )
    def issue_sign_in_link(self, db: Database, links: Links, by: Caller, username: str) -> str:
        link = accounts.issue_token(db, username, TokenKind.SIGN_IN_LINK, by=by)
        return links.sign_in(link.secret)

    @mutation(
        "End a token, a session or a link, and the sessions begun with it. Refusal: NOT_FOUND.",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def revoke_token(self, db: Database, by: Caller, id: strawberry.ID) -> Token:
        return node(Token, accounts.revoke_token(db, parse_serial_id(id), by=by))

    @mutation(
        "End all of an account's tokens, sessions and links. It stays open, and can be given new "
        "ones. Refusal: NOT_FOUND.",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def revoke_access(self, db: Database, by: Caller, username: str) -> Account:
        return node(Account, accounts.revoke_access(db, username, by=by))

    @mutation(
        "End all of an account's tokens, for good. Its reviews still count. Refusals: NOT_FOUND, "
        "CONFLICT (it is your own).",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def close_account(self, db: Database, by: Caller, username: str) -> Account:
        return node(Account, accounts.close_account(db, username, by=by))


def _issued_token(issued: accounts.IssuedToken) -> IssuedToken:
    return IssuedToken(
        secret=issued.secret,
        token=node(Token, issued.token_id),
        account=node(Account, issued.account_id),
    )
