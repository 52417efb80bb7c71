"""The `tcab` command. Its modules import what is heavy inside each command, to start quickly."""

import io
import re
import sys
from typing import Annotated

import typer

from app.cli import (
    accounts,
    backup,
    demo,
    doctor,
    gallery,
    listings,
    logins,
    publishing,
    references,
    reviews,
    runs,
    serving,
    snapshot,
)
from app.cli.credentials import advise_on_token, backend_url
from app.cli.terminal import say, say_refusal, show
from models.common.refusals import Refusal, Unauthenticated

app = typer.Typer(
    name="tcab",
    help="Report, review and publish what AI models build.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        show(f"tcab {version('test-cabinet')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _summarize(*groups: typer.Typer) -> None:
    """List each command with its whole first sentence, which Typer would cut at the line's end."""
    for group in groups:
        for command in group.registered_commands:
            command.short_help = re.split(r"(?<=\.)\s", command.callback.__doc__ or "")[0]


def _group(name: str, about: str) -> typer.Typer:
    group = typer.Typer(help=about, no_args_is_help=True)
    app.add_typer(group, name=name)
    return group


app.command("demo")(demo.demo)
app.command("serve")(serving.serve)
app.command("worker")(serving.worker)
app.command("login")(logins.login)
app.command("logout")(logins.logout)
app.command("report")(runs.report)
app.command("runs")(listings.runs)
app.command("review")(reviews.review)
app.command("publish")(publishing.publish)
app.command("publish-failures")(publishing.publish_failures)
app.command("failed-publications")(publishing.failed_publications)
app.command("retry")(publishing.retry)
app.command("withdraw")(publishing.withdraw)
app.command("redact")(publishing.redact)
app.command("leaderboard")(listings.leaderboard)
app.command("retract-review")(reviews.retract)
app.command("exclude-review")(reviews.exclude)
app.command("restore-review")(reviews.restore)
app.command("dismiss")(runs.dismiss)
app.command("undismiss")(runs.undismiss)
app.command("prune")(runs.prune)
app.command("audit")(listings.audit)
app.command("ingest")(runs.ingest)
app.command("publish-reference")(references.publish_reference)
app.command("verify")(snapshot.verify)
app.command("doctor")(doctor.doctor)
app.command("backup")(backup.backup)
app.command("restore")(backup.restore)

account = _group("account", "Manage accounts, on the backend's machine.")
account.command("create")(accounts.create)
account.command("token")(accounts.token)
account.command("link")(accounts.link)
account.command("close")(accounts.close)
account.command("list")(accounts.list_all)

galleries = _group("gallery", "Make the public site.")
galleries.command("build")(gallery.build)
snapshots = _group("snapshot", "Manage the public snapshot.")
snapshots.command("rebuild")(snapshot.rebuild)

_summarize(app, account, galleries, snapshots)


def main() -> None:
    """Exit 0 on success, 1 on a refusal or a failure, and 2 on a wrong call."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Refusal as refusal:
        say_refusal(refusal)
        if refusal.code == Unauthenticated.code:
            say(advise_on_token(backend_url()))
        sys.exit(1)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
