"""The `tcab` command. Its modules import what is heavy inside each command, to start quickly."""

import sys

import typer

from app.cli import accounts, demo, references, serving, snapshot
from app.cli.terminal import say_refusal
from models.refusals import Refusal

app = typer.Typer(
    name="tcab",
    help="Report, review and publish what AI models build.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _group(name: str, about: str) -> typer.Typer:
    group = typer.Typer(help=about, no_args_is_help=True)
    app.add_typer(group, name=name)
    return group


app.command("demo")(demo.demo)
app.command("serve")(serving.serve)
app.command("worker")(serving.worker)
app.command("publish-reference")(references.publish_reference)
app.command("verify")(snapshot.verify)

account = _group("account", "Manage accounts, on the backend's machine.")
account.command("create")(accounts.create)

_group("snapshot", "Manage the public snapshot.").command("rebuild")(snapshot.rebuild)


def main() -> None:
    try:
        app()
    except Refusal as refusal:
        say_refusal(refusal)
        sys.exit(1)
