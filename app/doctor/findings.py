"""What a check can find. A check returns one line if all is well, and otherwise raises."""

from enum import StrEnum, auto
from typing import NamedTuple


class ProcessRole(StrEnum):
    SERVER = auto()
    WORKER = auto()


class Status(StrEnum):
    OK = auto()
    WARNING = auto()
    FAULT = auto()


class Finding(NamedTuple):
    check: str
    status: Status
    message: str


class Fault(Exception):
    """Something will not work. The message says how to mend it."""


class Doubt(Exception):
    """Something works, but may not be what the operator wants."""
