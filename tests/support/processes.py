"""Real `tcab` processes, for tests and benchmarks alike. They inherit no setting and no secret."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

WAIT_SECONDS = 120


class Tcab:
    """Runs `tcab` in `folder`, which also holds its home and its data.

    Keyword arguments in capitals are environment variables, and None unsets one. Once `serve`
    has started, commands talk to it.
    """

    def __init__(self, folder, *, program=None, **variables):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program = program or Path(sys.executable).with_name("tcab")
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": self.folder / "home",
            "LANG": "C.UTF-8",
            "TCAB_DATA_DIR": self.folder / "data",
            "TCAB_BACKEND_BIND": "127.0.0.1:0",
            "TCAB_ARTIFACTS_BIND": "127.0.0.1:0",
            **variables,
        }

    def environment(self, **variables):
        merged = self.variables | variables
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *arguments, status=0, input="", **variables):
        """Run a command to its end, and require its exit status unless that is None."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(**variables),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=WAIT_SECONDS,
            check=False,
        )
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def create_account(self, username):
        """Return the token of a new account. `reviewer-2` is a reviewer, and so on."""
        role = username.partition("-")[0]
        return self.run("account", "create", username, "--role", role).stdout.strip()

    @contextmanager
    def start(self, *arguments, **variables):
        """A `Process`. When the block ends, it and whatever it started are gone."""
        command = [self.program, *map(str, arguments)]
        process = Process(command, self.folder, self.environment(**variables))
        try:
            yield process
        finally:
            process.close()

    @contextmanager
    def serve(self, **variables):
        """A ready `tcab serve`, with its addresses as `.url` and `.artifacts_url`."""
        with self.start("serve", **variables) as server:
            server.wait_for("Ready.")
            addresses = dict(line.partition(" ")[::2] for line in server.stdout.splitlines())
            server.url = addresses["Console"].strip().rstrip("/")
            server.artifacts_url = addresses["Artifacts"].strip()
            self.variables["TCAB_BACKEND_URL"] = server.url
            yield server

    @contextmanager
    def worker(self, **variables):
        with self.start("worker", **variables) as worker:
            worker.wait_for("Worker ready.")
            yield worker


class Process:
    """Its output goes to files, so that it never blocks, and can be read while it runs."""

    def __init__(self, command, folder, environment):
        logs = Path(tempfile.mkdtemp(prefix=f"{command[1]}-", dir=folder))
        self._stdout, self._stderr = logs / "stdout", logs / "stderr"
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.popen = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def wait_for(self, text):
        """Wait until it has printed `text` on either stream."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            has_ended = self.popen.poll() is not None
            if text in self.stdout or text in self.stderr:
                return
            assert not has_ended, f"It ended without {text!r}:\n{self.stdout}\n{self.stderr}"
            assert time.monotonic() < deadline, f"No {text!r} in:\n{self.stdout}\n{self.stderr}"
            time.sleep(0.02)

    def wait(self):
        """Its exit status."""
        return self.popen.wait(WAIT_SECONDS)

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.wait()

    def kill(self):
        """`kill -9` of the process alone: its children live on, as after a crash."""
        return self.stop(signal.SIGKILL)

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
