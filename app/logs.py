"""The log of `tcab serve` and `tcab worker`: readable on a terminal, JSON lines elsewhere."""

import json
import logging
import sys
import threading
from functools import partial
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict, Processor

from jobs.redaction.scrubber import Scrubber
from models.common.refusals import escape_controls

_TRACEBACKS = ("exception", "traceback")
# At INFO these name every request's URL, and a deploy hook's URL is a secret.
_QUIET_LIBRARIES = ("alembic", "botocore", "httpcore", "httpx", "urllib3", "uvicorn", "websockets")


def configure_logging(scrubber: Scrubber, stream: TextIO | None = None) -> None:
    """Send structlog, `logging`, warnings and uncaught errors through `scrubber` to `stream`."""
    stream = stream or sys.stderr
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
    )
    handler = _Handler(stream)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*common, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                partial(_scrub, scrubber),
                _render_readable if stream.isatty() else structlog.processors.JSONRenderer(),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
    for library in _QUIET_LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)
    sys.excepthook = lambda *error: _log_uncaught(error)
    threading.excepthook = lambda error: _log_uncaught(error[:3])


class _Handler(logging.StreamHandler[TextIO]):
    def handleError(self, record: logging.LogRecord) -> None:
        # The standard report would print the record's arguments as they are.
        if record.args:
            place = f"{record.pathname}:{record.lineno}"
            notice = {"levelname": "ERROR", "msg": f"The log call at {place} is malformed."}
            self.emit(logging.makeLogRecord({"name": record.name, **notice}))


def _log_uncaught(error: Any) -> None:
    structlog.get_logger().critical("uncaught error", exc_info=error)


def _scrub(scrubber: Scrubber, _logger: Any, _method: str, event: EventDict) -> EventDict:
    # Objects become text first, so that nothing is rendered after it was scrubbed.
    text = json.dumps(event, default=str, skipkeys=True)
    return dict(scrubber.scrub_json(json.loads(text, parse_constant=str)))


def _render_readable(_logger: Any, _method: str, event: EventDict) -> str:
    time, level, what = (str(event.pop(key)) for key in ("timestamp", "level", "event"))
    traces = [str(event.pop(key)) for key in _TRACEBACKS if key in event]
    fields = "".join(f"  {key}={value}" for key, value in event.items())
    lines = [f"{time[11:19]} {level:<7} {what}{fields}", *"\n".join(traces).splitlines()]
    return "\n".join(map(escape_controls, lines))
