"""Answers heavy reads in child processes, where they cannot hold up the server.

A child has its own interpreter lock and memory and a low priority, and is killed if nobody waits
for its answer any more. Children are started when they are needed, and end when they stay idle or
their server is gone.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from app.logs import configure_logging
from jobs.redaction.scrubber import Scrubber
from models.cabinet import Cabinet
from models.common.refusals import Unavailable
from models.config.settings import Settings
from resolvers.engine.api import Api, Request
from resolvers.schema import schema

READERS = 4
IDLE_SECONDS = 300
_NICENESS = 15
_PARENT_CHECK_SECONDS = 0.5


class ReaderPool:
    """Use it from one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(READERS)
        self._threads = ThreadPoolExecutor(READERS, "reader")
        self._living: set[_Reader] = set()
        self._idle: dict[_Reader, asyncio.TimerHandle] = {}
        self._is_closed = False

    async def answer(self, request: Request) -> bytes:
        loop = asyncio.get_running_loop()
        async with self._turns:
            if self._is_closed:
                raise Unavailable("The server is stopping. Try again.")
            reader = self._take_idle() or _Reader(self._settings)
            self._living.add(reader)
            try:
                answer = await loop.run_in_executor(self._threads, reader.ask, request)
            except BaseException:
                self._end(reader)
                raise
            self._idle[reader] = loop.call_later(IDLE_SECONDS, self._end, reader)
            return answer

    def close(self) -> None:
        """Kill every child. The reads that are under way or waiting get `Unavailable`."""
        self._is_closed = True
        for reader in list(self._living):
            self._end(reader)
        self._threads.shutdown()

    def _take_idle(self) -> "_Reader | None":
        while self._idle:
            reader, timer = self._idle.popitem()
            timer.cancel()
            if reader.process.poll() is None:
                return reader
            self._end(reader)
        return None

    def _end(self, reader: "_Reader") -> None:
        if timer := self._idle.pop(reader, None):
            timer.cancel()
        if reader in self._living:
            self._living.remove(reader)
            reader.process.kill()
            self._threads.submit(reader.close)


class _Reader:
    def __init__(self, settings: Settings) -> None:
        # In a group of its own, so that Ctrl-C goes to the server alone.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        os.setpriority(os.PRIO_PROCESS, self.process.pid, _NICENESS)
        self._unsent: list[object] = [os.getpid(), settings]

    def ask(self, request: Request) -> bytes:
        assert self.process.stdin and self.process.stdout
        messages, self._unsent = [*self._unsent, request], []
        try:
            self.process.stdin.writelines(map(pickle.dumps, messages))
            self.process.stdin.flush()
            answer: bytes = pickle.load(self.process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            raise Unavailable("The process that read this answer has ended. Try again.") from None
        return answer

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            pass


def _exit_after(parent: int) -> None:
    """End this process, even in the middle of a read, once its server has been killed."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(0)


def _serve_parent() -> None:
    """Answer each request on standard input, until the server closes it or dies."""
    configure_logging(Scrubber.from_environment())
    with suppress(EOFError, BrokenPipeError):
        parent = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_after, args=[parent], daemon=True).start()
        api = Api(schema, Cabinet.connect(pickle.load(sys.stdin.buffer)))
        while True:
            pickle.dump(api.answer_blocking(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_parent()
