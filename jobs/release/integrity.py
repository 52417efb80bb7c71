"""Keeps a release's integrity hashes true when redaction changes the files that they vouch for.

A browser refuses a script whose hash is stale, whether `integrity` or a page's
Content-Security-Policy names it. The stale hash would also let a weak secret be guessed.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from jobs.lease import check_lease
from jobs.redaction.archives import GZIP_MAGIC
from jobs.release.files import StagedFiles
from models.common.limits import MIB
from models.rules.reports import name_some

_ALGORITHMS = ("sha256", "sha384", "sha512")
# Generators of HTML and JSON escape these two digits of base64.
_PLUS = re.compile(rb"&#(?:43|[xX]2[bB]);|&plus;|\\u002[bB]")
_SLASH = re.compile(rb"&#(?:47|[xX]2[fF]);|&sol;|\\u002[fF]|\\/")
_HASH = re.compile(
    rb"sha(?:256|384|512)-(?:[A-Za-z0-9+/]|%b|%b){43,86}" % (_PLUS.pattern, _SLASH.pattern)
)
_INLINE_START = re.compile(rb"<(script|style)\b[^<>]*>")
_PAGES = (".html", ".htm")
_MOST_INLINE = 1_000
_MAY_NAME_HASHES = (*_PAGES, ".js", ".mjs", ".json")
_LARGEST_BYTES = 32 * MIB
# A page vouches for a script, which may vouch for others. No real chain is nearly this long.
_LONGEST_CHAIN = 16

NewHashes = dict[bytes, bytes]


def list_new_hashes(name: str, before: BinaryIO, after: Path) -> NewHashes:
    """Return the new hash for each one that a file, or a script inside it, had before."""
    with after.open("rb") as file:
        old, new = (list(_hashes(each, name.endswith(_PAGES))) for each in (before, file))
    return {was: now for was, now in zip(old, new, strict=False) if was != now}


def update_hashes(copies: Mapping[str, Path], new_hashes: NewHashes, manifest: StagedFiles) -> None:
    """Replace the stale hashes in the staged copy of each name, and note which this changed."""
    candidates = {
        name: copy
        for name, copy in copies.items()
        if name.endswith(_MAY_NAME_HASHES) and copy.stat().st_size <= _LARGEST_BYTES
    }
    changed = set()
    for _ in range(_LONGEST_CHAIN):
        if not new_hashes:
            break
        # Changing a file makes its own hash stale in turn.
        stale, new_hashes = new_hashes, {}
        for name, copy in candidates.items():
            check_lease()
            before = copy.read_bytes()
            if (after := _replace(before, stale)) != before:
                copy.write_bytes(after)
                new_hashes |= list_new_hashes(name, BytesIO(before), copy)
                changed.add(name)
    if changed:
        manifest.note(
            f"Integrity hashes of redacted files were renewed in the {manifest.exit}'s "
            f"{name_some(sorted(changed))}."
        )


def without_hashes(text: bytes) -> bytes:
    """Return the text in a form that renewing its hashes does not change."""
    return text if text.startswith(GZIP_MAGIC) else _HASH.sub(b"", text)


def _replace(text: bytes, new_hashes: Mapping[bytes, bytes]) -> bytes:
    def renew(found: re.Match[bytes]) -> bytes:
        return new_hashes.get(_SLASH.sub(b"/", _PLUS.sub(b"+", found[0])), found[0])

    return _HASH.sub(renew, text)


def _hashes(file: BinaryIO, is_page: bool) -> Iterator[bytes]:
    """Yield each hash of a file and then of its inline code, without the optional padding."""
    file.seek(0)
    inline = _inline_code(file.read(_LARGEST_BYTES)) if is_page else ()
    for content in chain([file], map(BytesIO, islice(inline, _MOST_INLINE))):
        for algorithm in _ALGORITHMS:
            content.seek(0)
            digest = hashlib.new(algorithm)
            while chunk := content.read(MIB):
                digest.update(chunk)
            yield f"{algorithm}-".encode() + b64encode(digest.digest()).rstrip(b"=")


def _inline_code(page: bytes) -> Iterator[bytes]:
    """Yield the text of each script and style element, with the line ends that a browser hashes."""
    page = page.replace(b"\r\n", b"\n")
    lowered, at = page.lower(), 0
    while start := _INLINE_START.search(lowered, at):
        if (at := lowered.find(b"</" + start[1], start.end())) < 0:
            return
        yield page[start.end() : at]
