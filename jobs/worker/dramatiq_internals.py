"""Every use of what Dramatiq does not document. An upgrade may move any of it."""

import logging
import threading

import structlog
from dramatiq import Broker, Worker

from jobs.failures import is_bug

log = structlog.get_logger()


def announce_boot(broker: Broker) -> None:
    """Tell the broker that a worker process has started, as Dramatiq's own command does."""
    broker.emit_after("process_boot")


def stop_taking_messages(pool: Worker) -> list[threading.Thread]:
    """Ask the pool to stop without waiting for it, and return the threads that may still work."""
    for consumer in pool.consumers.values():
        consumer.stop()
    for thread in pool.workers:
        thread.stop()
    return list(pool.workers)


class _BugsOnly(logging.Handler):
    """Every consumer reports a Redis outage every few seconds, which the relay reports once."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]) and is_bug(error):
            # The process's log scrubs the traceback, as it does every entry.
            log.error("unexpected error", logger=record.name, exc_info=error)


logging.getLogger("dramatiq").addHandler(_BugsOnly())
logging.getLogger("dramatiq").propagate = False
