"""`tcab` in this process, against a served cabinet."""

import io
import json
import os
import socket
import sys
from dataclasses import dataclass

import pytest
import structlog

from app.cli.main import main


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def dead_url():
    """An address that is ours for the length of the test, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def working_dir(tmp_path, monkeypatch, dead_url):
    """An empty working directory, with no setting and no stored login."""
    for name in [name for name in os.environ if name.startswith("TCAB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TCAB_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("TCAB_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("TCAB_BACKEND_URL", dead_url)
    (tmp_path / "working-dir").mkdir()
    monkeypatch.chdir(tmp_path / "working-dir")
    return tmp_path / "working-dir"


@pytest.fixture
def command(working_dir, monkeypatch, capsys):
    """Runs a command, and requires its exit status."""

    def run(*arguments, status=0, input=""):
        monkeypatch.setattr(sys, "argv", ["tcab", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(input))
        with pytest.raises(SystemExit) as ended:
            main()
        ran = CommandResult(ended.value.code, *capsys.readouterr())
        assert ran.status == status, ran
        return ran

    # The server's threads would log to the command's stdout.
    structlog.configure(logger_factory=structlog.stdlib.LoggerFactory())
    yield run
    structlog.reset_defaults()


@pytest.fixture
def tcab(command, served, factory, monkeypatch):
    """`command` against `served`, with the token of the account `by`, or with none."""
    monkeypatch.setenv("TCAB_BACKEND_URL", served.links.console)

    def run(*arguments, by="operator", **options):
        monkeypatch.setenv("TCAB_TOKEN", factory.token(by) if by else "")
        return command(*arguments, **options)

    return run
