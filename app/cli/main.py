"""The `tcab` command, and the table of its subcommands.

To start quickly, it imports only the module of the command that was called. So a command's module
may import heavy libraries at its top, as long as its other commands need them too.
"""

import ast
import gc
import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from app.cli.terminal import print_line, print_refusal, print_status
from models.common.refusals import Refusal, Unauthenticated

# Each command's module in this package, and its function.
COMMANDS = {
    "demo": "serving:demo",
    "serve": "serving:serve",
    "worker": "workers:worker",
    "login": "client:login",
    "logout": "client:logout",
    "report": "report:report",
    "import": "importing:import_runs",
    "amend": "runs:amend",
    "runs": "listings:runs",
    "review": "reviews:review",
    "publish": "publishing:publish",
    "publish-failures": "publishing:publish_failures",
    "failed-publications": "publishing:failed_publications",
    "retry": "publishing:retry",
    "withdraw": "surfaces:withdraw",
    "reconcile": "surfaces:reconcile",
    "redact": "publishing:redact",
    "standings": "standings:standings",
    "compare": "compare:compare",
    "leaderboard": "listings:leaderboard",
    "coverage": "coverage:coverage",
    "retract-review": "reviews:retract",
    "exclude-review": "reviews:exclude",
    "restore-review": "reviews:restore",
    "dismiss": "runs:dismiss",
    "undismiss": "runs:undismiss",
    "prune": "runs:prune",
    "audit": "listings:audit",
    "ingest": "runs:ingest",
    "publish-reference": "references:publish_reference",
    "verify": "snapshot:verify",
    "export": "snapshot:export",
    "doctor": "maintenance:doctor",
    "backup": "maintenance:backup",
    "restore": "maintenance:restore",
    "account create": "accounts:create",
    "account token": "accounts:token",
    "account link": "accounts:link",
    "account revoke": "accounts:revoke",
    "account close": "accounts:close",
    "account list": "accounts:list_all",
    "gallery build": "snapshot:build",
    "snapshot rebuild": "workers:rebuild",
}
GROUPS = {
    "account": "Manage accounts, on the backend's machine.",
    "gallery": "Make the public site.",
    "snapshot": "Manage the public snapshot.",
}


def load_command(name: str) -> Callable[..., None]:
    function: Callable[..., None] = resolve_name(f"app.cli.{COMMANDS[name]}")
    return function


def create_app(arguments: Sequence[str]) -> typer.Typer:
    """Load the commands that `arguments` name. The others are only listed, for the help."""
    app = typer.Typer(
        name="tcab",
        help="Report, review and publish what AI models build.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    groups = {name: typer.Typer(help=text, no_args_is_help=True) for name, text in GROUPS.items()}
    for name, group in groups.items():
        app.add_typer(group, name=name)
    called = [name for name in COMMANDS if set(name.split()) <= set(arguments)]
    for name in called if called and "--help" not in arguments else COMMANDS:
        prefix, _, word = name.rpartition(" ")
        function = load_command(name) if name in called else lambda: None
        groups.get(prefix, app).command(word, short_help=_summary(name))(function)
    return app


def _summary(name: str) -> str:
    """Read the first sentence of a command's docstring, without importing its module."""
    module, function = COMMANDS[name].split(":")
    return re.split(r"(?<=\.)\s", _docstrings(module)[function])[0]


@cache
def _docstrings(module: str) -> dict[str, str]:
    nodes = ast.parse(Path(__file__).with_stem(module).read_bytes()).body
    return {n.name: ast.get_docstring(n) or "" for n in nodes if isinstance(n, ast.FunctionDef)}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print_line(f"tcab {version('test-cabinet')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@contextmanager
def _uncollected() -> Iterator[None]:
    """Spare what imports make from the garbage collector, which would slow a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main() -> None:
    """Exit 0 on success, 1 on a refusal or a failure, and 2 on a wrong call."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _uncollected():
            app = create_app(sys.argv[1:])
        app()
    except Refusal as refusal:
        print_refusal(refusal)
        if refusal.code == Unauthenticated.code:
            from app.cli.client import advise_on_token, backend_url

            print_status(advise_on_token(backend_url()))
        sys.exit(1)
    except OSError as error:
        print_status(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
