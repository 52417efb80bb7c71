"""What the commands need that open the cabinet themselves, with the backend's settings."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.exc import DBAPIError

from app.cli.terminal import print_status
from app.logs import configure_logging
from jobs.redaction.scrubber import open_scrubber
from models.cabinet import Cabinet
from models.common.refusals import Unavailable
from models.config.settings import Settings, load_settings
from models.database.connection import check_database_exists, find_sqlite_file
from models.stores.buckets import StoreError


@contextmanager
def explaining_outages(settings: Settings) -> Iterator[None]:
    """Turn a store's failure into a refusal that holds no credential."""
    try:
        yield
    except (DBAPIError, StoreError) as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        if isinstance(error, DBAPIError):
            variable = "BACKEND_DATABASE_URL" if settings.backend_database_url else "DATA_DIR"
            cause = f"The database failed: {cause.rstrip('.?')}. Check TCAB_{variable}."
        raise Unavailable(open_scrubber(settings).scrub_text(cause)) from None


@contextmanager
def local_cabinet(settings: Settings | None = None, *, create: bool = False) -> Iterator[Cabinet]:
    settings = settings or load_settings()
    if not create:
        check_database_exists(settings.database_url)
    file = find_sqlite_file(settings.database_url)
    is_new = file is not None and not file.exists()
    with explaining_outages(settings), closing(Cabinet.open(settings)) as cabinet:
        if is_new:
            print_status(
                f"Made a new cabinet at {file}. For another, use the settings of its `tcab serve`."
            )
        yield cabinet


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets. After the block, a second one kills the process.

    A KeyboardInterrupt would instead end the main thread alone, and leave the others half alive.
    """
    stop = threading.Event()
    stopping = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: stop.set()) for number in stopping]
    try:
        yield stop
    finally:
        for number, handler in zip(stopping, before, strict=True):
            signal.signal(number, signal.SIG_DFL if stop.is_set() else handler)


def start_process() -> Settings:

    settings = load_settings()
    configure_logging(open_scrubber(settings))
    return settings
