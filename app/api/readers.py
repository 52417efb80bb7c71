"""Answers heavy reads in child processes, where they cannot hold up the server.

A child has its own interpreter lock and memory and a low priority, and is killed if nobody waits
for its answer any more. Children are started when they are needed, and end when they stay idle.
"""

import asyncio
import os
import pickle
import subprocess
import sys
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


class ReaderPool:
    """Use it from one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(READERS)
        self._threads = ThreadPoolExecutor(READERS, "reader")
        self._idle: dict[_Reader, asyncio.TimerHandle] = {}

    async def answer(self, request: Request) -> bytes:
        loop = asyncio.get_running_loop()
        async with self._turns:
            reader = self._take_idle() or _Reader(self._settings)
            try:
                answer = await loop.run_in_executor(self._threads, reader.ask, request)
            except BaseException:
                self._end(reader)
                raise
            self._idle[reader] = loop.call_later(IDLE_SECONDS, self._end, reader)
            return answer

    def close(self) -> None:
        for reader in list(self._idle):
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
        self._unsent: list[object] = [settings]

    def ask(self, request: Request) -> bytes:
        assert self.process.stdin and self.process.stdout
        messages, self._unsent = [*self._unsent, request], []
        try:
            self.process.stdin.writelines(map(pickle.dumps, messages))
            self.process.stdin.flush()
            answer: bytes = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise Unavailable("The process that read this answer has ended. Try again.") from None
        return answer

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            pass


def _serve_parent() -> None:
    """Answer each request on standard input, until the server closes it or dies."""
    configure_logging(Scrubber.from_environment())
    with suppress(EOFError, BrokenPipeError):
        api = Api(schema, Cabinet.connect(pickle.load(sys.stdin.buffer)))
        while True:
            pickle.dump(api.answer_blocking(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_parent()
