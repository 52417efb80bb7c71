"""Opens what a file is packed in. Only gzip, Brotli, UTF-16 and UTF-32 can be packed again."""

import bz2
import codecs
import errno
import gzip
import io
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import brotli  # type: ignore[import-untyped]

from jobs.redaction.streams import (
    CHUNK_BYTES,
    Stream,
    Withheld,
    chunks,
    count_controls,
    drain,
    read_at,
    size_of,
)
from models.common.limits import MIB, TREE_FILES

Member = tuple[str, Iterable[bytes]]
Opener = Callable[[Stream], Iterator[Member]]
_Item = TypeVar("_Item")

CANNOT_OPEN = "it is an archive that cannot be opened"
GZIP_MAGIC = b"\x1f\x8b\x08"
BROTLI_SUFFIXES = (".br", ".brotli")

_DAMAGED = (
    *(zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, struct.error),
    *(EOFError, RuntimeError, ValueError, OverflowError, IndexError, OSError),
)
# 7-Zip, RAR, Zstandard, LZ4, lzip, compress, cabinet, Snappy.
_CLOSED = re.compile(
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|LZIP\x01|\x1f\x9d\x90"
    rb"|MSCF\0\0\0\0|\xff\x06\0\0sNaPpY"
)
_ARCHIVE_SUFFIXES = (
    *(".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".lzma", ".zst", ".lz4", ".7z", ".rar"),
    *(".br", ".brotli"),
)
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
_PNG_TEXT_HEADERS = {
    b"zTXt": re.compile(rb"[^\0]*\0\0"),
    b"iTXt": re.compile(rb"[^\0]*\0\x01\0[^\0]*\0[^\0]*\0"),
}
_INDEX_BYTES = 8 * MIB
_XZ_MEMORY_BYTES = 80 * MIB


class Damaged(Exception):
    """The data is not a whole stream of the format."""


def find_opener(source: Stream, head: bytes, name: str) -> Opener | None:
    """How to list what `source` holds, or None if it is no container."""
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return _zip
    if head.startswith((b"ustar\0", b"ustar  \0"), 257):
        return _tar
    if _BZIP2.match(head):
        return _single(_from_bzip2)
    if head.startswith(b"\xfd7zXZ\0"):
        return _single(_from_xz)
    if _CLOSED.match(head):
        raise Withheld(CANNOT_OPEN)
    if not count_controls(head):
        return None
    if name.lower().endswith(".tar"):
        return _tar
    if _ends_in_zip(source):
        return _zip
    if name.lower().endswith(_ARCHIVE_SUFFIXES):
        raise Withheld(CANNOT_OPEN)
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return _png
    return _single(_inflate) if head.startswith((b"x\x01", b"x^", b"x\x9c", b"x\xda")) else None


def members(opener: Opener, source: Stream) -> Iterator[Member]:
    """Yield each member's name and content. Any damage raises `Withheld`."""
    for count, (name, content) in enumerate(_or_withheld(opener(source))):
        if count == TREE_FILES:
            raise Withheld("it is an archive with more members than can be checked")
        yield name, _or_withheld(content)


def _or_withheld(items: Iterable[_Item]) -> Iterator[_Item]:
    try:
        yield from items
    except _DAMAGED as error:
        # The libraries report bad data as OSError too, but only a failing disk gives a number.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise Withheld(CANNOT_OPEN) from None


class _ModestReader(io.RawIOBase):
    """Stops zipfile and tarfile, which read an index or a header whole, at a huge one."""

    def __init__(self, source: Stream) -> None:
        self._source = source
        source.seek(0)

    def read(self, size: int = -1, /) -> bytes:
        if size > _INDEX_BYTES:
            raise Withheld(CANNOT_OPEN)
        return self._source.read(_INDEX_BYTES if size < 0 else size)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._source.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _ends_in_zip(source: Stream) -> bool:
    """A zip may follow a program or an image, since it is read from its end."""
    tail = read_at(source, max(0, size_of(source) - 1024), 1024)
    return b"PK\5\6\0\0\0\0" in tail and b"PK\1\2" in tail


def _zip(source: Stream) -> Iterator[Member]:
    with zipfile.ZipFile(_ModestReader(source)) as archive:
        for entry in archive.infolist():
            # zipfile unpacks the other methods with no bound on memory.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Withheld(CANNOT_OPEN)
            with archive.open(entry) as content:
                yield entry.filename, drain(content)


def _tar(source: Stream) -> Iterator[Member]:
    with tarfile.open(fileobj=_ModestReader(source), mode="r:", ignore_zeros=True) as archive:
        entry = archive.next()
        if entry is None and any(chunk.strip(b"\0") for chunk in chunks(source)):
            raise Withheld(CANNOT_OPEN)
        while entry:
            content = archive.extractfile(entry) if entry.isreg() else None
            yield entry.name, drain(content) if content else ()
            # tarfile remembers every header, and a header may be megabytes long.
            archive.members.clear()  # type: ignore[attr-defined]
            entry = archive.next()


def _single(unpack: Callable[[Stream], Iterable[bytes]]) -> Opener:
    """Return the opener of a format that holds one stream with no name."""
    return lambda source: iter([("", unpack(source))])


def _from_bzip2(source: Stream) -> Iterator[bytes]:
    source.seek(0)
    with bz2.open(source) as content:
        yield from drain(content)


def _from_xz(source: Stream) -> Iterator[bytes]:
    decompressor = lzma.LZMADecompressor(memlimit=_XZ_MEMORY_BYTES)
    for chunk in chunks(source):
        yield decompressor.decompress(chunk, CHUNK_BYTES)
        while not (decompressor.needs_input or decompressor.eof):
            yield decompressor.decompress(b"", CHUNK_BYTES)
    if not decompressor.eof or decompressor.unused_data.strip(b"\0"):
        raise Withheld(CANNOT_OPEN)


def _png(source: Stream) -> Iterator[Member]:
    position = 8
    while len(header := read_at(source, position, 8)) == 8:
        length, tag = struct.unpack(">I4s", header)
        start, position = position + 8, position + 12 + length
        if not tag.isalpha():
            return
        if tag in (b"tEXt", b"zTXt", b"iTXt"):
            yield "", _png_text(source, tag, start, min(start + length, size_of(source)))


def _png_text(source: Stream, tag: bytes, start: int, end: int) -> Iterator[bytes]:
    compressed = _PNG_TEXT_HEADERS.get(tag)
    header = compressed.match(read_at(source, start, 1024)) if compressed else None
    return _inflate(source, start + header.end(), end) if header else chunks(source, start, end)


def _inflate(source: Stream, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """As much as can be read: two bytes of magic do not prove that this is a zlib stream."""
    decompressor = zlib.decompressobj()
    with suppress(zlib.error):
        for piece in chunks(source, start, end):
            while piece and not decompressor.eof:
                yield decompressor.decompress(piece, CHUNK_BYTES)
                piece = decompressor.unconsumed_tail
            if decompressor.eof:
                return
        yield decompressor.flush()


def from_gzip(source: Stream) -> Iterator[bytes]:
    source.seek(0)
    try:
        with gzip.GzipFile(fileobj=source, mode="rb") as reader:
            yield from drain(reader)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Damaged from None


def to_gzip(content: Stream) -> Iterator[bytes]:
    """One member, with no name, comment or time, so that a release is repeatable."""
    compressor = zlib.compressobj(wbits=31)
    yield from map(compressor.compress, chunks(content))
    yield compressor.flush()


def from_brotli(source: Stream) -> Iterator[bytes]:
    decompressor = brotli.Decompressor()
    try:
        for chunk in chunks(source):
            piece = decompressor.process(chunk, output_buffer_limit=CHUNK_BYTES)
            yield piece
            while not decompressor.is_finished() and (
                piece or not decompressor.can_accept_more_data()
            ):
                piece = decompressor.process(b"", output_buffer_limit=CHUNK_BYTES)
                yield piece
    except brotli.error:
        raise Damaged from None
    if not decompressor.is_finished():
        raise Damaged


def to_brotli(content: Stream) -> Iterator[bytes]:
    compressor = brotli.Compressor(quality=5)
    yield from map(compressor.process, chunks(content))
    yield compressor.finish()


def from_wide(source: Stream, encoding: str) -> Iterator[bytes]:
    return _transcode(chunks(source), encoding, "utf-8")


def to_wide(content: Stream, encoding: str, original: Stream) -> Iterator[bytes]:
    yield from _transcode(chunks(content), "utf-8", encoding)
    # A file that was cut off may end in part of a character, which `from_wide` left out.
    whole = sum(map(len, _transcode(chunks(original), encoding, encoding)))
    yield from chunks(original, whole)


def _transcode(pieces: Iterable[bytes], source: str, target: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(source)("surrogatepass")
    for piece in pieces:
        yield decoder.decode(piece).encode(target, "surrogatepass")
