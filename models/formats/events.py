"""Reads a run's events, which are JSON objects: one on each line, or all in one array."""

import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, NamedTuple, TextIO, cast

from models.common import limits
from models.common.refusals import TooLarge
from models.formats.run_directory import EVENTS_NAME
from models.formats.text_files import find_non_finite

Event = dict[str, Any]

_GAPS_NAMED = 10
_BOOKMARK_BYTES = 128 * limits.KIB
_CHUNK_CHARACTERS = 64 * limits.KIB
_ARRAY_START = re.compile(r"\ufeff?\s*\[\s*[{\]]")
_SEPARATOR = re.compile(r"[\s,]*")
_CUT_SHORT = "the JSON is cut short"
_TOO_LONG = "an event is too long"
_TOO_DEEP = "an event is nested too deeply"


@dataclass(frozen=True)
class _Gap:
    """Lines that hold no event. `cause` is that of the first."""

    first: int
    last: int
    cause: str


_Item = tuple[int, Event | _Gap]
"""What was read, after the number of its line. The items of an array have the number 0."""


class Bookmark(NamedTuple):
    """A place from which reading can go on: how many events, bytes and lines come before it."""

    events: int
    offset: int
    lines: int


START = Bookmark(0, 0, 0)


def read_events(
    source: BinaryIO, *, utf8_lines_only: bool = False, after: Bookmark = START
) -> Iterator[Event]:
    """Yield each event, holding one in memory. NaN and the infinities become null.

    Each stretch of lines that are not events becomes one `unreadable_lines` event, with their
    numbers but not their text, since a damaged key could pass the scrubber. A last line cut
    short is what a killed harness leaves, and is dropped. `source` begins at `after`.
    """
    gap = None
    for _, item in _join_gaps(_read(source, utf8_lines_only or after != START, after.lines)):
        if isinstance(item, _Gap):
            gap = item
            continue
        if gap:
            yield _as_event(gap)
            gap = None
        yield item
    if gap and (gap.cause != _CUT_SHORT or gap.first != gap.last):
        yield _as_event(gap)


def survey_events(source: BinaryIO) -> tuple[list[str], list[Bookmark]]:
    """Name the unreadable lines with their causes, and set bookmarks between the others.

    It reads as much of the file as a snapshot holds.
    """
    head = source.read(limits.SNAPSHOT_EVENTS_BYTES)
    is_whole = not source.read(1)
    places = _find_line_starts(head)
    gaps: list[_Gap] = []
    bookmarks = []
    for count, (line, item) in enumerate(_join_gaps(_read(io.BytesIO(head), False)), start=1):
        if not isinstance(item, _Gap):
            if line in places:
                bookmarks.append(Bookmark(count, places[line], line))
        elif len(gaps) <= _GAPS_NAMED and (is_whole or item.cause != _CUT_SHORT):
            gaps.append(item)
    return _describe(gaps), bookmarks


def _find_line_starts(data: bytes) -> dict[int, int]:
    """Map a few numbers of lines to the bytes that they take, if `data` is lines of UTF-8."""
    if not _detect_encoding(data).startswith("utf-8") or _is_array(data, "utf-8"):
        return {}
    starts, offset, lines = {}, 0, 0
    while end := data.find(b"\n", offset + _BOOKMARK_BYTES) + 1:
        lines += len(data[offset:end].splitlines())
        starts[lines] = offset = end
    return starts


def _describe(gaps: list[_Gap]) -> list[str]:
    notes = [
        f"{EVENTS_NAME}: line {gap.first:,} cannot be read, since {gap.cause}."
        if gap.first == gap.last
        else f"{EVENTS_NAME}: lines {gap.first:,} to {gap.last:,} cannot be read. "
        f"In the first, {gap.cause}."
        for gap in gaps
    ]
    if len(notes) > _GAPS_NAMED:
        notes[-1] = f"{EVENTS_NAME}: later lines cannot be read either."
    return notes


def _as_event(gap: _Gap) -> Event:
    lines = {"firstLine": gap.first, "lastLine": gap.last}
    return {"timestamp": None, "type": "unreadable_lines", **lines}


def _join_gaps(items: Iterator[_Item]) -> Iterator[_Item]:
    gap, last = None, 0
    for line, item in items:
        if isinstance(item, _Gap):
            gap, last = gap or item, item.last
            continue
        if gap:
            yield last, replace(gap, last=last)
            gap = None
        yield line, item
    if gap:
        yield last, replace(gap, last=last)


