"""Where secrets lie in a piece of data, and the fast search that says where to look."""

from collections.abc import Iterable
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

MARKER = "[REDACTED]"

# With more patterns, or another kind of match, the library gives up its SIMD search.
_PATTERNS_PER_SEARCH = 60
_SIFTED_BYTES = 4
# Where three bytes are enough to spot every pattern, as NUL is in UTF-16, it searches for those
# instead, which is many times slower in binary data. Four unrelated patterns prevent that.
_BALLAST = [bytes([byte]) * 16 for byte in b"\xf5\xf6\xf7\xf8"]


class Hit(NamedTuple):
    start: int
    end: int
    kind: str
    # Bytes per character: 2 in UTF-16, 4 in UTF-32.
    width: int = 1

    @property
    def marker(self) -> bytes:
        return widen(MARKER.encode(), self.width)


def widen(text: bytes, width: int) -> bytes:
    """ASCII as it stands inside UTF-16 or UTF-32 of either byte order."""
    return bytes(width - 1).join(bytes([byte]) for byte in text)


def merge(hits: Iterable[Hit]) -> list[Hit]:
    """Sort hits and join those that overlap. Of two that start together, the first names both."""
    merged: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if merged and hit.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(hit.end, merged[-1].end))
        else:
            merged.append(hit)
    return merged


class Anchors:
    """Finds short fixed strings at memory speed, so that slower patterns run only beside them."""

    def __init__(self, anchors: Iterable[bytes]) -> None:
        unique = list(dict.fromkeys(anchors))
        # A search sifts by as many bytes as its shortest pattern has, up to four.
        short = [anchor for anchor in unique if len(anchor) < _SIFTED_BYTES]
        long = [anchor for anchor in unique if len(anchor) >= _SIFTED_BYTES]
        groups = [
            kind[first : first + _PATTERNS_PER_SEARCH]
            for kind in (short, long)
            for first in range(0, len(kind), _PATTERNS_PER_SEARCH)
        ]
        self._searches = [
            (group, BytesAhoCorasick(group + _BALLAST, MatchKind.LeftmostFirst, Implementation.DFA))
            for group in groups
        ]

    def occur_in(self, data: bytes) -> bool:
        """A quicker look than `find`, which may be true where that finds nothing."""
        return any(search.find_matches_as_indexes(data) for _, search in self._searches)

    def find(self, data: bytes) -> list[tuple[int, bytes]]:
        """Each anchor in `data` with its position, in order."""
        return sorted(
            (start, group[index])
            for group, search in self._searches
            for index, start, _ in search.find_matches_as_indexes(data)
            if index < len(group)
        )
