"""Keeps a loop alive through the outage of a service, without a log line for every try."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from jobs.redaction.scrubber import Scrubber
from jobs.runtime.failures import make_safe

REMINDER_SECONDS = 60

log = structlog.get_logger()


class Outage:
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
                cause = make_safe(f"{type(error).__name__}: {error}", self._scrubber)
                log.error("failing, and will keep trying", task=self._task, error=cause)
        else:
            if self.is_ongoing:
                log.info("working again", task=self._task)
            self._logged_at = None
