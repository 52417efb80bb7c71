"""A tree whose pack is on this machine's disk."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from models.common import limits
from models.stores.listing import Entry, Listing

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


@dataclass(frozen=True, slots=True)
class LocalTree:
    listing: Listing
    pack: BinaryIO

    @property
    def files(self) -> Mapping[str, Entry]:
        return self.listing.files

    def open(self, path: str) -> BinaryIO:
        """Open a seekable file. Each has its own position, so threads may read side by side."""
        return io.BufferedReader(_PackedFile(self.pack, self.files[path]))


class _PackedFile(io.RawIOBase):
    def __init__(self, pack: BinaryIO, entry: Entry) -> None:
        self._pack = pack
        self._entry = entry
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._entry.size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)[: self._left]
        count = os.preadv(self._pack.fileno(), [view], self._entry.offset + self._position)
        self._position += count
        return count

    def readall(self) -> bytes:
        # The inherited method would read 8 KiB at a time.
        chunks = []
        while chunk := os.pread(
            self._pack.fileno(), min(self._left, limits.GIB), self._entry.offset + self._position
        ):
            self._position += len(chunk)
            chunks.append(chunk)
        return b"".join(chunks)

    @property
    def _left(self) -> int:
        return max(0, self._entry.size - self._position)
