"""A private server process on a free loopback port, for tests and benchmarks alike."""

import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
START_SECONDS = 90


class ServerFailed(Exception):
    """A server did not come up. The message ends with its log."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Server(ABC):
    """Runs for the length of a `with` block. Its port and data survive `stop` and `start`."""

    stop_signal = signal.SIGTERM
    folder: Path
    port: int
    process: subprocess.Popen[bytes]

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    def prepare(self) -> None:  # noqa: B027
        """Fill `folder` before the first start."""

    def process_options(self) -> dict[str, Any]:
        return {"cwd": self.folder}

    def __enter__(self) -> Self:
        # Not under pytest's folder, which the user that PostgreSQL runs as may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"tcab-{type(self).__name__.lower()}-"))
        try:
            self.prepare()
            self.port = free_port()
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, **self.process_options()
            )
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise ServerFailed(f"{type(self).__name__} did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self) -> None:
        """Drop every connection and come back on the same port."""
        self.stop()
        self.start()
