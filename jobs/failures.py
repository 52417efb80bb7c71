"""Puts errors into words that are safe to store, and keeps loops alive through an outage."""

import errno
import secrets
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import structlog
from sqlalchemy.exc import DBAPIError, OperationalError

from jobs.hosts.interfaces import HostError
from jobs.redaction.scrubber import Scrubber
from models.common.limits import ERROR_CHARACTERS
from models.common.refusals import Refusal, replace_unstorable
from models.stores.buckets import StoreError

log = structlog.get_logger()


REMINDER_SECONDS = 60


class Postponed(Exception):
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
        trace = scrub_for_storage("".join(traceback.format_exception(error)), scrubber)
        log.error("unexpected error", error_id=error_id, traceback=trace)
        return f"An unexpected error occurred. Look for {error_id} in the worker's log."
    # Cut after scrubbing, since half a key is no longer recognized.
    return scrub_for_storage(text, scrubber)[:ERROR_CHARACTERS]


def scrub_for_storage(text: str, scrubber: Scrubber) -> str:
    return replace_unstorable(scrubber.scrub_text(text))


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


class OutageLog:
    def __init__(self, task: str, scrubber: Scrubber) -> None:
        self._task = task
        self._scrubber = scrubber
        self._logged_at: float | None = None

    @property
    def is_ongoing(self) -> bool:
        return self._logged_at is not None

    @contextmanager
    def survive(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._logged_at is None or time.monotonic() > self._logged_at + REMINDER_SECONDS:
                self._logged_at = time.monotonic()
                cause = scrub_for_storage(f"{type(error).__name__}: {error}", self._scrubber)
                log.error("failing, and will keep trying", task=self._task, error=cause)
        else:
            if self.is_ongoing:
                log.info("working again", task=self._task)
            self._logged_at = None
