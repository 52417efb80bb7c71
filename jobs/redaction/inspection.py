"""The policy for one file: peel its layers, rewrite its text, or withhold it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from typing import NamedTuple

from jobs.redaction import archives, sniffing, wrappers
from jobs.redaction.base64_runs import Base64Run
from jobs.redaction.finder import Finder
from jobs.redaction.hits import MARKER, Hit
from jobs.redaction.streams import (
    CHUNK_BYTES,
    Allowance,
    Stream,
    Withheld,
    chunks,
    gather,
    read_at,
    run_of,
    size_of,
)
from jobs.redaction.tokens import TOKEN
from models.limits import KIB

_DEEPEST_LAYER = 8
# Windows overlap by the context before a key, and by the length of the longest key block.
_BEHIND_BYTES = 1 * KIB
_AHEAD_BYTES = 16 * KIB
# What opening a member costs, so that many empty ones use up the allowance too.
_MEMBER_BYTES = 16 * KIB

_Coder = Callable[[Stream], Iterable[bytes]]


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: Iterable[bytes]


class Inspection:
    """The work on one file or string.

    Its methods return a new stream, which the caller closes, or None where nothing had to change.
    """

    def __init__(self, finder: Finder, size: int) -> None:
        self.kinds: Counter[str] = Counter()
        self.found: dict[str, str] = {}
        self._finder = finder
        self._allowance = Allowance(size)

    def scrub(self, source: Stream, name: str, depth: int = 0) -> Stream | None:
        """Rewrite a file of any format, or raise `Withheld`."""
        if depth > _DEEPEST_LAYER:
            raise Withheld("it is nested more deeply than can be checked")
        head = read_at(source, 0, sniffing.HEAD_BYTES)
        if head.startswith(wrappers.GZIP_MAGIC):
            try:
                return self._scrub_packed(source, wrappers.from_gzip, wrappers.to_gzip, name, depth)
            except wrappers.Damaged:
                raise Withheld(archives.CANNOT_OPEN) from None
        if _may_be_brotli(head, name):
            with suppress(wrappers.Damaged):
                return self._scrub_packed(
                    source, wrappers.from_brotli, wrappers.to_brotli, name, depth
                )
        if opener := archives.find_opener(source, head, name):
            self._check_members(opener, source, depth)
        elif encoding := sniffing.find_wide_encoding(head):
            return self._scrub_wide(source, encoding, depth)
        return self._scrub_bytes(source, name, depth)

    def scrub_string(self, source: Stream) -> Stream | None:
        """Rewrite a string, which cannot be withheld: a data URI that would be is emptied."""
        return _apply(self._edits(source, 0, can_withhold=False), source)

    def _scrub_bytes(self, source: Stream, name: str, depth: int) -> Stream | None:
        edits = self._edits(source, depth, can_withhold=True)
        if (first := next(edits, None)) is None:
            return None
        if sniffing.is_binary(source, name):
            raise Withheld("it is a binary that holds a key")
        return _apply(chain([first], edits), source)

    def _scrub_packed(
        self, source: Stream, unpack: _Coder, pack: _Coder, name: str, depth: int
    ) -> Stream | None:
        with self._allowance.unpack(unpack(source)) as content:
            if rewritten := self.scrub(content, name.rpartition(".")[0], depth + 1):
                with rewritten:
                    return gather(pack(rewritten))
            # The content is clean, but a header's name or comment may not be.
            return gather(pack(content)) if self._count_keys(source) else None

    def _scrub_wide(self, source: Stream, encoding: str, depth: int) -> Stream | None:
        try:
            with self._allowance.unpack(wrappers.from_wide(source, encoding)) as text:
                rewritten = _apply(self._edits(text, depth, can_withhold=True), text)
        except UnicodeDecodeError:
            rewritten = None
        if rewritten is None:
            return self._scrub_bytes(source, "", depth)
        with rewritten, ExitStack() as on_failure:
            result = on_failure.enter_context(gather(wrappers.to_wide(rewritten, encoding, source)))
            # Another program may have appended to the file in another encoding.
            if self._count_keys(result):
                raise Withheld("it holds keys in more than one encoding")
            on_failure.pop_all()
        return result

    def _check_members(self, opener: archives.Opener, source: Stream, depth: int) -> None:
        before = self.kinds.total()
        for name, pieces in archives.members(opener, source):
            self._allowance.charge(_MEMBER_BYTES)
            named = self._finder.find(name.encode(errors="replace")).keys
            self.kinds.update(hit.kind for hit in named)
            with self._allowance.unpack(pieces) as content:
                if rewritten := self.scrub(content, name, depth + 1):
                    rewritten.close()
            if self.kinds.total() > before:
                raise Withheld("it is an archive or a binary that holds a key")

    def _count_keys(self, source: Stream) -> int:
        """Add the keys in `source` to `kinds`, and return how many they are."""
        kinds = Counter(found.kind for found in self._scan(source) if isinstance(found, Hit))
        self.kinds += kinds
        return kinds.total()

    def _scan(self, source: Stream) -> Iterator[Hit | int]:
        """Yield the keys, and the starts of base64 runs, in order."""
        size = size_of(source)
        position = 0
        while position < size:
            base = max(0, position - _BEHIND_BYTES)
            window = read_at(source, base, CHUNK_BYTES + _AHEAD_BYTES)
            limit = len(window) if base + len(window) >= size else CHUNK_BYTES
            keys, encoded = self._finder.find(window, position - base)
            position = base + limit
            findings: list[Hit | int] = [*encoded, *keys]
            for found in sorted(findings, key=_start):
                if _start(found) >= limit:
                    break
                if isinstance(found, int):
                    yield base + found
                    continue
                self.found[window[found.start : found.end].decode(errors="replace")] = found.kind
                end = base + found.end
                if found.end == len(window):
                    end += sum(map(len, run_of(TOKEN, source, end)))
                position = max(position, end)
                yield found._replace(start=base + found.start, end=end)

    def _edits(self, source: Stream, depth: int, *, can_withhold: bool) -> Iterator[_Edit]:
        edited = run_start = run_end = 0
        for found in self._scan(source):
            if isinstance(found, Hit):
                # Inside the payload of a data URI, only what it decodes to counts.
                if found.end > edited and not run_start < found.start < found.end <= run_end:
                    self.kinds[found.kind] += 1
                    yield _Edit(max(found.start, edited), found.end, [found.marker])
                    edited = found.end
            elif found >= max(edited, run_end):
                run = Base64Run(source, found)
                for edit in self._edit_run(run, depth, can_withhold=can_withhold):
                    yield edit
                    edited = edit.end
                run_start, run_end = found if run.is_opaque else run.end, run.end

    def _edit_run(self, run: Base64Run, depth: int, *, can_withhold: bool) -> Iterator[_Edit]:
        try:
            with gather(run.decode()) as content:
                rewritten = self.scrub(content, "", depth + 1)
        except Withheld:
            if can_withhold:
                raise
            yield _Edit(run.start, run.end, [MARKER.encode()])
            return
        if rewritten is not None:
            with rewritten:
                yield _Edit(run.start, run.end, run.encode(rewritten))


def _may_be_brotli(head: bytes, name: str) -> bool:
    """Brotli has no magic number: the only proof is that the whole file decodes."""
    if name.lower().endswith(wrappers.BROTLI_SUFFIXES):
        return True
    return not sniffing.is_media(head) and sniffing.count_controls(head) > 0


def _start(found: Hit | int) -> int:
    return found if isinstance(found, int) else found.start


def _apply(edits: Iterator[_Edit], source: Stream) -> Stream | None:
    def pieces(first: _Edit) -> Iterator[bytes]:
        position = 0
        for edit in chain([first], edits):
            yield from chunks(source, position, edit.start)
            yield from edit.replacement
            position = edit.end
        yield from chunks(source, position)

    first = next(edits, None)
    return None if first is None else gather(pieces(first))
