"""The committed list of reference builds: `{env: {slug: {version: {variant: url}}}}`.

It is edited as text, so that setting one URL keeps every other byte.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from models.common.disk import locked_folder
from models.common.refusals import InvalidInput, NotFound, find_nearest, quoted
from models.formats.text_files import decode_text, file_fault, line_at, load_object, read_bytes

_GAP = re.compile(r"[\s:,]*")
_DECODER = json.JSONDecoder()


LOCKFILE = Path("test-cases/reference-builds.lock.json")

_NAME = LOCKFILE.as_posix()
_LEVELS = ("environment", "case", "version", "variant")
_URL = re.compile(r"https?://[^\s/?#\\]+\S*", re.IGNORECASE)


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


def read_reference_builds(checkout: Path, env: str) -> dict[tuple[str, str, str], str] | None:
    """Return `env`'s URLs by slug, version and variant, or None where there is no lockfile."""
    text = _find_text(checkout / LOCKFILE)
    if text is None:
        return None
    environments = _entries(text, text.index("{"), depth=0)
    if env not in environments:
        # Read as "no builds", a misspelt environment would prune them all.
        if near := find_nearest(env, environments, likeness=0.55):
            raise _fault(text, environments[near], f"is not {env!r}; did you mean that?")
        return {}
    return {
        (slug, version, variant): _url(text, build)
        for slug, case in _inner(text, environments[env], depth=1).items()
        for version, release in _inner(text, case, depth=2).items()
        for variant, build in _inner(text, release, depth=3).items()
    }


def record_reference_build(
    checkout: Path, env: str, slug: str, version: str, variant: str, url: str
) -> None:
    """Set one URL, atomically, and leave every other byte. A damaged file is refused and kept."""
    if not _is_url(url):
        raise InvalidInput(f"{quoted(url)} is not an http(s) URL.")
    path = (checkout / LOCKFILE).resolve()
    if not path.parent.is_dir():
        raise NotFound(f"{checkout} has no {LOCKFILE.parent}/ folder.")
    # The file itself is replaced, and a lock file would dirty the checkout.
    with locked_folder(path.parent):
        before = _find_text(path) or "{}\n"
        after = _with_url(before, (env, slug, version, variant), url)
        if after != before:
            _replace(path, after.encode())


def _find_text(path: Path) -> str | None:
    """Return the file's exact text, BOM and line ends included, once it is known to be JSON."""
    if not os.path.lexists(path):
        return None
    data = read_bytes(path, _NAME)
    decode_text(data, _NAME)
    load_object(data, _NAME)
    return data.decode()


def _entries(text: str, brace: int, *, depth: int) -> dict[str, Member]:
    entries: dict[str, Member] = {}
    for member in members(text, brace):
        # A version is a folder's name, in which letter case counts.
        key = member.key.strip() if _LEVELS[depth] == "version" else member.key.strip().lower()
        if entries.setdefault(key, member) is not member:
            raise _fault(text, member, "is given twice; keep one")
    return entries


def _inner(text: str, parent: Member, *, depth: int) -> dict[str, Member]:
    if text[parent.start] != "{":
        raise _fault(text, parent, f"must hold an object with a key for each {_LEVELS[depth]}")
    return _entries(text, parent.start, depth=depth)


def _url(text: str, build: Member) -> str:
    url = json.loads(text[build.start : build.end])
    if not isinstance(url, str) or not _is_url(url.strip()):
        raise _fault(text, build, f"must be an http(s) URL, not {quoted(url)}")
    return url.strip()


def _is_url(text: str) -> bool:
    return text.isprintable() and _URL.fullmatch(text) is not None


def _fault(text: str, member: Member, cause: str) -> InvalidInput:
    return file_fault(_NAME, line_at(text, member.key_at), f"{quoted(member.key)} {cause}")


def _with_url(text: str, keys: tuple[str, ...], url: str) -> str:
    parent = Member("", 0, text.index("{"), len(text))
    for depth, key in enumerate(keys):
        member = _inner(text, parent, depth=depth).get(key)
        if member is None:
            return insert_member(text, parent.start, keys[depth:], url, depth)
        parent = member
    return text[: parent.start] + json.dumps(url) + text[parent.end :]


def _replace(path: Path, data: bytes) -> None:
    # One name, safe under the lock, so that the next writer clears what a killed one left.
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
