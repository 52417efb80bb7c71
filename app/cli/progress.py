"""Waits for what the workers do, and prints each step on stderr."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.typing import Subprotocol

from app.cli.client import Backend, Node, Unreachable, is_loopback
from app.cli.terminal import print_status
from app.pages.formatting import one_line, without_ansi
from models.common.enums import LIVE, PublicationStatus
from models.common.refusals import Refusal

T = TypeVar("T")

OUTAGE_SECONDS = 120.0
"""How long the backend may be away, as for a restart, before the wait is given up."""

_PROGRESS = "id status step attempts error"
_SUBSCRIPTION = f"""subscription ($ids: [ID!]!) {{
  publicationProgress(ids: $ids) {{ {_PROGRESS} run {{ id }} }}
}}"""
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0
_STILL_QUEUED = "The work stays queued on the backend, and goes on without this command."


def is_live(task: Node | None) -> bool:
    return task is not None and PublicationStatus[task["status"]] in LIVE


def wait_for_tasks(
    backend: Backend, task: str, run_ids: Sequence[str], *, subscribe_to: Sequence[str] = ()
) -> None:
    """Return once each run's `task` (a field of `Run`) has ended.

    The subscription only makes the news prompt. Polling takes over wherever it stops.
    """
    printer = _ProgressPrinter(run_ids)
    with _interruptible():
        for publication in _subscribe(backend, subscribe_to) if subscribe_to else ():
            printer.update(publication["run"]["id"], publication)
    _poll(backend, task, printer)


def poll(read: Callable[[], T], *, until: Callable[[T], bool]) -> T:
    """Call `read`, with growing pauses, and return its first value that satisfies `until`."""
    pause = _FIRST_PAUSE_SECONDS
    with _interruptible():
        while not until(value := read()):
            time.sleep(pause)
            pause = min(pause * 1.3, _LONGEST_PAUSE_SECONDS)
    return value


def print_failure(run_id: str, task: Node) -> bool:
    """If the task failed, print its step and its cause, and return True."""
    if task["status"] != PublicationStatus.FAILED.name:
        return False
    print_status(f"{run_id} failed at the step {task['step'] or 'start'}:")
    print_status(*(f"  {line}" for line in without_ansi(task["error"] or "").splitlines()))
    return True


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print_status(_STILL_QUEUED)
        raise


class _ProgressPrinter:
    def __init__(self, run_ids: Sequence[str]) -> None:
        self._total = len(run_ids)
        self.pending = dict.fromkeys(run_ids, "")

    def update(self, run_id: str, task: Node) -> None:
        status_line = _describe(task)
        if self.pending.get(run_id, status_line) == status_line:
            return
        self.pending[run_id] = status_line
        if not is_live(task):
            del self.pending[run_id]
        print_status(f"[{self._total - len(self.pending)}/{self._total}] {run_id}: {status_line}")


def _describe(task: Node) -> str:
    status, step = PublicationStatus[task["status"]], task["step"]
    if status is PublicationStatus.RUNNING:
        again = f" (attempt {task['attempts']})" if task["attempts"] > 1 else ""
        return f"{step or 'starting'}{again}"
    if status is PublicationStatus.QUEUED:
        waiting = f"waiting at {step}" if step else "waiting for a worker"
        return f"will try again: {one_line(task['error'])}" if task["error"] else waiting
    return status


def _subscribe(backend: Backend, ids: Sequence[str]) -> Iterator[Node]:

    request = {"query": _SUBSCRIPTION, "variables": {"ids": ids}}
    with (
        suppress(OSError, ValueError, WebSocketException),
        connect(
            f"ws{backend.url.removeprefix('http')}/graphql",
            subprotocols=[Subprotocol("graphql-transport-ws")],
            additional_headers=backend.headers,
            user_agent_header=None,
            proxy=None if is_loopback(backend.url) else True,
            close_timeout=1,
        ) as socket,
    ):
        socket.send(json.dumps({"type": "connection_init"}))
        for message in socket:
            match json.loads(message):
                case {"type": "connection_ack"}:
                    socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": request}))
                case {"type": "next", "payload": {"data": {"publicationProgress": dict(moved)}}}:
                    yield moved
                case {"type": "ping"}:
                    socket.send(json.dumps({"type": "pong"}))
                case _:
                    return


def _poll(backend: Backend, task: str, printer: _ProgressPrinter) -> None:
    def read_pending() -> dict[str, str]:
        runs = read_runs_with_retry(backend, list(printer.pending), f"{task} {{ {_PROGRESS} }}")
        for run_id, run in runs.items():
            printer.update(run_id, run[task])
        return printer.pending

    poll(read_pending, until=lambda pending: not pending)


def read_runs_with_retry(backend: Backend, run_ids: Sequence[str], fields: str) -> dict[str, Node]:
    return with_retry(partial(backend.runs_by_id, run_ids, fields))


def with_retry(read: Callable[[], T]) -> T:
    """Call `read`, and retry while the backend or its database is down."""
    deadline = None
    while True:
        try:
            return read()
        except Refusal as refusal:
            if refusal.status != Unreachable.status:
                raise
            if deadline is None:
                deadline = time.monotonic() + OUTAGE_SECONDS
                print_status(
                    f"The backend does not answer. Trying for {OUTAGE_SECONDS:.0f} seconds."
                )
            if time.monotonic() >= deadline:
                raise Unreachable(refusal.message, [_STILL_QUEUED]) from None
            time.sleep(_LONGEST_PAUSE_SECONDS / 4)
