"""For commands that open the cabinet's stores themselves, with the backend's settings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.exc import DBAPIError

from app.cli.terminal import say
from jobs.redaction.opening import open_scrubber
from models.cabinet import Cabinet
from models.database import find_sqlite_file
from models.refusals import NotFound, Refusal
from models.settings import Settings, load_settings
from models.stores.buckets import StoreError


class Unavailable(Refusal):
    code = "UNAVAILABLE"
    status = 503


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
    """A missing SQLite file most often means that this shell lacks the server's settings."""
    settings = settings or load_settings()
    file = find_sqlite_file(settings.database_url)
    is_new = file is not None and not file.exists()
    if is_new and not create:
        raise NotFound(f"There is no cabinet at {file}. Use the settings of `tcab serve`.")
    with explaining_outages(settings), closing(Cabinet.open(settings)) as cabinet:
        if is_new:
            say(f"Made a new cabinet at {file}. For another, use the settings of its `tcab serve`.")
        yield cabinet
