"""`tcab account`: works on the database itself, so it runs on the backend's machine."""

from collections import Counter
from typing import Annotated

import typer

from app.cli.local import local_cabinet
from app.cli.terminal import AsJson, print_json, print_result, print_table
from models.accounts import accounts
from models.common.enums import Role, TokenKind
from models.config.links import Links

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's username.")]


_COUNTED = {
    "tokens": TokenKind.BEARER,
    "sessions": TokenKind.SESSION,
    "links": TokenKind.SIGN_IN_LINK,
}


def create(
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What it may do.")],
    as_link: Annotated[
        bool, typer.Option("--link", help="Print a sign-in link for a person, and make no token.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create an account, and print its token."""
    kind = TokenKind.SIGN_IN_LINK if as_link else TokenKind.BEARER
    with local_cabinet(create=True) as cabinet:
        secret = accounts.create_account(cabinet.db, name, role, kind, by=None).secret
    if as_link:
        _print_link(name, secret, cabinet.links, as_json=as_json)
    else:
        print_result({"username": name, "token": secret}, secret, as_json=as_json)


def token(name: Name, as_json: AsJson = False) -> None:
    """Print another token for an account. Its earlier ones stay valid."""
    with local_cabinet() as cabinet:
        secret = accounts.issue_token(cabinet.db, name, by=None).secret
    print_result({"username": name, "token": secret}, secret, as_json=as_json)


def link(name: Name, as_json: AsJson = False) -> None:
    """Print a link that signs a browser in, once, within a day."""
    with local_cabinet() as cabinet:
        secret = accounts.issue_token(cabinet.db, name, TokenKind.SIGN_IN_LINK, by=None).secret
    _print_link(name, secret, cabinet.links, as_json=as_json)


def _print_link(name: str, secret: str, links: Links, *, as_json: bool) -> None:
    url = links.sign_in(secret)
    print_result({"username": name, "link": url}, url, as_json=as_json)


def revoke(name: Name, as_json: AsJson = False) -> None:
    """End all of an account's tokens, sessions and links. It can be given new ones."""
    with local_cabinet() as cabinet:
        accounts.revoke_access(cabinet.db, name, by=None)
    said = f"Ended every token, session and link of {name}."
    print_result({"username": name, "revoked": True}, said, as_json=as_json)


def close(name: Name, as_json: AsJson = False) -> None:
    """End all of an account's tokens, for good. Its reviews still count."""
    with local_cabinet() as cabinet:
        accounts.close_account(cabinet.db, name, by=None)
    print_result({"username": name, "closed": True}, f"Closed {name}.", as_json=as_json)


def list_all(as_json: AsJson = False) -> None:
    """List the accounts, and count the valid tokens, sessions and unused links of each."""
    with local_cabinet() as cabinet:
        listed = accounts.list_accounts(cabinet.db)
        valid = Counter((t.account_id, t.kind) for t in accounts.list_valid_tokens(cabinet.db))
    counts = {a.id: {word: valid[a.id, kind] for word, kind in _COUNTED.items()} for a in listed}
    if as_json:
        print_json(
            [
                {"username": a.username, "role": a.role.name, "closed": bool(a.closed_at)}
                | counts[a.id]
                for a in listed
            ]
        )
    else:
        rows = (
            [a.username, a.role, "closed" if a.closed_at else "open", *counts[a.id].values()]
            for a in listed
        )
        print_table(["USERNAME", "ROLE", "STATUS", *map(str.upper, _COUNTED)], rows)
