"""A run's directory: the names in it, and how it is streamed as a tar."""

import re
import tarfile
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

RECORD_NAME = "run-record.json"
EVENTS_NAME = "events.jsonl"
RAW_LOG_NAME = "raw.jsonl"
WRITEUP_NAME = "writeup.md"
IMPLEMENTATION = "implementation/"
BUILD_ROOTS = tuple(IMPLEMENTATION + folder for folder in ("dist", "build", "out"))
GIT_INDEX = IMPLEMENTATION + ".git/index"
"""The list of the files that the run's git tracked. Nothing else of `.git` is ever read."""

_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\._[^/]*|\.DS_Store|Thumbs\.db)$)")
_CHUNK_BYTES = 1 << 20
_END = bytes(2 * tarfile.BLOCKSIZE)

Content = Callable[[tarfile.TarInfo], Iterable[bytes]]


def is_clutter(path: str) -> bool:
    """Tell whether this is a file that macOS or Windows adds to a folder or an archive."""
    return _CLUTTER.search(path) is not None


def spellings(path: str) -> tuple[str, str]:
    """Return a path, and the same with the accents composed that macOS may have split off."""
    return path, unicodedata.normalize("NFC", path)


def paths_under(folder: str, paths: Sequence[str]) -> Sequence[str]:
    """Return those of the sorted `paths` that lie in `folder`."""
    # "0" is the character after "/".
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]


def has_paths_under(folder: str, paths: Sequence[str]) -> bool:
    return bisect_left(paths, f"{folder}/") != bisect_left(paths, f"{folder}0")


def tar_size(entries: Iterable[tarfile.TarInfo]) -> int:
    return sum(len(_header(each)) + each.size + len(_padding(each)) for each in entries) + len(_END)


def tar_chunks(entries: Iterable[tarfile.TarInfo], content: Content) -> Iterator[bytes]:
    """Yield a tar in large chunks, since each costs a write or a trip to a thread."""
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
