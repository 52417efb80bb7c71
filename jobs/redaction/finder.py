"""Finds every secret in one piece of data that fits in memory."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jobs.redaction import base64_runs, tokens
from jobs.redaction.exact import ExactValues
from jobs.redaction.hits import Anchors, Hit, merge

# Escapes of characters that need none: a sign that a key may be spelled out in them.
_NEEDLESS_ESCAPES = (
    *(b"%2D", b"%2d", b"%5F", b"%5f", b"%41", b"%61", b"&#45;", b"&#x2d;"),
    *(rb"\u002d", rb"\u002D", rb"\u005f", rb"\u005F", rb"\u0041", rb"\u0000"),
    *(rb"\x2d", rb"\x2D", rb"\x5f", rb"\x41"),
)
_ESCAPE = re.compile(rb"(?:%|\\u00|\\x)([0-7][0-9A-Fa-f])|&#x([2-7][0-9A-Fa-f]);|&#(1?\d\d);")
_ESCAPE_REACH = 4096
_ANCHORS = Anchors([*tokens.ANCHORS, *base64_runs.ANCHORS, *_NEEDLESS_ESCAPES])
_WIDE_RUNS = {
    2: re.compile(rb"(?:[\t-~]\0){11,}+[\t-~]?"),
    4: re.compile(rb"(?:[\t-~]\0\0\0){11,}+[\t-~]?"),
}


class Findings(NamedTuple):
    keys: list[Hit]
    # Where runs of base64 start that have to be decoded to be judged.
    encoded: list[int]


class Finder:
    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._exact = ExactValues(kinds)
        self._wide_anchors = Anchors(
            bytes(width - 1).join(bytes([byte]) for byte in anchor)
            for anchors in (tokens.ANCHORS, self._exact.plain_anchors)
            for width in _WIDE_RUNS
            for anchor in anchors
        )

    def may_find(self, data: bytes) -> bool:
        """A quick look: false only where `find` would find nothing."""
        return bool(_ANCHORS.find(data)) or self._exact.may_be_in(data) or b"\0" in data

    def find(self, data: bytes, start: int = 0) -> Findings:
        """Search from `start` on. What lies before it is only context."""
        anchors = _ANCHORS.find(data)
        hits = [*self._narrow(data, anchors), *self._wide(data)]
        escapes = sorted(position for position, anchor in anchors if anchor in _NEEDLESS_ESCAPES)
        hits += self._around_escapes(data, escapes)
        return Findings(
            merge(hit for hit in hits if hit.start >= start),
            [position for position in base64_runs.starts(data, anchors) if position >= start],
        )

    def _narrow(self, data: bytes, anchors: list[tuple[int, bytes]]) -> list[Hit]:
        exact = self._exact.find(data)
        hits = [*exact, *tokens.find_shaped(data, anchors)]
        if exact:
            # A key that directly follows a known value starts a token once that value is gone.
            masked = bytearray(data)
            for hit in exact:
                masked[hit.start : hit.end] = b" " * (hit.end - hit.start)
            hits += tokens.find_shaped(bytes(masked), anchors=_ANCHORS.find(bytes(masked)))
        return hits

    def _wide(self, data: bytes) -> Iterator[Hit]:
        """Keys in UTF-16 or UTF-32 strings, of either byte order, amid other data."""
        if b"\0" not in data or not self._wide_anchors.find(data):
            return
        for width, pattern in _WIDE_RUNS.items():
            for run in pattern.finditer(data):
                text = run[0][::width]
                for hit in self._narrow(text, _ANCHORS.find(text)):
                    first, last = (run.start() + width * at for at in (hit.start, hit.end - 1))
                    yield Hit(first, last + 1, hit.kind, width)

    def _around_escapes(self, data: bytes, escapes: list[int]) -> Iterator[Hit]:
        reaches = (Hit(max(0, at - _ESCAPE_REACH), at + _ESCAPE_REACH, "") for at in escapes)
        for region in merge(reaches):
            for hit in self._escaped(data[region.start : region.end]):
                start, end = region.start + hit.start, region.start + hit.end
                # Any other hit is the plain search's to judge, since that has the whole context.
                if bisect_left(escapes, start) < bisect_left(escapes, end):
                    yield Hit(start, end, hit.kind)

    def _escaped(self, data: bytes) -> Iterator[Hit]:
        positions: list[int] = []
        saved = [0]

        def unescape(match: re.Match[bytes]) -> bytes:
            positions.append(match.start() - saved[-1])
            saved.append(saved[-1] + len(match[0]) - 1)
            return bytes([int(match[3]) if match[3] else int(match[1] or match[2], 16)])

        plain = _ESCAPE.sub(unescape, data)
        for hit in (*self._narrow(plain, _ANCHORS.find(plain)), *self._wide(plain)):
            start, end = (at + saved[bisect_left(positions, at)] for at in (hit.start, hit.end))
            yield Hit(start, end, hit.kind)
