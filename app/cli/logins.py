"""`tcab login` and `tcab logout`."""

import os
from typing import Annotated

import typer

from app.cli.credentials import Login, backend_url, login_path, store_login
from app.cli.options import AsJson
from app.cli.terminal import read_secret, say, show_result
from models.common.refusals import InvalidInput


def login(
    token: Annotated[
        str | None, typer.Option(help="Without it, the token is read from a prompt or stdin.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a token against the backend, and store it for that backend."""
    from app.cli.client import Backend, Unreachable
    from models.common.refusals import Refusal, Unauthenticated

    url = backend_url()
    secret = read_secret(f"Token for {url}: ") if token is None else token.strip()
    if not secret:
        raise InvalidInput("No token was given. An operator makes one with `tcab account create`.")
    try:
        viewer = Backend(url, secret).find_viewer()
    except Unreachable as refusal:
        # A token that came through a pipe is gone, and its account cannot be created twice.
        again = "Nothing was stored. `tcab account token NAME` prints another token."
        raise Unreachable(refusal.message, [again]) from None
    except Refusal as refusal:
        if refusal.code != Unauthenticated.code:
            raise
        viewer = None
    if viewer is None:
        say(f"{Unauthenticated.code}: {url} does not accept this token. Nothing was stored.")
        say("A token fits one cabinet. Run `tcab account` with the settings of `tcab serve`.")
        raise typer.Exit(1)
    store_login(Login(url, viewer["username"], secret))
    line = f"Logged in to {url} as {viewer['username']} ({viewer['role'].lower()})."
    show_result({"backendUrl": url, **viewer}, line, as_json=as_json)
    _warn_of_token_variable()


def logout(as_json: AsJson = False) -> None:
    """Forget the stored token. It stays valid until an operator revokes it."""
    was_stored = login_path().exists()
    login_path().unlink(missing_ok=True)
    line = "Logged out." if was_stored else "No login was stored."
    show_result({"wasStored": was_stored}, line, as_json=as_json)
    _warn_of_token_variable()


def _warn_of_token_variable() -> None:
    if os.environ.get("TCAB_TOKEN"):
        say("TCAB_TOKEN is set, and commands use it whatever is stored.")
