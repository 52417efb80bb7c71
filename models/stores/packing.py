"""Reads an uploaded tar once, in bounded memory and time, and packs the files that a tree keeps.

`tarfile` parses each header block, but does not walk the archive: it reads extended headers
of any size into memory, and takes a cut or damaged header for the archive's end.
"""

import gzip
import hashlib
import io
import stat
import tarfile
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, BinaryIO, NamedTuple

from models.common import limits
from models.common.refusals import InvalidInput, TooLarge
from models.formats.run_directory import IMPLEMENTATION, RECORD_NAME
from models.stores.buckets import CHUNK_BYTES, ChunkReader

NAME_BYTES = 255
"""The longest name that common file systems take."""


BLOCK = tarfile.BLOCKSIZE
GZIP_MAGIC = b"\x1f\x8b"
GNU_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}
PAX_TYPES = {tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE}
DESCRIBING_TYPES = {*GNU_NAMES, *PAX_TYPES, tarfile.XGLTYPE}


class Entry(NamedTuple):
    """Where a file lies in its tree's pack."""

    offset: int
    size: int
    sha256: str
    executable: bool


class Dropped(NamedTuple):
    path: str
    reason: str


class Packer:
    def __init__(self, source: BinaryIO, pack: IO[bytes]) -> None:
        self.files: dict[str, Entry] = {}
        self.dropped: list[Dropped] = []
        self._archive = TarReader(source)
        self._pack = pack
        self._path_bytes = 0

    def run(self) -> None:
        for member in self._archive:
            path = _path_inside_tree(member.name)
            if not member.isdir() and ".git" not in path.lower().split("/"):
                self._take(path, member)
        _check_no_file_is_a_folder(self.files)
        top = _find_run_folder(self.files)
        self.files = {path.removeprefix(top): entry for path, entry in sorted(self.files.items())}
        self.dropped = [Dropped(path.removeprefix(top), why) for path, why in self.dropped]

    def _take(self, path: str, member: tarfile.TarInfo) -> None:
        self._path_bytes += len(_bytes(path))
        if self._path_bytes > limits.TREE_PATH_BYTES:
            raise TooLarge(f"The tree's paths total more than {limits.TREE_PATH_BYTES:,} bytes.")
        if reason := _why_name_is_unusable(path) or self._why_kind_is_dropped(member):
            # As in unpacking, a later entry takes the place of an earlier one.
            self.files.pop(path, None)
            shown = _bytes(path).decode(errors="backslashreplace").replace("\0", "\\0")
            self.dropped.append(Dropped(shown, reason))
        elif member.islnk():
            self.files[path] = self.files[_normalized(member.linkname)]
            self._archive.count_unpacked(self.files[path].size)
        else:
            self.files[path] = self._append(member)
        if len(self.files) + len(self.dropped) > limits.TREE_FILES:
            raise TooLarge(
                f"The tree has more than {limits.TREE_FILES:,} files. Leave out node_modules."
            )

    def _why_kind_is_dropped(self, member: tarfile.TarInfo) -> str | None:
        if member.issym():
            return "symbolic link"
        if member.islnk():
            known = _normalized(member.linkname) in self.files
            return None if known else "hard link to a file that is not in the tree"
        return None if member.isfile() else "not a regular file"

    def _append(self, member: tarfile.TarInfo) -> Entry:
        offset = self._pack.tell()
        digest = hashlib.sha256()
        for chunk in self._archive.content():
            digest.update(chunk)
            self._pack.write(chunk)
        return Entry(offset, member.size, digest.hexdigest(), bool(member.mode & stat.S_IXUSR))


def _find_run_folder(files: dict[str, Entry]) -> str:
    """Return the `<id>/` that starts every path if the run's folder itself was packed."""
    top = next(iter(files), "").partition("/")[0] + "/"
    if top == IMPLEMENTATION or not all(path.startswith(top) for path in files):
        return ""
    marks = (top + RECORD_NAME, top + IMPLEMENTATION)
    return top if any(path.startswith(marks) for path in files) else ""


def _path_inside_tree(name: str) -> str:
    if len(_bytes(name)) > limits.PATH_BYTES:
        raise TooLarge(f"The path {name[:80]!r}… is longer than {limits.PATH_BYTES:,} bytes.")
    # A backslash separates names wherever the tree is unpacked on Windows.
    portable = name.replace("\\", "/")
    if portable.startswith("/") or ".." in portable.split("/"):
        raise BadArchive(f"The path {name!r} leads out of the run's folder.")
    return _normalized(name)


def _normalized(name: str) -> str:
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _why_name_is_unusable(path: str) -> str | None:
    try:
        names = path.encode().split(b"/")
    except UnicodeEncodeError:
        return "name is not UTF-8"
    if not path or "\0" in path or max(map(len, names)) > NAME_BYTES:
        return "no file system takes this name"
    return None


def _check_no_file_is_a_folder(files: dict[str, Entry]) -> None:
    # In this order, a path comes directly before the paths beneath it.
    for path, following in pairwise(sorted(files, key=lambda path: path.replace("/", "\0"))):
        if following.startswith(f"{path}/"):
            raise BadArchive(f"{path!r} is both a file and the folder of {following!r}.")


def _bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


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
    """The fields that matter here, from records of the form `LENGTH name=value\\n`."""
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
