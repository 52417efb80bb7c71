"""Layers that hold one stream and can be put back on after a rewrite."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator

import brotli  # type: ignore[import-untyped]

from jobs.redaction.streams import CHUNK_BYTES, Stream, chunks, drain

GZIP_MAGIC = b"\x1f\x8b\x08"
BROTLI_SUFFIXES = (".br", ".brotli")


class Damaged(Exception):
    """The data is not a whole stream of the format."""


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
