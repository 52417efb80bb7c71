"""How a long-running process is asked to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets. After the block they act as usual again."""
    stop = threading.Event()
    stopping = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: stop.set()) for number in stopping]
    try:
        yield stop
    finally:
        for number, handler in zip(stopping, before, strict=True):
            signal.signal(number, handler)
