"""Pages on which a visitor reads and downloads the files of an embedded repository.

A model wrote the files. A page shows one as escaped text, and its bytes leave only as a download.
Everything is found from the branch, so nothing that a later release replaced can be asked for.
"""

import codecs
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from app.artifacts.files import Download, no_such_file
from app.artifacts.repositories import require_repository, stream_git
from app.pages.rendering import render
from jobs.hosts.interfaces import BRANCH
from models.cabinet import Cabinet
from models.common import limits
from models.common.refusals import NotFound, escape_controls
from models.config.links import EMBEDDED_SOURCE

# No cache may keep a file past its run's withdrawal.
_UNCACHED = {"Cache-Control": "no-store"}
_PAGE_HEADERS = _UNCACHED | {
    "Content-Security-Policy": (
        "sandbox allow-same-origin allow-downloads; default-src 'none'; style-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'"
    )
}


class Entry(NamedTuple):
    """A file, or with no `size` a folder. `id` names its git object."""

    path: str
    id: str
    size: int | None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Excerpt(NamedTuple):
    lines: list[str]
    is_whole: bool


def send_page(cabinet: Cabinet, request: Request) -> Response:
    """Show the folder or the file at `?path=`. A folder's page also shows its README."""
    try:
        repository = _require_released(cabinet, request)
        entry = _require_entry(repository, request)
    except NotFound:
        return HTMLResponse(render("source/missing.html"), 404, _PAGE_HEADERS)
    is_folder = entry.size is None
    entries = _list_folder(repository, entry) if is_folder else []
    file = next(filter(_is_readme, entries), None) if is_folder else entry
    page = render(
        "source/page.html",
        name=repository.name,
        url=cabinet.links.public(EMBEDDED_SOURCE + repository.stem),
        entry=entry,
        entries=entries[: limits.SOURCE_PAGE_ENTRIES],
        entry_count=len(entries),
        file=file,
        excerpt=file and _read_excerpt(repository, file),
        visible=escape_controls,
    )
    return HTMLResponse(page, headers=_PAGE_HEADERS)


def send_file(cabinet: Cabinet, request: Request) -> Response:
    repository = _require_released(cabinet, request)
    file = _require_entry(repository, request)
    if file.size is None:
        raise no_such_file()
    return _attachment(stream_git(repository, "cat-file", "blob", file.id), file.name)


def send_archive(cabinet: Cabinet, request: Request) -> Response:
    repository = _require_released(cabinet, request)
    # A bare repository has no work tree, so no `.gitattributes` can drop or rewrite a file.
    options = ("--format=zip", "--worktree-attributes", f"--prefix={repository.stem}/")
    return _attachment(
        stream_git(repository, "archive", *options, BRANCH), f"{repository.stem}.zip"
    )


def _attachment(chunks: Iterator[bytes], name: str) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Download(chunks, 200, _UNCACHED | disposition, "application/octet-stream")


def _require_released(cabinet: Cabinet, request: Request) -> Path:
    """A repository has no branch between its creation and the push."""
    repository = require_repository(cabinet, request)
    if not any(stream_git(repository, "for-each-ref", f"refs/heads/{BRANCH}")):
        raise no_such_file()
    return repository


def _require_entry(repository: Path, request: Request) -> Entry:
    path = request.query_params.get("path", "")
    if not path:
        return Entry("", BRANCH, None)
    is_plain = "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
    if is_plain and len(path.encode()) <= limits.PATH_BYTES:
        # Never `main:<path>`, where git would take an ending like `-g1a2b3c4` for an object's id.
        for entry in _list_tree(repository, BRANCH, "--", path):
            if entry.path == path:
                return entry
    raise no_such_file()


def _list_folder(repository: Path, folder: Entry) -> list[Entry]:
    start = folder.path and f"{folder.path}/"
    entries = (each._replace(path=start + each.path) for each in _list_tree(repository, folder.id))
    return sorted(entries, key=lambda each: (each.size is not None, each.path.casefold()))


def _list_tree(repository: Path, *arguments: str) -> Iterator[Entry]:
    listing = b"".join(stream_git(repository, "ls-tree", "-z", "--long", *arguments))
    for line in listing.decode(errors="replace").split("\0")[:-1]:
        about, _, path = line.partition("\t")
        _, kind, object_id, size = about.split()
        yield Entry(path, object_id, int(size) if kind == "blob" else None)


def _is_readme(entry: Entry) -> bool:
    return entry.size is not None and entry.name.lower().partition(".")[0] == "readme"


def _read_excerpt(repository: Path, file: Entry) -> Excerpt | None:
    """Return the file's first lines, or None if it is not text."""
    start = b""
    with closing(stream_git(repository, "cat-file", "blob", file.id)) as chunks:
        while len(start) < limits.SOURCE_PAGE_BYTES and (chunk := next(chunks, b"")):
            start = (start + chunk)[: limits.SOURCE_PAGE_BYTES]
    if b"\0" in start:
        return None
    # This decoder holds back a character that the limit cut in two.
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    text = decoder.decode(start, final=len(start) == file.size)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
    shown = [
        "\t".join(map(escape_controls, line.split("\t")))
        for line in lines[: limits.SOURCE_PAGE_LINES]
    ]
    return Excerpt(shown, is_whole=len(start) == file.size and len(shown) == len(lines))
