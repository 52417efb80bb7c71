"""Runs git and wrangler: with a chosen environment, a time limit, and never outliving the job."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from jobs.hosts.errors import HostError, HostRefusal
from jobs.runtime.interruption import check_uninterrupted

TIME_LIMIT_SECONDS = 30 * 60

_POLL_SECONDS = 0.1
_INHERITED = (
    "PATH",
    *("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
)

Outcome = subprocess.CompletedProcess[bytes]


def run_program(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    environment: Mapping[str, str],
    stdin: Path | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Outcome:
    name = command[0]
    if shutil.which(name) is None:
        raise HostRefusal(f"{name} is not installed. Put it on the worker's PATH.")
    inherited = {key: os.environ[key] for key in _INHERITED if key in os.environ}
    deadline = time.monotonic() + seconds
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        _start(command, cwd, inherited | dict(environment), source.fileno()) as process,
    ):
        while time.monotonic() < deadline:
            check_uninterrupted()
            with suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=_POLL_SECONDS)
                return Outcome(command, process.returncode, output, errors)
    raise HostError(f"{name} was stopped after {seconds:g} seconds. Check the worker's network.")


def complaint(outcome: Outcome) -> str:
    return outcome.stderr.decode(errors="replace").strip() or f"exit status {outcome.returncode}"


@contextmanager
def _start(
    command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str], stdin: int
) -> Iterator[subprocess.Popen[bytes]]:
    # The guard leads a new process group, and kills it when its pipe closes. That happens even if
    # the worker is killed outright, so no orphan pushes or deploys after its job has moved on.
    guarding = ["/bin/sh", "-c", "read -r line; kill -s KILL 0"]
    with subprocess.Popen(guarding, stdin=subprocess.PIPE, env={}, process_group=0) as guard:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=guard.pid,
        )
        with process:
            try:
                yield process
            finally:
                guard.communicate()
