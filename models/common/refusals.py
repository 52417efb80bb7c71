"""The errors with which a request is refused, and helpers that word their messages.

Clients branch on `code`, so it never changes.
"""

import difflib
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError

QUOTED_CHARACTERS = 60
LISTED_CHOICES = 6
LISTED_FAULTS = 100
FAULTS_IN_MESSAGE = 10

Location = tuple[str | int, ...]


_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Refusal(Exception):
    """A request that was understood and declined, and that changed nothing.

    `details` has one line for each fault where several things are wrong. The message may
    repeat them for clients that show nothing else, and `summary` is then the message without them.
    """

    code: str
    status: int = 422

    def __init__(self, message: str, details: Iterable[str] = (), summary: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.details = list(details)
        self.summary = summary

    @property
    def lines(self) -> list[str]:
        """The refusal for people to read, with each fault stated once."""
        first = self.summary or self.message
        said = _unpunctuated(first)
        return [first, *(each for each in self.details if not said.endswith(_unpunctuated(each)))]

    @property
    def full_text(self) -> str:
        return "\n".join(self.lines)

    @property
    def extensions(self) -> dict[str, object]:
        """What a GraphQL error or an HTTP answer carries beside the message."""
        found = {name: getattr(self, name) for name in ("code", "status", "details", "summary")}
        return {name: value for name, value in found.items() if value}


def _unpunctuated(text: str) -> str:
    return text.replace(":", "").removesuffix(".")


class ApiRefusal(Refusal):
    """An error that the API answered with."""

    def __init__(self, message: str, extensions: Mapping[str, Any]) -> None:
        super().__init__(message, extensions.get("details", ()), extensions.get("summary", ""))
        self.code, self.status = extensions["code"], extensions["status"]


class Unauthenticated(Refusal):
    code = "UNAUTHENTICATED"
    status = 401


class Forbidden(Refusal):
    code = "FORBIDDEN"
    status = 403


class NotFound(Refusal):
    code = "NOT_FOUND"
    status = 404


class WrongMethod(Refusal):
    code = "WRONG_METHOD"
    status = 405


class Conflict(Refusal):
    code = "CONFLICT"
    status = 409


class TooLarge(Refusal):
    code = "TOO_LARGE"
    status = 413


class Unavailable(Refusal):
    code = "UNAVAILABLE"
    status = 503


class InvalidInput(Refusal):
    code = "INVALID_INPUT"


class ReviewIncomplete(Refusal):
    code = "REVIEW_INCOMPLETE"


class NotReviewable(Refusal):
    code = "NOT_REVIEWABLE"


class CaseUnknown(Refusal):
    code = "CASE_UNKNOWN"


class NeverPublishable(Refusal):
    code = "NEVER_PUBLISHABLE"


class ReviewRequired(Refusal):
    code = "REVIEW_REQUIRED"


class ArtifactsMissing(Refusal):
    code = "ARTIFACTS_MISSING"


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


def replace_unstorable(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD, in text that is only displayed."""
    return _UNSTORABLE.sub("\ufffd", text)


def escape_controls(text: str) -> str:
    """Escape line breaks, control characters and direction overrides, for a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def field_faults(error: "ValidationError", *, mapping: str) -> Iterator[tuple[Location, str]]:
    """Yield each wrong field and its cause. `mapping` is the format's word for an object."""
    for fault in error.errors(include_url=False):
        at, given = fault["loc"], fault["input"]
        match fault["type"]:
            case "missing":
                near = find_nearest(str(at[-1]), given, likeness=0.8)
                yield at, f"is missing (is {quoted(near)} meant?)" if near else "is missing"
            case "value_error":
                yield at, str(fault["ctx"]["error"])
            case "model_type":
                yield at, f"must be {mapping}, not {quoted(given)}"
            case _:
                yield at, f"{fault['msg'].replace('Input should', 'must')}, not {quoted(given)}"
