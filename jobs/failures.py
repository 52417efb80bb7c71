"""Puts errors into words that are safe to store, and keeps loops alive through an outage."""

import secrets
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import structlog
from dramatiq.errors import BrokerConnectionError
from redis import RedisError
from sqlalchemy.exc import DBAPIError, OperationalError

from jobs.hosts.interfaces import HostError
from jobs.redaction.scrubber import Scrubber
from models.common.disk import is_disk_full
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
    """Return the error's cause and remedy, without any secrets.

    An unexpected error is logged instead, and the text gives only the id of that log entry.
    """
    text = _explain_expected(error)
    if text is None:
        error_id = secrets.token_hex(6)
        log.error("unexpected error", error_id=error_id, traceback=_traceback(error, scrubber))
        return f"An unexpected error occurred. Look for {error_id} in the worker's log."
    # Cut after scrubbing, since half a key is no longer recognized.
    return scrub_for_storage(text, scrubber)[:ERROR_CHARACTERS]


def scrub_for_storage(text: str, scrubber: Scrubber) -> str:
    return replace_unstorable(scrubber.scrub_text(text))


def is_bug(error: BaseException) -> bool:
    """Say whether the error is unexpected, unlike a refusal or the failure of a service."""
    return _explain_expected(error) is None


def _traceback(error: Exception, scrubber: Scrubber) -> str:
    return scrub_for_storage("".join(traceback.format_exception(error)), scrubber)


def _explain_expected(error: BaseException) -> str | None:
    match error:
        case Refusal():
            return error.full_text
        case _ if is_disk_full(error):
            return "The worker's disk is full. Free space in TCAB_DATA_DIR and TMPDIR."
        case HostError() | StoreError():
            return str(error)
        case OperationalError() | DBAPIError(connection_invalidated=True):
            return f"The database failed: {error.orig}. Check that it is running and has room."
        case RedisError() | BrokerConnectionError():
            return f"Redis failed: {error}. Check that it is running."
        case OSError():
            return f"The worker could not use a file: {error}. Check TCAB_DATA_DIR."
    return None


class OutageLog:
    """Catches the errors of a loop, so that the loop goes on without flooding the log.

    It logs the first error, one more each minute while they last, and the recovery. A bug is logged
    with its traceback, and at once, even in the middle of an outage.
    """

    def __init__(self, task: str, scrubber: Scrubber) -> None:
        self._task = task
        self._scrubber = scrubber
        self._logged_at: float | None = None
        self._logged_bugs: set[type[Exception]] = set()

    @property
    def is_ongoing(self) -> bool:
        return self._logged_at is not None

    @contextmanager
    def survive(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._log(error)
        else:
            if self.is_ongoing:
                log.info("working again", task=self._task)
            self._logged_at = None
            self._logged_bugs.clear()

    def _log(self, error: Exception) -> None:
        is_due = self._logged_at is None or time.monotonic() > self._logged_at + REMINDER_SECONDS
        if not is_due and (not is_bug(error) or type(error) in self._logged_bugs):
            return
        self._logged_at = time.monotonic()
        fields = {"error": scrub_for_storage(f"{type(error).__name__}: {error}", self._scrubber)}
        if is_bug(error):
            self._logged_bugs.add(type(error))
            fields["traceback"] = _traceback(error, self._scrubber)
        log.error("failing, and will keep trying", task=self._task, **fields)
