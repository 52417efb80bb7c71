"""Finding and setting members in JSON text, so that an edit keeps every other byte."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_GAP = re.compile(r"[\s:,]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    """A key and the offsets of its opening quote, its value's start and its value's end."""

    key: str
    key_at: int
    start: int
    end: int


def members(text: str, brace: int) -> Iterator[Member]:
    """Yield the members of the object that opens at offset `brace` of valid JSON."""
    at = _skip_gap(text, brace + 1)
    while text[at] != "}":
        key, key_end = _DECODER.raw_decode(text, at)
        start = _skip_gap(text, key_end)
        end = _DECODER.raw_decode(text, start)[1]
        yield Member(key, at, start, end)
        at = _skip_gap(text, end)


def insert_member(text: str, brace: int, keys: Sequence[str], value: str, depth: int) -> str:
    """Nest `value` under `keys` in the object at `brace`, in key order and in the file's style.

    `depth` is how many objects enclose that one.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    first_indent = re.search(r'\n([ \t]+)"', text)
    indent = first_indent[1] if first_indent else "  "
    nested: object = value
    for key in reversed(keys):
        nested = {key: nested}
    block = json.dumps(nested, indent=indent).replace("\n", newline + indent * depth)
    entry, margin = block[1:-1].strip(), newline + indent * (depth + 1)
    siblings = list(members(text, brace))
    if not siblings:
        return text[:brace] + block + text[text.index("}", brace) + 1 :]
    if later := next((sibling for sibling in siblings if sibling.key > keys[0]), None):
        return f"{text[: later.key_at]}{entry},{margin}{text[later.key_at :]}"
    end = siblings[-1].end
    return f"{text[:end]},{margin}{entry}{text[end:]}"


def _skip_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
