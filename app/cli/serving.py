"""The long-running processes: `tcab serve` and `tcab worker`."""

from typing import TYPE_CHECKING

from app.cli.terminal import show

if TYPE_CHECKING:
    from models.cabinet import Cabinet
    from models.config.settings import Settings


def serve() -> None:
    """Run the API, the console and the artifact service; with no Redis set, the workers too."""
    from app.cli.local import explaining_outages
    from app.server import running
    from app.signals import stop_signal

    settings = _start_process()
    with explaining_outages(settings), running(settings) as cabinet, stop_signal() as stop:
        _announce(cabinet)
        stop.wait()


def worker() -> None:
    """Run the workers of a deployment. SIGTERM lets the work in hand finish first."""
    from app.cli.local import local_cabinet
    from app.signals import stop_signal
    from jobs.worker.workers import Workers
    from models.config.settings import check_worker_settings

    settings = _start_process()
    check_worker_settings(settings)
    with local_cabinet(settings) as cabinet, stop_signal() as stop:
        workers = Workers(cabinet)
        workers.start()
        show("Worker ready.")
        stop.wait()
        workers.stop()


def _start_process() -> "Settings":
    from app.logs import configure_logging
    from jobs.redaction.scrubber import open_scrubber
    from models.config.settings import load_settings

    settings = load_settings()
    configure_logging(open_scrubber(settings))
    return settings


def _announce(cabinet: "Cabinet") -> None:
    from models.accounts.accounts import list_accounts

    links = cabinet.links
    show(f"Console    {links.console}/")
    show(f"GraphQL    {links.console}/graphql")
    show(f"Artifacts  {links.artifacts}")
    if links.gallery:
        show(f"Gallery    {links.gallery}")
    if not list_accounts(cabinet.db):
        show("There is no account yet. With the same settings, run:")
        show("  tcab account create NAME --role operator   (prints a token for `tcab login`)")
        show("  tcab account link NAME                     (prints a link to the console)")
    show("Ready.")
