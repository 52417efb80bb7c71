import io
import json
import logging
import secrets
import sys
import threading
import warnings

import pytest
import structlog

from app.logs import configure_logging
from jobs.redaction.scrubber import Scrubber
from tests.support.released import make_key

KNOWN = secrets.token_hex(12)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def restored(monkeypatch):
    root = logging.getLogger()
    monkeypatch.setattr(root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    level = root.level
    yield
    root.setLevel(level)
    logging.captureWarnings(False)
    structlog.reset_defaults()


def logged_to(stream):
    configure_logging(Scrubber([KNOWN]), stream)
    return stream


def fail(message):
    local = "only-in-a-" + "variable"
    raise ValueError(message if local else None)


@pytest.mark.parametrize("kind", [io.StringIO, Terminal])
@pytest.mark.parametrize("make_secret", [make_key, lambda: KNOWN, lambda: f"tcab_{'5e' * 24}"])
def test_no_way_of_logging_lets_a_secret_through(kind, make_secret):
    secret, stream = make_secret(), logged_to(kind())

    structlog.get_logger().info(secret, nested={secret: [OSError(secret)]})
    logging.getLogger("library").warning("said %s", secret)
    logging.getLogger("library").warning("malformed %d", secret)
    warnings.warn(secret, stacklevel=1)
    try:
        fail(secret)
    except ValueError:
        structlog.get_logger().exception("caught")
        sys.excepthook(*sys.exc_info())
    thread = threading.Thread(target=fail, args=[secret])
    thread.start()
    thread.join()

    text = stream.getvalue()
    assert secret[-20:] not in text
    assert text.count("ValueError: [REDACTED]") == 3
    assert text.count("[REDACTED]") == 8
    assert "is malformed" in text
    assert "only-in-a-variable" not in text


def test_log_is_json_lines_unless_it_goes_to_a_terminal():
    file = logged_to(io.StringIO())
    with structlog.contextvars.bound_contextvars(job=7):
        structlog.get_logger().warning("slow", model="a\n\x1b[2J\ud800", cost=float("nan"))
    terminal = logged_to(Terminal())
    structlog.get_logger().warning("slow", model="a\n\x1b[2J")

    line = json.loads(file.getvalue(), parse_constant=pytest.fail)
    assert line.pop("timestamp").endswith("Z")
    assert line.items() >= {"event": "slow", "level": "warning", "job": 7}.items()
    assert terminal.getvalue()[9:] == "warning slow  model=a\\n\\x1b[2J\n"


def test_libraries_that_name_every_url_are_quiet():
    stream = logged_to(io.StringIO())

    logging.getLogger("httpx").info("POST https://hooks.example/secret")

    assert stream.getvalue() == ""
