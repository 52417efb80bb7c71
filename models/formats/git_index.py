"""Reads and writes the paths in git's index. A run's index is hostile, so git never opens it."""

import struct
from collections.abc import Collection, Iterator
from hashlib import sha1, sha256

from models.common import limits

_HEADER = struct.Struct(">4sLL")
_SIGNATURE = b"DIRC"
_STATUS_BYTES = 40
_IS_EXTENDED = 0x4000
_NAME_LENGTH = 0xFFF


class BadIndex(Exception):
    """The message says why the index cannot be read."""


def read_index_paths(data: bytes) -> Iterator[str]:
    """Yield each path in an index of version 2, 3 or 4."""
    try:
        signature, version, count = _HEADER.unpack_from(data)
        if signature != _SIGNATURE or version not in (2, 3, 4):
            raise BadIndex("it is in no format that is known")
        id_bytes = _find_id_bytes(data)
        at, name = _HEADER.size, b""
        for _ in range(count):
            start, at = at, at + _STATUS_BYTES + id_bytes
            (flags,) = struct.unpack_from(">H", data, at)
            at += 4 if flags & _IS_EXTENDED else 2
            shared = b""
            if version == 4:
                dropped, at = _read_number(data, at)
                shared = name[: len(name) - dropped]
            end = data.index(0, at)
            name = shared + data[at:end]
            if len(name) > limits.PATH_BYTES:
                raise BadIndex("a path in it is too long")
            at = end + 1 if version == 4 else end + 8 - (end - start) % 8
            yield name.decode(errors="replace")
        if data.startswith(b"link", at):
            raise BadIndex("it is split; run `git update-index --no-split-index`")
    except (struct.error, ValueError, IndexError):
        raise BadIndex("it is damaged") from None


def _find_id_bytes(data: bytes) -> int:
    """Tell the length of an object's id by the index's checksum, which git may leave as zeros."""
    for algorithm in (sha256, sha1):
        size = algorithm().digest_size
        if data[-size:] == algorithm(data[:-size]).digest():
            return size
    if data.endswith(bytes(sha1().digest_size)):
        return sha1().digest_size
    raise ValueError("wrong checksum")


def _read_number(data: bytes, start: int) -> tuple[int, int]:
    """Read a number of seven bits to a byte, and return it with the place after it."""
    number = -1
    for at in range(start, start + 3):
        number = (number + 1) << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return number, at + 1
    raise ValueError("too large a number")


def write_index(paths: Collection[str]) -> bytes:
    """Return an index that names these paths, and says nothing of their content."""
    parts = [_HEADER.pack(_SIGNATURE, 2, len(paths))]
    for name in sorted(path.encode() for path in paths):
        entry = struct.pack(">24xL32xH", 0o100644, min(len(name), _NAME_LENGTH)) + name
        parts.append(entry + bytes(8 - len(entry) % 8))
    body = b"".join(parts)
    return body + sha1(body).digest()
