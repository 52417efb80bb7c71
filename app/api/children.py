"""Answers costly requests in child processes, where they cannot hold up the server.

A child has its own interpreter lock and memory, and can be killed if nobody waits for its answer
any more. Children start when they are needed, and end when they stay idle or lose their server.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar, cast

from app.logs import configure_logging
from jobs.redaction.scrubber import Scrubber
from models.cabinet import Cabinet
from models.common.refusals import Refusal, Unavailable
from models.config.settings import Settings
from resolvers.engine.api import Api, Request
from resolvers.engine.budget import OVER_BUDGET, Budget
from resolvers.engine.pacing import ShortTurns
from resolvers.schema import schema

T = TypeVar("T")

IDLE_SECONDS = 300
# Not SCHED_IDLE: Linux then takes the core for free, and makes PostgreSQL wait on it.
_NICENESS = 19
# A child's statement has the priority of any other, so one core is left to the other requests.
_SPARE_CORES = max(1, (os.cpu_count() or 1) - 1)
_CORE_SECONDS = 1
_PARENT_CHECK_SECONDS = 0.5


class Children:
    """Each kind of work has a pool of its own, so that it never waits for a slower kind."""

    def __init__(self, cabinet: Cabinet) -> None:
        self.for_heavy_reads = ChildPool(cabinet, 4, in_background=True)
        # To finish a light read costs less than to start another child.
        self.for_light_reads = ChildPool(cabinet, 2, in_background=True, always_finishes=True)
        # A writer with a low priority would hold its locks while it waits for the processor.
        self.for_large_bodies = ChildPool(cabinet, 2, in_background=False)

    async def read(self, request: Request, budget: Budget | None) -> bytes:
        pool = self.for_light_reads if budget else self.for_heavy_reads
        return await pool.run(Api.read, request, budget)

    def close(self) -> None:
        for pool in (self.for_heavy_reads, self.for_light_reads, self.for_large_bodies):
            pool.close()


class ChildPool:
    """Use it from one event loop. Unless it `always_finishes`, cancelled work kills its child."""

    def __init__(
        self, cabinet: Cabinet, size: int, *, in_background: bool, always_finishes: bool = False
    ) -> None:
        self._db = cabinet.db
        self._settings = cabinet.settings
        self._in_background = in_background
        self._always_finishes = always_finishes
        self._turns = asyncio.Semaphore(size)
        self._cores = ShortTurns(_SPARE_CORES, _CORE_SECONDS)
        self._threads = ThreadPoolExecutor(size, "child")
        self._living: set[_Child] = set()
        self._idle: dict[_Child, asyncio.TimerHandle] = {}
        self._is_closed = False

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work(api, *arguments)` in a child, with the child's own `Api`."""
        loop = asyncio.get_running_loop()
        async with self._turns, self._cores.take():
            if self._is_closed:
                raise Unavailable("The server is stopping. Try again.")
            self._db.check_intact()  # A new child would not know that the files were replaced.
            child = self._take_idle() or _Child(self._settings, self._in_background)
            self._living.add(child)
            asking = loop.run_in_executor(self._threads, child.ask, (work, arguments))
            try:
                await asyncio.wait([asking])
            finally:
                if self._always_finishes and not asking.done():
                    await asyncio.wait([asking])
                if asking.done() and not asking.exception():
                    self._idle[child] = loop.call_later(IDLE_SECONDS, self._end, child)
                else:
                    asking.cancel()
                    self._end(child)
        if isinstance(answer := asking.result(), Exception):
            raise answer
        return cast(T, answer)

    def close(self) -> None:
        """Kill every child. The requests that are under way or waiting get `Unavailable`."""
        self._is_closed = True
        for child in list(self._living):
            self._end(child)
        self._threads.shutdown()

    def _take_idle(self) -> "_Child | None":
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.process.poll() is None:
                return child
            self._end(child)
        return None

    def _end(self, child: "_Child") -> None:
        if timer := self._idle.pop(child, None):
            timer.cancel()
        if child in self._living:
            self._living.remove(child)
            child.process.kill()
            self._threads.submit(child.close)


class _Child:
    def __init__(self, settings: Settings, in_background: bool) -> None:
        # In a session of its own, so that Ctrl-C goes to the server alone, and so that Linux does
        # not count its processor time against the server's share.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        if in_background:
            os.setpriority(os.PRIO_PROCESS, self.process.pid, _NICENESS)
        self._unsent: list[object] = [os.getpid(), settings]

    def ask(self, message: object) -> object:
        assert self.process.stdin and self.process.stdout
        messages, self._unsent = [*self._unsent, message], []
        try:
            for each in messages:
                pickle.dump(each, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            raise Unavailable("The process that had this request has ended. Try again.") from None

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            pass


def _exit_after(parent: int) -> None:
    """End this process, even in the middle of a request, once its server has been killed."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(0)


def _serve_parent() -> None:
    """Do the work that comes on standard input, until the server closes it or dies."""
    # A service manager signals every process, and the server gives its children time to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    configure_logging(Scrubber.from_environment())
    with suppress(EOFError, BrokenPipeError):
        parent = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_after, args=[parent], daemon=True).start()
        cabinet = Cabinet.connect(pickle.load(sys.stdin.buffer))
        with cabinet.db.guarding_folder():
            api = Api(schema, cabinet)
            while True:
                pickle.dump(_do_next_work(api), sys.stdout.buffer)
                sys.stdout.buffer.flush()


def _do_next_work(api: Api) -> object:
    work, arguments = pickle.load(sys.stdin.buffer)
    try:
        return work(api, *arguments)
    except (Refusal, *OVER_BUDGET) as expected:
        return expected


if __name__ == "__main__":
    _serve_parent()
