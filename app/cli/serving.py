"""`tcab serve` and `tcab demo`."""

import logging
import shlex
import shutil
import sys
from pathlib import Path

from app.cli.local import explaining_outages, start_process, stop_signal
from app.cli.terminal import print_line, print_status
from app.demo.server import Demo, read_demo_settings, serve_demo
from app.logs import configure_logging
from app.server import running
from jobs.redaction.scrubber import Scrubber
from models.accounts.accounts import list_accounts
from models.cabinet import Cabinet


def serve() -> None:
    """Run the API, the console and the artifact service; with no Redis set, the workers too."""
    settings = start_process()
    with explaining_outages(settings), running(settings) as cabinet, stop_signal() as stop:
        _announce(cabinet)
        stop.wait()


def _announce(cabinet: Cabinet) -> None:

    links = cabinet.links
    print_line(f"Console    {links.console}/")
    print_line(f"GraphQL    {links.console}/graphql")
    print_line(f"Artifacts  {links.artifacts}")
    if links.gallery:
        print_line(f"Gallery    {links.gallery}")
    if not list_accounts(cabinet.db):
        print_line("There is no account yet. With the same settings, run:")
        print_line("  tcab account create NAME --role operator   (prints a token for `tcab login`)")
        print_line("  tcab account link NAME                     (prints a link to the console)")
    print_line("Ready.")


def demo() -> None:
    """Start everything on sample data, in a temporary folder, and print a sign-in link."""
    print_status("Loading the sample data...")

    configure_logging(Scrubber.from_environment())
    logging.disable(logging.INFO)  # The releases' log would push the sign-in link off the screen.
    with stop_signal() as stop, serve_demo(**read_demo_settings()) as served:
        if not stop.is_set():
            print(_welcome(served), flush=True)
        stop.wait()


def shell_settings(url: str, token: str) -> str:
    """Return the variables for another terminal, with PATH if `tcab` is not on it."""
    settings = f"TCAB_BACKEND_URL={url} TCAB_TOKEN={token}"
    folder = Path(sys.argv[0]).absolute().parent
    if shutil.which("tcab") or not shutil.which("tcab", path=folder):
        return settings
    return f'{settings} PATH={shlex.quote(str(folder))}:"$PATH"'


def _welcome(served: Demo) -> str:
    links = served.cabinet.links
    tokens = "\n".join(f"  {name:<18} {token}" for name, token in served.tokens.items())
    return f"""
The Test Cabinet is ready, with {len(served.runs)} runs of sample data.

  Sign in (once)     {served.sign_in_link()}
  Console            {links.console}/
  Public gallery     {links.gallery}
  GraphiQL           {links.console}/graphql
  Data               {served.cabinet.settings.data_dir}

Tokens:

{tokens}

To try the command line in another terminal:

  export {shell_settings(links.console, next(iter(served.tokens.values())))}
  tcab runs --ready

Ctrl-C stops the demo and deletes its data."""
