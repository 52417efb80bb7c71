"""Reading and holding data of any size in a fixed amount of memory."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from models.limits import KIB, MIB, UNPACKED_BYTES

Stream = IO[bytes]

CHUNK_BYTES = 256 * KIB
_IN_MEMORY_BYTES = 2 * MIB
_FREE_UNPACKED_BYTES = 32 * MIB
_UNPACKED_PER_BYTE = 500
# More than any pattern of a run looks ahead or behind.
_RUN_CONTEXT_BYTES = 256


class Withheld(Exception):
    """The file cannot be released. The message says why and holds nothing of its content."""


def size_of(source: Stream) -> int:
    return source.seek(0, os.SEEK_END)


def read_at(source: Stream, start: int, count: int) -> bytes:
    source.seek(start)
    return source.read(count)


def chunks(source: Stream, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Yield a range of `source`, even if others move its position in between."""
    end = size_of(source) if end is None else end
    for position in range(start, end, CHUNK_BYTES):
        yield read_at(source, position, min(CHUNK_BYTES, end - position))


def drain(reader: Stream | io.BufferedIOBase) -> Iterator[bytes]:
    while chunk := reader.read(CHUNK_BYTES):
        yield chunk


def run_of(pattern: re.Pattern[bytes], source: Stream, start: int) -> Iterator[bytes]:
    """Yield the run of `pattern` at `start` in pieces, each of which is a whole match."""
    count = 4 * KIB
    while True:
        behind = min(start, _RUN_CONTEXT_BYTES)
        window = read_at(source, start - behind, count)
        match = pattern.match(window, behind)
        if match is None or not match[0]:
            return
        yield match[0]
        if len(window) < count or match.end() < count - _RUN_CONTEXT_BYTES:
            return
        start += len(match[0])
        count = min(4 * count, CHUNK_BYTES)


class Allowance:
    """How far one file may unpack, through all of its layers."""

    def __init__(self, file_bytes: int) -> None:
        self._left = min(UNPACKED_BYTES, _FREE_UNPACKED_BYTES + _UNPACKED_PER_BYTE * file_bytes)

    def charge(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            raise Withheld("it unpacks to more than can be checked")

    def unpack(self, pieces: Iterable[bytes]) -> Stream:
        """Gather unpacked data. The caller closes the stream."""
        return gather(self._charged(pieces))

    def _charged(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.charge(len(piece))
            yield piece


def gather(pieces: Iterable[bytes]) -> Stream:
    """Collect `pieces` in memory or, once they are many, in a file without a name."""
    with ExitStack() as on_failure:
        stream = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        for piece in pieces:
            stream.write(piece)
        on_failure.pop_all()
    return stream
