"""Runs git and wrangler: with a chosen environment, a time limit, and never outliving the job."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from jobs.hosts.interfaces import HostError, HostRefusal
from jobs.lease import check_lease, current_lease

TIME_LIMIT_SECONDS = 30 * 60

_POLL_SECONDS = 0.1
_WATCHDOG = (sys.executable, "-I", "-S", Path(__file__).with_name("watchdog.py"))
_INHERITED = (
    "PATH",
    *("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
)

ProgramResult = subprocess.CompletedProcess[bytes]


def run_program(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    environment: Mapping[str, str],
    stdin: Path | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> ProgramResult:
    name = command[0]
    if shutil.which(name) is None:
        raise HostRefusal(f"{name} is not installed. Put it on the worker's PATH.")
    inherited = {key: os.environ[key] for key in _INHERITED if key in os.environ}
    deadline = time.monotonic() + seconds
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        _Watchdog() as watchdog,
        watchdog.start(command, cwd, inherited | dict(environment), source.fileno()) as process,
    ):
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=_POLL_SECONDS)
                return ProgramResult(command, process.returncode, output, errors)
            watchdog.extend_deadline()
    raise HostError(f"{name} was stopped after {seconds:g} seconds. Check the worker's network.")


def error_output(outcome: ProgramResult) -> str:
    return outcome.stderr.decode(errors="replace").strip() or f"exit status {outcome.returncode}"


class _Watchdog(subprocess.Popen[bytes]):
    """Keeps a killed or frozen worker's program from uploading after its job has moved on."""

    def __init__(self) -> None:
        super().__init__(_WATCHDOG, bufsize=0, stdin=subprocess.PIPE, env={}, process_group=0)

    def extend_deadline(self) -> None:
        check_lease()
        if self.stdin and (held := current_lease.get()):
            with suppress(BrokenPipeError):
                self.stdin.write(f"{held.may_send_until}\n".encode())

    @contextmanager
    def start(
        self, command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str], stdin: int
    ) -> Iterator[subprocess.Popen[bytes]]:
        self.extend_deadline()
        with subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=self.pid,
        ) as process:
            try:
                yield process
            finally:
                # macOS refuses to signal a group whose members have all ended.
                with suppress(PermissionError):
                    os.killpg(self.pid, signal.SIGKILL)
