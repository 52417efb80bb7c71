"""Finds every secret in one piece of data that fits in memory."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jobs.redaction import base64_keys, base64_runs, escapes, tokens
from jobs.redaction.exact import SHORTEST_SECRET, ExactValues
from jobs.redaction.hits import Anchors, Hit, merge, widen

_ANCHORS = Anchors([*tokens.ANCHORS, *base64_runs.ANCHORS, *escapes.ANCHORS])
_WIDE_RUNS = {
    2: re.compile(rb"(?:[\t-~]\0){11,}[\t-~]?"),
    4: re.compile(rb"(?:[\t-~]\0\0\0){11,}[\t-~]?"),
}


class Findings(NamedTuple):
    keys: list[Hit]
    # Where runs of base64 start that have to be decoded to be judged.
    encoded: list[int]


class Finder:
    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._exact = ExactValues(kinds)
        self._wide_anchors = Anchors(
            widen(anchor, width)
            for anchors in (tokens.ANCHORS, self._exact.plain_anchors)
            for width in _WIDE_RUNS
            for anchor in anchors
        )

    def may_find(self, data: bytes) -> bool:
        """A quick look: false only where `find` would find nothing."""
        return len(data) >= SHORTEST_SECRET and (
            b"\0" in data
            or _ANCHORS.occur_in(data)
            or self._exact.may_be_in(data)
            or base64_keys.may_be_in(data)
        )

    def find(self, data: bytes, start: int = 0) -> Findings:
        """Search from `start` on. What lies before it is only context."""
        anchors = _ANCHORS.find(data)
        hits = [*self._narrow(data, anchors), *self._wide(data)]
        hits += escapes.find_escaped(data, anchors, self._unencoded)
        runs = list(base64_runs.payload_starts(data, anchors))
        for run, hit in base64_keys.find_encoded(data, self._unencoded):
            # Rewriting the run keeps it valid. The hit counts only if that leaves the key in place.
            runs.append(run)
            hits.append(hit)
        return Findings(
            merge(hit for hit in hits if hit.start >= start), [run for run in runs if run >= start]
        )

    def _unencoded(self, data: bytes) -> list[Hit]:
        return [*self._narrow(data, _ANCHORS.find(data)), *self._wide(data)]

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
        if b"\0" not in data or not self._wide_anchors.occur_in(data):
            return
        for width, pattern in _WIDE_RUNS.items():
            for run in pattern.finditer(data):
                text = run[0][::width]
                for hit in self._narrow(text, _ANCHORS.find(text)):
                    first, last = (run.start() + width * at for at in (hit.start, hit.end - 1))
                    yield Hit(first, last + 1, hit.kind, width)
