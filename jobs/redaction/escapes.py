"""Text with its escapes undone, in which a key may be found and traced back."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

from jobs.redaction.hits import Hit, merge

# Escapes of characters that need none: a sign that a key may be spelled out in them.
ANCHORS = (
    *(b"%2D", b"%2d", b"%5F", b"%5f", b"%41", b"%61", b"&#45;", b"&#x2d;"),
    *(rb"\u002d", rb"\u002D", rb"\u005f", rb"\u005F", rb"\u0041", rb"\u0000"),
    *(rb"\x2d", rb"\x2D", rb"\x5f", rb"\x41"),
)
_ESCAPE = re.compile(rb"(?:%|\\u00|\\x)([0-7][0-9A-Fa-f])|&#x([2-7][0-9A-Fa-f]);|&#(1?\d\d);")
_REACH = 4096


class Unescaped:
    """`data` with each match of `escape` replaced by what it stands for: one byte, or none."""

    def __init__(
        self, data: bytes, escape: re.Pattern[bytes], meaning: Callable[[re.Match[bytes]], bytes]
    ) -> None:
        self._positions: list[int] = []
        self._saved = [0]

        def replace(match: re.Match[bytes]) -> bytes:
            plain = meaning(match)
            self._positions.append(match.start() - self._saved[-1] + len(plain) - 1)
            self._saved.append(self._saved[-1] + len(match[0]) - len(plain))
            return plain

        self.text = escape.sub(replace, data)

    def locate(self, position: int) -> int:
        """Where the byte at `position` of `text` starts in the original."""
        return position + self._saved[bisect_left(self._positions, position)]


def find_escaped(
    data: bytes, anchors: list[tuple[int, bytes]], search: Callable[[bytes], list[Hit]]
) -> Iterator[Hit]:
    """The keys that `search` finds only once needless escapes are undone."""
    escapes = [position for position, anchor in anchors if anchor in ANCHORS]
    for region in merge(Hit(max(0, at - _REACH), at + _REACH, "") for at in escapes):
        plain = Unescaped(data[region.start : region.end], _ESCAPE, _character)
        for hit in search(plain.text):
            start, end = (region.start + plain.locate(at) for at in (hit.start, hit.end))
            # Any other hit is the plain search's to judge, since that has the whole context.
            if bisect_left(escapes, start) < bisect_left(escapes, end):
                yield Hit(start, end, hit.kind)


def _character(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[3]) if match[3] else int(match[1] or match[2], 16)])