def _read(source: BinaryIO, utf8_lines_only: bool, lines_before: int = 0) -> Iterator[_Item]:
    """`source` stays open."""
    buffered = io.BufferedReader(cast(io.RawIOBase, source))
    head = b"" if utf8_lines_only else buffered.peek()
    encoding = _detect_encoding(head)
    text = io.TextIOWrapper(buffered, encoding=encoding, errors="replace")
    try:
        if _is_array(head, encoding):
            yield from ((0, item) for item in _Arrays(text).read())
        else:
            yield from _read_lines(text, lines_before)
    finally:
        if not text.closed:
            text.detach().detach()


def _detect_encoding(head: bytes) -> str:
    # A log that was emptied while it was open starts with NULs, and is no UTF-32 for that.
    return "utf-8" if head.startswith(bytes(4)) else json.detect_encoding(head)


def _is_array(head: bytes, encoding: str) -> bool:
    return bool(_ARRAY_START.match(head[: io.DEFAULT_BUFFER_SIZE].decode(encoding, "replace")))


def _read_lines(text: TextIO, lines_before: int) -> Iterator[_Item]:
    for number, line in enumerate(_lines(text), start=lines_before + 1):
        if line is None:
            yield number, _Gap(number, number, _TOO_LONG)
        elif line:
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield number, _Gap(number, number, _explain(error))
            else:
                yield number, _check(value, number, number)


def _lines(text: TextIO) -> Iterator[str | None]:
    """Yield stripped lines, and None for one that is too long."""
    while line := text.readline(limits.EVENT_CHARACTERS + 1):
        if len(line) <= limits.EVENT_CHARACTERS or line.endswith("\n"):
            # Files that were joined have a BOM on inner lines too.
            yield line.removeprefix("\ufeff").strip()
            continue
        while line and not line.endswith("\n"):
            line = text.readline(limits.EVENT_CHARACTERS)
        yield None


class _Arrays:
    """Reads the items of an array one at a time, and then whatever was appended to the file."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._held = ""
        self._at = 0
        self._line = 1

    def read(self) -> Iterator[Event | _Gap]:
        while self._skip_separators():
            if self._held[self._at] in "[]\ufeff":
                self._at += 1
                continue
            first = self._line
            try:
                value, end = _DECODER.raw_decode(self._held, self._at)
            except (ValueError, RecursionError) as error:
                # The item may only lack its end. A last try has it at the start of the text.
                if self._at:
                    self._held, self._at = self._held[self._at :], 0
                    continue
                if len(self._held) <= limits.EVENT_CHARACTERS and self._fill():
                    continue
                yield self._give_up(error)
                return
            self._advance(end)
            yield _check(value, first, self._line)

    def _skip_separators(self) -> bool:
        while True:
            self._advance(cast(re.Match[str], _SEPARATOR.match(self._held, self._at)).end())
            if self._at < len(self._held):
                return True
            if not self._fill():
                return False

    def _advance(self, end: int) -> None:
        self._line += self._held.count("\n", self._at, end)
        self._at = end

    def _fill(self) -> bool:
        left = self._held[self._at :]
        more = self._text.read(max(len(left), _CHUNK_CHARACTERS))
        self._held, self._at = left + more, 0
        return bool(more)

    def _give_up(self, error: Exception) -> _Gap:
        """Pass over the rest, since nothing tells where the next item begins."""
        first, cause = self._line, _explain(error)
        if cause == _CUT_SHORT and len(self._held) > limits.EVENT_CHARACTERS:
            cause = _TOO_LONG
        last = first
        while self._skip_separators():
            self._advance(len(self._held.rstrip()))
            last = self._line
        return _Gap(first, last, cause)


def _check(value: object, first: int, last: int) -> Event | _Gap:
    if not isinstance(value, dict):
        return _Gap(first, last, "the JSON is not an object")
    try:
        has_fault = any(find_non_finite(value, "The event"))
    except TooLarge:
        return _Gap(first, last, _TOO_DEEP)
    return _Gap(first, last, "a number is too large") if has_fault else value


def _explain(error: Exception) -> str:
    """Name the cause in words of our own, since the line's text may hold a key."""
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "a number is too large"
    if error.doc.startswith("\0", error.pos):
        return "the text holds NUL characters, as UTF-16 does"
    never_closed = error.msg != "Extra data" and "}" not in error.doc[error.pos :]
    is_open = never_closed or error.msg.startswith("Unterminated string")
    return _CUT_SHORT if is_open and error.doc.startswith("{") else "the text is not valid JSON"


def _finite_or_null(digits: str) -> float | None:
    number = float(digits)
    return number if math.isfinite(number) else None


_DECODER = json.JSONDecoder(
    parse_float=_finite_or_null, parse_constant=_finite_or_null, strict=False
)
