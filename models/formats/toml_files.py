"""TOML files of a case version, read so that every fault can name its line."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from models.common import limits
from models.common.refusals import (
    FAULTS_IN_MESSAGE,
    InvalidInput,
    Location,
    dotted,
    field_faults,
    quoted,
)
from models.formats.text_files import file_fault, line_at, read_text

Shape = TypeVar("Shape", bound=BaseModel)

# A string or a comment. One that is never closed counts too, so that nothing is scanned twice.
_SKIPPED = r"""
    "{3}(?:\\.?|[^"\\]++|"(?!""))*(?:"{3,5}|\Z) | '{3}.*?(?:'{3,5}|\Z)
    | "(?:\\.|[^"\\\n]++)*"? | '[^'\n]*'? | \#[^\n]*"""
_FLAGS = re.MULTILINE | re.DOTALL | re.VERBOSE
# Strings and comments are matched only so that what they hold is skipped.
_HEADER_OR_KEY = re.compile(
    rf"^[ \t]*(?P<open>\[\[?)(?P<table>[\w. -]+)\] | ^[ \t]*(?P<key>[\w.-]+)[ \t]*= | {_SKIPPED}",
    _FLAGS,
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{limits.MANIFEST_KEY_PARTS}}}")


@dataclass(frozen=True)
class TomlPosition:
    """A position in a TOML file: the file's name, its text and a path of keys into it."""

    name: str
    text: str
    at: Location = ()

    def __truediv__(self, step: str | int) -> "TomlPosition":
        return TomlPosition(self.name, self.text, (*self.at, step))

    def fault(self, cause: str) -> InvalidInput:
        subject = f"{dotted(self.at)}: " if self.at else ""
        return file_fault(self.name, self.line, subject + cause)

    @property
    def line(self) -> int | None:
        """The line of this key or, for one that is absent or inline, of what encloses it."""
        offsets = _offsets(self.text)
        for length in range(len(self.at), 0, -1):
            if (offset := offsets.get(self.at[:length])) is not None:
                return line_at(self.text, offset)
        return None


def read_toml(path: Path, name: str, shape: type[Shape]) -> tuple[Shape, TomlPosition]:
    """Read a file as `shape`. The refusal is one line that holds all of the file's faults."""
    text = read_text(path, name)
    _check_dotted_keys(name, text)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise file_fault(name, None, "is nested too deeply") from None
    except ValueError as error:
        raise _syntax_fault(name, text, str(error)) from None
    try:
        return shape.model_validate(table), TomlPosition(name, text)
    except ValidationError as error:
        wrong = islice(field_faults(error, mapping="a table"), FAULTS_IN_MESSAGE)
        faults = [TomlPosition(name, text, at).fault(cause).message for at, cause in wrong]
        raise InvalidInput("; ".join(faults), faults, summary=faults[0]) from None


def _check_dotted_keys(name: str, text: str) -> None:
    """Refuse very long dotted keys, on which tomllib takes quadratic time and memory."""
    bare = re.sub(_SKIPPED, lambda found: "\n" * found[0].count("\n"), text, flags=_FLAGS)
    if bare.count(".") > limits.MANIFEST_DOTS:
        cause = f"has more than {limits.MANIFEST_DOTS:,} dots outside its strings and comments"
        raise file_fault(name, None, cause)
    if found := _LONG_KEY.search(bare):
        cause = f"a dotted key has more than {limits.MANIFEST_KEY_PARTS} parts"
        raise file_fault(name, line_at(bare, found.start()), cause)


def _syntax_fault(name: str, text: str, message: str) -> InvalidInput:
    position = re.search(r" \(at line (\d+), column (\d+)\)$", message)
    if not position:
        return file_fault(name, None, f"not valid TOML: {message}")
    line, column = int(position[1]), int(position[2])
    found = quoted(text.split("\n")[line - 1].strip())
    cause = f"not valid TOML at column {column} of {found}: {message[: position.start()]}"
    return file_fault(name, line, cause)


def _offsets(text: str) -> dict[Location, int]:
    """Map each header and key to its offset, since tomllib keeps no positions."""
    offsets: dict[Location, int] = {}
    lengths: Counter[Location] = Counter()
    table: Location = ()
    for found in _HEADER_OR_KEY.finditer(text):
        if found["key"]:
            offsets.setdefault((*table, *found["key"].lower().split(".")), found.start())
        elif found["table"]:
            *parents, last = (key.strip() for key in found["table"].lower().split("."))
            table = ()
            for key in parents:
                table += (key,)
                table += (lengths[table] - 1,) if lengths[table] else ()
            table += (last,)
            offsets.setdefault(table, found.start())
            if found["open"] == "[[":
                lengths[table] += 1
                table += (lengths[table] - 1,)
                offsets[table] = found.start()
    return offsets
