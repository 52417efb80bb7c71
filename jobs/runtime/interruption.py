"""Lets long work, and the programs that it runs, notice that its job is no longer ours."""

import threading
import time
from contextvars import ContextVar

from models.operations.leases import LeaseLost

lease_lost: ContextVar[threading.Event | None] = ContextVar("lease_lost", default=None)


def check_uninterrupted() -> None:
    if (lost := lease_lost.get()) and lost.is_set():
        raise LeaseLost


def pause(seconds: float) -> None:
    if lost := lease_lost.get():
        lost.wait(seconds)
    else:
        time.sleep(seconds)
    check_uninterrupted()
