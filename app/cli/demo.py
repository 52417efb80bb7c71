"""`tcab demo`. Imports wait for the call, so that `--help` is quick."""

from typing import TYPE_CHECKING

from app.cli.terminal import say

if TYPE_CHECKING:
    from app.demo.server import Demo


def demo() -> None:
    """Start everything on sample data, in a temporary folder, and print a sign-in link."""
    say("Loading the sample data...")
    import logging

    from app.demo.server import read_demo_settings, serve_demo
    from app.logs import configure_logging
    from app.signals import stop_signal
    from jobs.redaction.scrubber import Scrubber

    configure_logging(Scrubber.from_environment())
    logging.disable(logging.INFO)  # The releases' log would push the sign-in link off the screen.
    with stop_signal() as stop, serve_demo(**read_demo_settings()) as served:
        if not stop.is_set():
            print(_welcome(served), flush=True)
        stop.wait()


def shell_settings(url: str, token: str) -> str:
    """What another terminal exports. `scripts/demo` runs a `tcab` that is not on the PATH."""
    import shlex
    import shutil
    import sys
    from pathlib import Path

    settings = f"TCAB_BACKEND_URL={url} TCAB_TOKEN={token}"
    folder = Path(sys.argv[0]).absolute().parent
    if shutil.which("tcab") or not shutil.which("tcab", path=folder):
        return settings
    return f'{settings} PATH={shlex.quote(str(folder))}:"$PATH"'


def _welcome(served: "Demo") -> str:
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
