"""Reads an uploaded tar once, in bounded memory and time.

`tarfile` parses each header block, but does not walk the archive: it reads extended headers
of any size into memory, and takes a cut or damaged header for the archive's end.
"""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from models.common import limits
from models.common.refusals import InvalidInput, TooLarge
from models.stores.buckets import CHUNK_BYTES, ChunkReader

BLOCK = tarfile.BLOCKSIZE
GZIP_MAGIC = b"\x1f\x8b"
GNU_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}
PAX_TYPES = {tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE}
DESCRIBING_TYPES = {*GNU_NAMES, *PAX_TYPES, tarfile.XGLTYPE}


class BadArchive(InvalidInput):
    status = 400


class TarReader:
    """Iterates over the entries of a plain or gzip tar. `content` reads the current one."""

    def __init__(self, source: BinaryIO) -> None:
        sent = io.BufferedReader(ChunkReader(_counted_chunks(source)), CHUNK_BYTES)
        self._stream = gzip.GzipFile(fileobj=sent) if sent.peek().startswith(GZIP_MAGIC) else sent
        self._unpacked_bytes = 0
        self._header_count = 0
        self._extended_bytes = 0
        self._left = 0

    def __iter__(self) -> Iterator[tarfile.TarInfo]:
        while entry := self._next_entry():
            is_empty = entry.isdir() or entry.issym() or entry.islnk() or entry.isdev()
            size = 0 if is_empty else entry.size
            self.count_unpacked(size)
            self._left = size
            yield entry
            for _ in self.content():
                pass
            self._read(-size % BLOCK)
        self._check_end()

    def content(self) -> Iterator[bytes]:
        while self._left:
            chunk = self._read(min(self._left, CHUNK_BYTES))
            self._left -= len(chunk)
            yield chunk

    def count_unpacked(self, size: int) -> None:
        self._unpacked_bytes += size
        if self._unpacked_bytes > limits.UNPACKED_BYTES:
            raise TooLarge(f"The tree unpacks to more than {limits.UNPACKED_BYTES:,} bytes.")

    def _next_entry(self) -> tarfile.TarInfo | None:
        fields: dict[str, str] = {}
        while (entry := self._next_header()) and entry.type in DESCRIBING_TYPES:
            data = self._read_extended(entry.size)
            if entry.type in GNU_NAMES:
                fields[GNU_NAMES[entry.type]] = _text(data.partition(b"\0")[0])
            elif entry.type in PAX_TYPES:
                fields |= _pax_fields(data)
        if entry is None:
            return None
        entry.name = fields.get("path", entry.name)
        entry.linkname = fields.get("linkpath", entry.linkname)
        if "size" in fields:
            entry.size = _number(fields["size"])
        if entry.issparse() or "sparse" in fields:
            raise BadArchive(f"{entry.name!r} is packed as a sparse file. Pack it whole.")
        return entry

    def _next_header(self) -> tarfile.TarInfo | None:
        block = self._read(BLOCK)
        if block == bytes(BLOCK):
            return None
        self._header_count += 1
        if self._header_count > limits.TAR_HEADERS:
            raise TooLarge(f"The archive has more than {limits.TAR_HEADERS:,} headers.")
        try:
            entry = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        except tarfile.HeaderError as error:
            raise _damaged(str(error)) from None
        if entry.size < 0:
            raise _damaged("a negative size")
        return entry

    def _read_extended(self, size: int) -> bytes:
        self._extended_bytes += size
        if size > limits.TAR_ONE_EXTENDED_BYTES or self._extended_bytes > limits.TAR_EXTENDED_BYTES:
            raise TooLarge(
                f"An extended header is larger than {limits.TAR_ONE_EXTENDED_BYTES:,} bytes, "
                f"or all of them together than {limits.TAR_EXTENDED_BYTES:,}."
            )
        return self._read(size + -size % BLOCK)[:size]

    def _check_end(self) -> None:
        """Read to the very end, where gzip keeps its checksum."""
        while padding := self._read_up_to(CHUNK_BYTES):
            self.count_unpacked(len(padding))
            if padding.count(0) != len(padding):
                raise _damaged("data follows the end marker")

    def _read(self, size: int) -> bytes:
        data = self._read_up_to(size)
        if len(data) < size:
            raise _damaged("it ends early")
        return data

    def _read_up_to(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise _damaged(str(error)) from None


def _counted_chunks(source: BinaryIO) -> Iterator[bytes]:
    """Yield the upload, within its limit. The first chunk is long enough to detect gzip."""
    size, chunk = 0, source.read(1) + source.read(1)
    while chunk:
        check_upload_size(size := size + len(chunk))
        yield chunk
        chunk = source.read(CHUNK_BYTES)


def check_upload_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"The upload is larger than {limits.UPLOAD_BYTES:,} bytes.")


def _pax_fields(data: bytes) -> dict[str, str]:
    """Return the fields that matter here, from records of the form `LENGTH name=value\\n`."""
    fields = {}
    start = 0
    while start < len(data):
        digits = data[start : start + 20].partition(b" ")[0]
        end = start + _number(_text(digits))
        name, equals, value = data[start + len(digits) + 1 : end].partition(b"=")
        if end > len(data) or not equals or not value.endswith(b"\n"):
            raise _damaged("a malformed extended header")
        if name in (b"path", b"linkpath", b"size"):
            fields[name.decode()] = _text(value[:-1])
        elif name.startswith(b"GNU.sparse."):
            fields["sparse"] = ""
        start = end
    return fields


def _number(digits: str) -> int:
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 20):
        raise _damaged("a malformed extended header")
    return int(digits)


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _damaged(cause: str) -> BadArchive:
    return BadArchive(f"The upload is not a whole tar or tar.gz ({cause}). Send it again.")
