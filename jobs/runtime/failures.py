"""What ends an attempt early, and how that is put into words that are safe to store."""

import errno
import secrets
import traceback
from datetime import datetime

import structlog
from sqlalchemy.exc import DBAPIError, OperationalError

from jobs.hosts.errors import HostError
from jobs.redaction.scrubber import Scrubber
from models.limits import ERROR_CHARACTERS
from models.refusals import Refusal
from models.rules.text import made_storable
from models.stores.buckets import StoreError

log = structlog.get_logger()


class NotYet(Exception):
    """The job has to wait for something else, which uses up no retry."""

    def __init__(self, until: datetime, why: str | None = None) -> None:
        super().__init__(why)
        self.until = until
        self.why = why


def explain(error: Exception, scrubber: Scrubber) -> str:
    """The scrubbed cause and what to do about it. A bug is logged, and named by an id alone."""
    text = _explain_expected(error)
    if text is None:
        error_id = secrets.token_hex(6)
        trace = make_safe("".join(traceback.format_exception(error)), scrubber)
        log.error("unexpected error", error_id=error_id, traceback=trace)
        return f"An unexpected error occurred. Look for {error_id} in the worker's log."
    # Cut after scrubbing, since half a key is no longer recognized.
    return make_safe(text, scrubber)[:ERROR_CHARACTERS]


def make_safe(text: str, scrubber: Scrubber) -> str:
    return made_storable(scrubber.scrub_text(text))


def _explain_expected(error: Exception) -> str | None:
    match error:
        case Refusal():
            return error.full_text
        case HostError() | StoreError():
            return str(error)
        case OperationalError() | DBAPIError(connection_invalidated=True):
            return f"The database failed: {error.orig}. Check that it is running and has room."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "The worker's disk is full. Free space in TCAB_DATA_DIR."
        case OSError():
            return f"The worker could not use a file: {error}. Check TCAB_DATA_DIR."
    return None
