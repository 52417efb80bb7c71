"""Reads the objects of a stranger's snapshot, from a folder or a URL, and nothing outside it."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import quote

import httpx

from models.common.refusals import NotFound, TooLarge, Unavailable, find_unstorable, quoted
from models.snapshot.documents import INDEX_KEY
from models.stores.buckets import CHUNK_BYTES, is_key

_TIMEOUT_SECONDS = 60
# Not 403, which a firewall or a rate limit gives too. A file taken for absent is lost for good.
_ABSENT = (404, 410)


@dataclass(frozen=True)
class Source:
    """Its reads raise NotFound, TooLarge, or Unavailable where another try may succeed."""

    _fetch: Callable[[str], Iterator[bytes]]

    def read(self, key: str, most: int) -> bytes:
        self.copy(key, buffer := io.BytesIO(), most)
        return buffer.getvalue()

    def copy(self, key: str, target: IO[bytes], most: int) -> int:
        """Write the object to `target`, and return its size."""
        if not is_key(key) or "\\" in key or find_unstorable(key):
            raise _outside(key)
        size = 0
        for chunk in self._fetch(key):
            if (size := size + len(chunk)) > most:
                raise TooLarge(f"{_named(key)} is larger than {most:,} bytes.")
            target.write(chunk)
        return size


@contextmanager
def open_source(location: str) -> Iterator[Source]:
    """Open the folder or URL that holds index.json, or the one of that file itself."""
    root = location.removesuffix(INDEX_KEY)
    if not root.startswith(("http://", "https://")):
        yield Source(partial(_read_file, Path(root).resolve()))
        return
    with httpx.Client(timeout=_TIMEOUT_SECONDS, headers={"User-Agent": "tcab"}) as client:
        yield Source(partial(_download, client, root.rstrip("/")))


def _read_file(root: Path, key: str) -> Iterator[bytes]:
    path = Path(os.path.realpath(root / key))
    if not path.is_relative_to(root):
        raise _outside(key)
    # Not `Path.is_file`, which raises for a name that is too long.
    if not os.path.isfile(path):  # noqa: PTH113
        raise NotFound(f"{_named(key)} is missing.")
    try:
        with path.open("rb", buffering=0) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    except OSError as error:
        raise Unavailable(f"{_named(key)} could not be read: {error.strerror}.") from None


def _download(client: httpx.Client, root: str, key: str) -> Iterator[bytes]:
    try:
        with client.stream("GET", f"{root}/{quote(key)}") as answer:
            status = f"HTTP {answer.status_code}"
            if answer.status_code in _ABSENT:
                raise NotFound(f"{_named(key)} is missing ({status}).")
            if answer.is_redirect:
                # What it leads to would be published, and could be a private page of this network.
                raise Unavailable(
                    f"{_named(key)} redirects ({status}), and no redirect is followed. "
                    "Name the address that holds the snapshot, or download it into a folder."
                )
            if not answer.is_success:
                raise Unavailable(f"{_named(key)} could not be read: {status}.")
            yield from answer.iter_bytes()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"{_named(key)} could not be read: {error}") from None


def _named(key: str) -> str:
    return key if len(key) <= 200 else quoted(key)


def _outside(key: str) -> NotFound:
    return NotFound(f"{_named(key)} leads out of the snapshot, and was not read.")
