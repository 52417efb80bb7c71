"""A tar that is written while it is sent. The CLI imports this, so it needs nothing else."""

import tarfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

_CHUNK_BYTES = 1 << 20
_END = bytes(2 * tarfile.BLOCKSIZE)

Content = Callable[[tarfile.TarInfo], Iterable[bytes]]


def tar_size(entries: Iterable[tarfile.TarInfo]) -> int:
    return sum(len(_header(each)) + each.size + len(_padding(each)) for each in entries) + len(_END)


def tar_chunks(entries: Iterable[tarfile.TarInfo], content: Content) -> Iterator[bytes]:
    """Small pieces are gathered, since each chunk costs a write or a trip to a thread."""
    chunk = bytearray()
    for entry in entries:
        for piece in chain([_header(entry)], content(entry), [_padding(entry)]):
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    yield bytes(chunk + _END)


def _header(entry: tarfile.TarInfo) -> bytes:
    return entry.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _padding(entry: tarfile.TarInfo) -> bytes:
    return bytes(-entry.size % tarfile.BLOCKSIZE)
