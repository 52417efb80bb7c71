"""Reads text and JSON files as people's editors save them, and names the line of each fault.

The CLI imports this, so it needs only the standard library.
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from models.common import limits
from models.common.refusals import (
    LISTED_FAULTS,
    InvalidInput,
    Location,
    TooLarge,
    dotted,
    invalid,
    quoted,
)


def file_fault(name: str, line: int | None, cause: str) -> InvalidInput:
    """Return the refusal for one fault in a file."""
    fault = f"{name}:{line}: {cause}" if line else f"{name}: {cause}"
    return InvalidInput(fault, [fault])


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def unreadable(name: str, error: OSError) -> InvalidInput:
    return file_fault(name, None, f"cannot be read: {error.strerror}")


def not_utf8(name: str, error: UnicodeDecodeError) -> InvalidInput:
    line = error.object.count(b"\n", 0, error.start) + 1
    return file_fault(name, line, "this is not UTF-8 text; save the file as UTF-8")


def read_bytes(path: Path, name: str) -> bytes:
    """Read a file of the catalog. `name` stands for it in messages."""
    try:
        if not path.is_file():
            raise file_fault(name, None, "is not a file")
        with path.open("rb") as file:
            data = file.read(limits.MANIFEST_BYTES + 1)
    except OSError as error:
        raise unreadable(name, error) from None
    if len(data) > limits.MANIFEST_BYTES:
        raise file_fault(name, None, f"is larger than {limits.MANIFEST_BYTES:,} bytes")
    return data


def read_text(path: Path, name: str) -> str:
    return decode_text(read_bytes(path, name), name)


def decode_text(data: bytes, name: str) -> str:
    """Return UTF-8 text without its BOM and with `\\n` line ends. NUL is refused."""
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise not_utf8(name, error) from None
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise file_fault(name, line, "a NUL character is not text; save the file as UTF-8")
    return text


def read_limited(path: Path, limit: int) -> bytes:
    """Read at most one byte past the limit, which is enough for a parser to refuse the file."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None


def load_json(data: bytes, name: str) -> Any:
    """Decode a file of JSON in which no key has two values."""
    try:
        return json.loads(data, object_pairs_hook=_refuse_conflicting_keys)
    except json.JSONDecodeError as error:
        raise file_fault(name, error.lineno, _syntax_fault(error)) from None
    except UnicodeDecodeError as error:
        raise not_utf8(name, error) from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise file_fault(name, None, str(error)) from None


def load_object(data: bytes, name: str) -> dict[str, Any]:
    if not isinstance(value := load_json(data, name), dict):
        raise file_fault(name, None, f"must hold one JSON object, not {quoted(value)}")
    return value


def load_record(data: bytes, name: str) -> dict[str, Any]:
    """Decode a run-record.json into a value that can be sent on as JSON."""
    if len(data) > limits.RECORD_BYTES:
        raise TooLarge(f"{name} is larger than {limits.RECORD_BYTES:,} bytes.")
    record = load_object(data, name)
    if faults := list(islice(find_non_finite(record, name), LISTED_FAULTS)):
        raise invalid(name, faults)
    return record


def dump_limited(value: object, name: str, most_bytes: int) -> str:
    """Write a value as it is stored, which is also how it is measured against its limit."""
    text = json.dumps(value, separators=(",", ":"))
    if len(text) > most_bytes:
        raise TooLarge(
            f"{name} is larger than {most_bytes:,} bytes. It takes {len(text):,} as JSON in ASCII, "
            "with \\u escapes for other characters."
        )
    return text


def find_non_finite(
    value: object, name: str, at: Location = (), levels: int = limits.RECORD_DEPTH
) -> Iterator[str]:
    """Yield a fault for each number that JSON cannot carry. Refuses nesting past `levels`."""
    if not isinstance(value, dict | list):
        return
    if len(at) >= levels:
        raise _too_deep(name)
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(child, dict | list):
            yield from find_non_finite(child, name, (*at, key), levels)
        elif isinstance(child, int | float) and not abs(child) <= sys.float_info.max:
            yield f"{dotted((*at, key))}: must be a finite number"


def _too_deep(name: str) -> TooLarge:
    return TooLarge(f"{name} is nested more than {limits.RECORD_DEPTH} levels deep.")


def _refuse_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) is not value and members[key] != value:
            raise ValueError(
                f"the key {quoted(key)} is given twice, as {quoted(members[key])} "
                f"and as {quoted(value)}; keep one"
            )
    return members


def _syntax_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after:
        return "the JSON is cut short" if before else "the file is empty"
    # Python 3.13 points at the comma, earlier ones at what follows it.
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        return "not valid JSON: remove the comma after the last entry"
    if after.startswith(("//", "/*", "#")):
        return "not valid JSON: remove this comment"
    found = quoted(error.doc[error.pos :].partition("\n")[0][:20])
    return f"not valid JSON at {found}, column {error.colno}: {error.msg.removesuffix(' at')}"


def read_record(path: Path) -> dict[str, Any]:
    return load_record(read_limited(path, limits.RECORD_BYTES), str(path))
