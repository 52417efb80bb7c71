"""Runs a case author's commands under a time limit."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from models.common.limits import KIB

_SHOWN_BYTES = 4 * KIB


class ReferenceFailed(Exception):
    """One variant's reference could not be made. The message is not scrubbed yet."""


def run_shell(
    name: str, arguments: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: float
) -> str:
    """Run `sh` with `arguments`, and return its last output. Nothing that it started survives."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["/bin/sh", *arguments],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
            fault = f"exited with status {status}" if status else None
        except subprocess.TimeoutExpired:
            fault = f"was stopped at its time limit of {seconds:g} s"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if output.seek(max(output.tell() - _SHOWN_BYTES, 0)):
            output.readline()  # The scrubber would not know a key that was cut in two.
        last_output = output.read().decode(errors="replace").strip()
    if fault:
        raise ReferenceFailed(f"{name} {fault}.\n{last_output}".strip())
    return last_output
