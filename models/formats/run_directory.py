"""A run's directory: the names in it, its event log, and how it is streamed as a tar."""

import io
import json
import math
import tarfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from models.common import limits
from models.common.refusals import TooLarge
from models.formats.text_files import find_non_finite

RECORD_NAME = "run-record.json"
EVENTS_NAME = "events.jsonl"
RAW_LOG_NAME = "raw.jsonl"
WRITEUP_NAME = "writeup.md"
IMPLEMENTATION = "implementation/"
BUILD_ROOTS = tuple(IMPLEMENTATION + folder for folder in ("dist", "build", "out"))

UNREADABLE = "unreadable_lines"


_CHUNK_BYTES = 1 << 20
_END = bytes(2 * tarfile.BLOCKSIZE)

Content = Callable[[tarfile.TarInfo], Iterable[bytes]]


def read_events(source: BinaryIO) -> Iterator[dict[str, Any]]:
    """Yield each event, holding one line in memory. NaN and the infinities become null.

    Each stretch of lines that are not events becomes one `unreadable_lines` event, with their
    numbers but not their text, since a damaged key could pass the scrubber. A last line cut
    short is what a killed harness leaves, and is dropped.
    """
    first = last = 0
    only_cut_short = False
    for number, line in enumerate(_lines(source), start=1):
        if line == "":
            continue
        try:
            event = _decode(line)
        except (ValueError, RecursionError, TooLarge) as error:
            only_cut_short = not first and _is_cut_short(error)
            first, last = first or number, number
            continue
        if first:
            yield _gap(first, last)
            first = 0
        yield event
    if first and not only_cut_short:
        yield _gap(first, last)


def _lines(source: BinaryIO) -> Iterator[str | None]:
    """Yield stripped lines, and None for one that is too long. `source` stays open."""
    text = io.TextIOWrapper(source, encoding="utf-8", errors="replace")
    try:
        while line := text.readline(limits.EVENT_CHARACTERS + 1):
            if len(line) <= limits.EVENT_CHARACTERS or line.endswith("\n"):
                # Files that were joined have a BOM on inner lines too.
                yield line.removeprefix("\ufeff").strip()
                continue
            while line and not line.endswith("\n"):
                line = text.readline(limits.EVENT_CHARACTERS)
            yield None
    finally:
        if not text.closed:
            text.detach()


def _decode(line: str | None) -> dict[str, Any]:
    if line is None:
        raise TooLarge("The event is too long.")
    event = _DECODER.decode(line)
    if not isinstance(event, dict) or any(find_non_finite(event, "The event")):
        raise ValueError("not an object that JSON can carry")
    return event


def _is_cut_short(error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError) or not error.doc.startswith("{"):
        return False
    never_closed = error.msg != "Extra data" and "}" not in error.doc[error.pos :]
    return never_closed or error.msg.startswith("Unterminated string")


def _finite_or_null(digits: str) -> float | None:
    number = float(digits)
    return number if math.isfinite(number) else None


def _gap(first: int, last: int) -> dict[str, Any]:
    return {"timestamp": None, "type": UNREADABLE, "firstLine": first, "lastLine": last}


_DECODER = json.JSONDecoder(
    parse_float=_finite_or_null, parse_constant=_finite_or_null, strict=False
)


def tar_size(entries: Iterable[tarfile.TarInfo]) -> int:
    return sum(len(_header(each)) + each.size + len(_padding(each)) for each in entries) + len(_END)


def tar_chunks(entries: Iterable[tarfile.TarInfo], content: Content) -> Iterator[bytes]:
    """Yield a tar in large chunks, since each costs a write or a trip to a thread."""
    chunk = bytearray()
    for entry in entries:
        for piece in chain([_header(entry)], content(entry), [_padding(entry)]):
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    yield bytes(chunk + _END)


def _header(entry: tarfile.TarInfo) -> bytes:
    return entry.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _padding(entry: tarfile.TarInfo) -> bytes:
    return bytes(-entry.size % tarfile.BLOCKSIZE)
