"""What every search shares: its results, the anchors that make it fast, and views of a text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hyperscan import HS_FLAG_SINGLEMATCH, Database, Scratch

from models.common.limits import LONGEST_SECRET, SHORTEST_SECRET
from models.rules.reports import MARKER

# Names like `MISTRAL_KEY` hold credentials, both in the environment and in a text.
MODEL_PROVIDERS = "anthropic|openai|openrouter|deepseek|gemini|google|mistral|groq|xai"

# A line break, real or escaped, with the padding, indentation and box borders around it.
_BORDER = rb"[ \t|]|\xe2[\x94-\x96][\x80-\xbf]"
LINE_WRAP = rb"(?>(?:%s|\\){0,120}?(?:[\r\n]|\\[rn]){1,4}(?:%s|>|\\t){0,120})" % (_BORDER, _BORDER)

# Where each anchor was found, and which it is, in order.
Places = list[tuple[int, bytes]]


class Hit(NamedTuple):
    """A span that has to be replaced."""

    start: int
    end: int
    kind: str
    # The plain value, if it is safe to search a whole run for it.
    secret: bytes = b""
    is_known: bool = False
    # Bytes per character: 2 in UTF-16, 4 in UTF-32.
    width: int = 1
    # The hits that `merge` made this one of.
    parts: tuple["Hit", ...] = ()

    @property
    def marker(self) -> bytes:
        return widen(MARKER.encode(), self.width)

    def at(self, start: int, end: int) -> "Hit":
        return self._replace(start=start, end=end)

    def secrets(self) -> Iterator["Hit"]:
        """Yield the parts that have a secret of their own, and not just a piece of another's."""
        taken: list[Hit] = []
        for part in sorted(self.parts, key=lambda hit: (not hit.is_known, hit.start - hit.end)):
            if not SHORTEST_SECRET <= len(part.secret) <= LONGEST_SECRET:
                continue
            shared = sum(
                max(0, min(part.end, other.end) - max(part.start, other.start))
                for other in ([] if part.is_known else taken)
            )
            if part.end - part.start - shared >= SHORTEST_SECRET:
                taken.append(part)
                yield part


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def widen(text: bytes, width: int) -> bytes:
    """Spell ASCII as it stands inside UTF-16 or UTF-32 of either byte order."""
    return bytes(width - 1).join(bytes([byte]) for byte in text)


def splice(data: bytes, edits: Iterable[tuple[int, int, bytes]]) -> bytes:
    """Replace spans of `data`, which must not overlap."""
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [data[position:start], replacement]
        position = end
    return b"".join([*pieces, data[position:]])


def merge(hits: Iterable[Hit]) -> list[Hit]:
    """Sort hits and join those that overlap. Of two that start together, the first names both."""
    groups: list[list[Hit]] = []
    ends: list[int] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if ends and hit.start < ends[-1]:
            groups[-1].append(hit)
            ends[-1] = max(ends[-1], hit.end)
        else:
            groups.append([hit])
            ends.append(hit.end)
    return [
        group[0]._replace(end=end, parts=tuple(group))
        for group, end in zip(groups, ends, strict=True)
    ]


class Anchors:
    """Finds many short texts in one pass, so that slower patterns run only beside them."""

    def __init__(
        self, strings: Iterable[bytes], patterns: Sequence[bytes] = (), runs: Sequence[bytes] = ()
    ) -> None:
        """A string is found at its first byte, and a pattern, in Hyperscan's syntax, at its last.

        `runs` are patterns that would match at each byte of a long run, so each is found only once.
        """
        self._strings = list(dict.fromkeys(strings))
        self._anchors = [*self._strings, *patterns, *runs]
        self._lengths = [*map(len, self._strings), *[1] * (len(patterns) + len(runs))]
        self._flags = [0] * (len(self._anchors) - len(runs)) + [HS_FLAG_SINGLEMATCH] * len(runs)
        # Searches that run at the same time each need working memory, which is slow to allocate.
        self._idle: list[Scratch] = []

    @cached_property
    def _database(self) -> Database:
        spelled = (b"".join(rb"\x%02x" % byte for byte in each) for each in self._strings)
        database = Database()
        database.compile([*spelled, *self._anchors[len(self._strings) :]], flags=self._flags)
        return database

    def find(self, data: bytes) -> Places:
        places = []

        def note(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
            places.append((end - self._lengths[number], self._anchors[number]))

        if self._anchors:
            try:
                scratch = self._idle.pop()
            except IndexError:
                scratch = Scratch(self._database)
            self._database.scan(data, note, scratch=scratch)
            self._idle.append(scratch)
        return sorted(places)


class View:
    """A text that was cut out or decoded from another, and can be traced back to the original."""

    def __init__(self, text: bytes, parent: "View | None" = None, offset: int = 0) -> None:
        self.text = text
        self._parent = parent
        self._offset = offset

    def part(self, start: int, end: int) -> "View":
        return View(self.text[start:end], self, start)

    def replacing(
        self, pattern: re.Pattern[bytes], meaning: Callable[[re.Match[bytes]], bytes] | None = None
    ) -> "View":
        """Return a view in which each match is replaced by its `meaning`, or else removed."""
        return _Replaced(self, pattern, meaning)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return where a span of this text lies in the original."""
        start, end = self._in_parent(start)[0], self._in_parent(end - 1)[1]
        return self._parent.span(start, end) if self._parent else (start, end)

    def trace(self, hit: Hit) -> Hit:
        return hit.at(*self.span(hit.start, hit.end))

    def is_cut(self, position: int) -> bool:
        """Whether something was removed directly before `position`."""
        if self._parent is None or position == 0:
            return False
        return self.span(position - 1, position)[1] < self.span(position, position + 1)[0]

    def _in_parent(self, position: int) -> tuple[int, int]:
        return self._offset + position, self._offset + position + 1


class _Replaced(View):
    def __init__(
        self,
        parent: View,
        pattern: re.Pattern[bytes],
        meaning: Callable[[re.Match[bytes]], bytes] | None,
    ) -> None:
        super().__init__(pattern.sub(meaning or b"", parent.text), parent)
        self._matches = pattern.finditer(parent.text)
        self._meaning = meaning

    @cached_property
    def _edits(self) -> list[tuple[int, int, int, int]]:
        """Each replacement's span here and in the parent. Few views are ever traced back."""
        edits = [(0, 0, 0, 0)]
        for match in self._matches:
            _, end, _, parent_end = edits[-1]
            start = end + match.start() - parent_end
            length = len(self._meaning(match)) if self._meaning else 0
            edits.append((start, start + length, *match.span()))
        return edits

    def _in_parent(self, position: int) -> tuple[int, int]:
        index = bisect_right(self._edits, position, key=lambda edit: edit[0]) - 1
        _, end, parent_start, parent_end = self._edits[index]
        if position < end:
            return parent_start, parent_end
        return parent_end + position - end, parent_end + position - end + 1
