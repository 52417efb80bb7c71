"""`tcab account`: works on the database itself, so it runs on the backend's machine."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.terminal import show
from models.vocabulary import Role

if TYPE_CHECKING:
    from models.cabinet import Cabinet

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's username.")]


def create(name: Name, role: Annotated[Role, typer.Option(help="What it may do.")]) -> None:
    """Create an account, and print its token."""
    from models.operations.accounts import create_account

    with _open_cabinet() as cabinet:
        show(create_account(cabinet.db, name, role, by=None).secret)


def _open_cabinet() -> "closing[Cabinet]":
    from models.cabinet import Cabinet
    from models.settings import load_settings

    return closing(Cabinet.open(load_settings()))
