"""What became of a file. A verdict is safe to store and show: it never holds a secret."""

from dataclasses import dataclass
from enum import StrEnum


class Fate(StrEnum):
    CLEAN = "clean"
    REDACTED = "redacted"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class FileVerdict:
    path: str
    fate: Fate
    kinds: tuple[str, ...] = ()
    count: int = 0
    reason: str | None = None
