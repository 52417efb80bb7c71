"""Managing accounts and tokens."""

import strawberry

from models.accounts import accounts
from models.common.enums import Role, TokenKind
from resolvers.engine.context import Info
from resolvers.engine.fields import plain, resolves
from resolvers.engine.nodes import node
from resolvers.types.accounts import Account, Token
from resolvers.types.publishing import serial


@strawberry.type(description="A new bearer token.")
class IssuedToken:
    secret: str = plain("Send it as `Authorization: Bearer <secret>`. It is never shown again.")
    token: Token = plain("What is kept of it.")
    account: Account = plain("Whose it is.")


@strawberry.type
class AccountMutations:
    @resolves(
        "Create an account with its first token. For operators. "
        "Refusals: INVALID_INPUT, CONFLICT (the name is taken)."
    )
    def create_account(self, info: Info, username: str, role: Role) -> IssuedToken:
        operator = info.context.act_as(Role.OPERATOR)
        return _shown(accounts.create_account(info.context.db, username, role, by=operator))

    @resolves(
        "Give an account another token. For operators. "
        "Refusals: NOT_FOUND, CONFLICT (it is closed)."
    )
    def issue_token(self, info: Info, username: str) -> IssuedToken:
        operator = info.context.act_as(Role.OPERATOR)
        return _shown(accounts.issue_token(info.context.db, username, by=operator))

    @resolves(
        "Return a URL that signs a browser in to the account, once, within a day. "
        "For operators. Refusals: NOT_FOUND, CONFLICT (it is closed)."
    )
    def issue_sign_in_link(self, info: Info, username: str) -> str:
        operator = info.context.act_as(Role.OPERATOR)
        link = accounts.issue_token(info.context.db, username, TokenKind.SIGN_IN_LINK, by=operator)
        return info.context.cabinet.links.sign_in(link.secret)

    @resolves(
        "End a token, and the browser sessions begun with it. For operators. Refusal: NOT_FOUND."
    )
    def revoke_token(self, info: Info, id: strawberry.ID) -> Token:
        operator = info.context.act_as(Role.OPERATOR)
        return node(Token, accounts.revoke_token(info.context.db, serial(id), by=operator))

    @resolves(
        "End all of an account's tokens, for good. Its reviews still count. "
        "For operators. Refusals: NOT_FOUND, CONFLICT (it is your own)."
    )
    def close_account(self, info: Info, username: str) -> Account:
        operator = info.context.act_as(Role.OPERATOR)
        return node(Account, accounts.close_account(info.context.db, username, by=operator))


def _shown(issued: accounts.IssuedToken) -> IssuedToken:
    return IssuedToken(
        secret=issued.secret,
        token=node(Token, issued.token_id),
        account=node(Account, issued.account_id),
    )
