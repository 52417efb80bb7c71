"""`tcab account`: works on the database itself, so it runs on the backend's machine."""

from typing import Annotated

import typer

from app.cli.local import local_cabinet
from app.cli.terminal import AsJson, print_json, print_result, print_table
from models.accounts.accounts import close_account, create_account, issue_token, list_accounts
from models.common.enums import Role, TokenKind

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's username.")]


def create(
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What it may do.")],
    as_json: AsJson = False,
) -> None:
    """Create an account, and print its token."""
    with local_cabinet(create=True) as cabinet:
        secret = create_account(cabinet.db, name, role, by=None).secret
    print_result({"username": name, "token": secret}, secret, as_json=as_json)


def token(name: Name, as_json: AsJson = False) -> None:
    """Print another token for an account. Its earlier ones stay valid."""
    with local_cabinet() as cabinet:
        secret = issue_token(cabinet.db, name, by=None).secret
    print_result({"username": name, "token": secret}, secret, as_json=as_json)


def link(name: Name, as_json: AsJson = False) -> None:
    """Print a link that signs a browser in, once, within a day."""
    with local_cabinet() as cabinet:
        issued = issue_token(cabinet.db, name, TokenKind.SIGN_IN_LINK, by=None)
    url = cabinet.links.sign_in(issued.secret)
    print_result({"username": name, "link": url}, url, as_json=as_json)


def close(name: Name, as_json: AsJson = False) -> None:
    """End all of an account's tokens, for good. Its reviews still count."""
    with local_cabinet() as cabinet:
        close_account(cabinet.db, name, by=None)
    print_result({"username": name, "closed": True}, f"Closed {name}.", as_json=as_json)


def list_all(as_json: AsJson = False) -> None:
    """List the accounts."""
    with local_cabinet() as cabinet:
        accounts = list_accounts(cabinet.db)
    if as_json:
        print_json(
            [
                {"username": a.username, "role": a.role.name, "closed": bool(a.closed_at)}
                for a in accounts
            ]
        )
    else:
        rows = ([a.username, a.role, "closed" if a.closed_at else "open"] for a in accounts)
        print_table(["USERNAME", "ROLE", "STATUS"], rows)
