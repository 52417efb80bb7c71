"""Answers a request for one file, from a tree or a folder: types, validators and ranges."""

import os
import re
import weakref
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from models.common.refusals import NotFound
from models.formats.media_types import media_type
from models.stores.buckets import CHUNK_BYTES, is_key
from models.stores.trees import Tree

GZIP_FORMAT = 16 + zlib.MAX_WBITS
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


@dataclass(frozen=True)
class File:
    name: str
    size: int
    etag: str
    stream: Callable[[int, int], Iterator[bytes]]
    """Takes a start and a length."""


FileFinder = Callable[[str], File | None]


def find_in_tree(tree: Tree, path: str) -> File | None:
    entry = tree.files.get(path)
    return entry and File(path, entry.size, f'"{entry.sha256}"', partial(tree.stream, path))


def find_in_folder(folder: Path, path: str) -> File | None:
    if not is_key(path):
        return None
    target = Path(os.path.realpath(folder / path))
    # Unlike Path.is_file, this takes a name that is too long for an absent one.
    if not (target.is_relative_to(folder.resolve()) and os.path.isfile(target)):  # noqa: PTH113
        return None
    try:
        opened = _OpenFile(target)
    except FileNotFoundError:
        return None
    status = opened.status
    etag = f'"{status.st_ino:x}-{status.st_mtime_ns:x}-{status.st_size:x}"'
    return File(path, status.st_size, etag, opened.stream)


class _OpenFile:
    """A file that stays open until it is sent, so that it may be replaced meanwhile."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.status = os.fstat(self._descriptor)

    def stream(self, start: int, length: int) -> Iterator[bytes]:
        end = start + length
        for offset in range(start, end, CHUNK_BYTES):
            yield os.pread(self._descriptor, min(CHUNK_BYTES, end - offset), offset)


def no_such_file() -> NotFound:
    return NotFound("There is no such file.")


def send_file(request: Request, file: File | None, headers: dict[str, str]) -> Response:
    if file is None:
        raise no_such_file()
    headers = {"ETag": file.etag, "Accept-Ranges": "bytes", **headers}
    if file.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    span = _requested_span(request, file)
    if span is None:
        return send_span(request, file, range(file.size), 200, headers)
    if not span:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
    headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{file.size}"
    return send_span(request, file, span, 206, headers)


def send_span(
    request: Request, file: File, span: range, status: int, headers: dict[str, str]
) -> Response:
    headers = {"Content-Length": str(len(span)), **headers}
    if request.method == "HEAD":
        return Response(None, status, headers, media_type(file.name))
    chunks = file.stream(span.start, len(span))
    if len(span) <= CHUNK_BYTES:
        return Response(b"".join(chunks), status, headers, media_type(file.name))
    return Download(chunks, status, headers, media_type(file.name))


def _requested_span(request: Request, file: File) -> range | None:
    """Return the bytes that a Range header asks for, or None to send the whole file."""
    wanted = _ONE_RANGE.fullmatch(request.headers.get("range", ""))
    if not wanted or request.headers.get("if-range", file.etag) != file.etag:
        return None
    first, last = wanted.groups()
    if not first:
        return range(max(0, file.size - int(last)), file.size) if last else None
    return range(int(first), min(int(last) + 1, file.size) if last else file.size)


class Download(StreamingResponse):
    """A streamed response that reads its first chunk early, so a store's error gets a status."""

    def __init__(
        self, chunks: Iterator[bytes], status: int, headers: dict[str, str], media_type: str
    ) -> None:
        self._chunks = _prepend(next(chunks, b""), chunks)
        super().__init__(self._chunks, status, headers, media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A client that leaves must not keep a connection, a spooled tree or a process alive.
        with closing(self._chunks):
            await super().__call__(scope, receive, send)


def _prepend(first: bytes, rest: Iterator[bytes]) -> Generator[bytes]:
    yield first
    yield from rest
