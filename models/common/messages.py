"""Helpers for messages that quote a user's input, and for text that a database can store."""

import difflib
import re
import reprlib
from collections.abc import Collection, Iterable, Sequence

from models.common.refusals import InvalidInput

QUOTED_CHARACTERS = 60
LISTED_CHOICES = 6
LISTED_FAULTS = 100
FAULTS_IN_MESSAGE = 10

Location = tuple[str | int, ...]


_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def quoted(value: object) -> str:
    """Return a short, printable, one-line spelling of `value`."""
    text = repr(value[:QUOTED_CHARACTERS]) if isinstance(value, str) else reprlib.repr(value)
    return shortened(text, QUOTED_CHARACTERS)


def shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}…"


def printable(text: str) -> str:
    """Put U+FFFD for line breaks, control characters and whatever else cannot be shown."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def find_nearest(value: str, choices: Iterable[str], *, likeness: float = 0.6) -> str | None:
    spellings = {choice.casefold(): choice for choice in choices}
    start = value[:QUOTED_CHARACTERS].casefold()
    matches = difflib.get_close_matches(start, spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def suggestion(value: str, choices: Collection[str]) -> str:
    """Return a clause that offers the nearest of `choices`, or all where none is near."""
    options = [str(choice) for choice in choices]
    if not options:
        return "none is declared"
    if nearest := find_nearest(value, options):
        return f"did you mean {nearest!r}?"
    if len(options) <= LISTED_CHOICES:
        return f"use one of {', '.join(options)}"
    return f"the nearest is {find_nearest(value, options, likeness=0)!r}"


def dotted(location: Location) -> str:
    """Spell a place in a document, as in `validation.proofs[2].dest`."""
    steps = (
        f".{step}" if re.fullmatch(r"(?!\d)[\w-]{1,60}", str(step)) else f"[{quoted(step)}]"
        for step in location
    )
    return "".join(steps).removeprefix(".")


def invalid(subject: str, faults: Sequence[str]) -> InvalidInput:
    """Return one refusal for all of `faults`, of a size that does not grow with the input."""
    message = "; ".join(faults[:FAULTS_IN_MESSAGE])
    if len(faults) > FAULTS_IN_MESSAGE:
        message += "; and more"
    summary = f"{subject}:" if len(faults) > 1 else ""
    return InvalidInput(f"{subject}: {message}", faults[:LISTED_FAULTS], summary)


def find_unstorable(text: str) -> str | None:
    """Name the first character that no database takes: NUL, or half of a surrogate pair."""
    if text.isascii() and "\0" not in text:
        return None
    found = _UNSTORABLE.search(text)
    return f"U+{ord(found[0]):04X}" if found else None


def made_storable(text: str) -> str:
    """Put U+FFFD for each such character, in text that is only shown."""
    return _UNSTORABLE.sub("\ufffd", text)


def escape_controls(text: str) -> str:
    """Escape line breaks, control characters and direction overrides, for a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
