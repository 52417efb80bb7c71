"""Reads files of any size in bounded memory, and tells text from binary data."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from models.common.limits import KIB, MIB, UNPACKED_BYTES

Stream = IO[bytes]

CHUNK_BYTES = 256 * KIB
_IN_MEMORY_BYTES = 2 * MIB
_FREE_UNPACKED_BYTES = 32 * MIB
_UNPACKED_PER_BYTE = 500
# More than any pattern of a run looks ahead or behind.
_RUN_CONTEXT_BYTES = 256

HEAD_BYTES = 4096

_CONTROLS = bytes([*range(7), *range(14, 27), *range(28, 32)])
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-|\0asm|wOF[F2]|OggS\0|fLaC|ID3[\x02-\x04]|glTF[\x01\x02]"
    rb"|RIFF....(?:WAVE|WEBP|AVI )|\0...ftyp|\x1aE\xdf\xa3",
    re.DOTALL,
)
_TEXT_SUFFIXES = (
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".map", ".json", ".jsonl", ".css"),
    *(".html", ".htm", ".svg", ".xml", ".md", ".txt", ".log", ".csv", ".py", ".rs", ".sh"),
)
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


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
        return gather(map(self._charged, pieces))

    def _charged(self, piece: bytes) -> bytes:
        self.charge(len(piece))
        return piece


def gather(pieces: Iterable[bytes]) -> Stream:
    """Collect `pieces` in memory or, once they are many, in a file without a name."""
    with ExitStack() as on_failure:
        stream = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        for piece in pieces:
            stream.write(piece)
        on_failure.pop_all()
    return stream


def count_controls(data: bytes) -> int:
    """Count the bytes that text has no use for."""
    return len(data) - len(data.translate(None, _CONTROLS))


def is_media(head: bytes) -> bool:
    return _MEDIA.match(head) is not None


def is_binary(source: Stream, name: str) -> bool:
    head = read_at(source, 0, HEAD_BYTES)
    if is_media(head) or count_controls(head) > 0.02 * len(head):
        return True
    # Bundlers do leave a NUL in a string literal, and a game needs its script.
    if name.lower().endswith(_TEXT_SUFFIXES):
        return False
    return any(b"\0" in chunk for chunk in chunks(source))


def find_wide_encoding(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 encoding in which `head` is text, if there is one."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding if _ascii_share(head, encoding) is not None else None
    if b"\0" not in head or is_media(head):
        return None
    shares = {name: _ascii_share(head, name) or 0 for name in _BYTE_ORDER_MARKS.values()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.1 else None


def _ascii_share(head: bytes, encoding: str) -> float | None:
    try:
        text = codecs.getincrementaldecoder(encoding)("surrogatepass").decode(head)
    except UnicodeDecodeError:
        return None
    plain = text.encode("ascii", "ignore")
    if not text or count_controls(plain) > 0.005 * len(text):
        return None
    return len(plain) / len(text)
