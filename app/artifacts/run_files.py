"""A run's private files: who may read them, their downloads, and their upload by a driver."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import BinaryIO, cast
from urllib.parse import urlsplit

import anyio.from_thread
import anyio.to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from app.api.guard import find_bearer
from app.artifacts.files import GZIP_FORMAT, Download, find_in_tree, no_such_file, send_file
from app.artifacts.inspection import open_fate_finder
from models.accounts.accounts import find_caller
from models.cabinet import Cabinet
from models.common.enums import Role
from models.common.refusals import Forbidden, NotFound, Unauthenticated
from models.config.settings import is_localhost_or_ip
from models.database.locks import no_such_run
from models.formats.git_index import write_index
from models.formats.media import find_media
from models.formats.media_types import media_type
from models.formats.run_directory import GIT_INDEX, IMPLEMENTATION, tar_chunks
from models.rules.access import Caller, is_valid_file_key, may_report, require_role
from models.runs.reporting import RunFiles, find_run_files, note_opened
from models.runs.uploads import Upload, upload_tree
from models.stores.buckets import CHUNK_BYTES, ChunkReader
from models.stores.links import link_text
from models.stores.tar_reader import BadArchive, check_upload_size
from models.stores.trees import Tree
from models.tables.runs import RunTree

# Vary keeps what an <img> loaded from being reused for a fetch, which needs the CORS header.
HEADERS = {"Cache-Control": "private, no-cache", "Vary": "Origin", "X-Robots-Tag": "noindex"}


UPLOADS_AT_ONCE = 16
SILENCE_SECONDS = 120


def send_media(cabinet: Cabinet, request: Request) -> Response:
    uploaded = _require_upload(cabinet, request)
    media = find_media(uploaded.media, request.path_params["group"], request.path_params["name"])
    if media is None:
        raise no_such_file()
    tree = Tree.open(cabinet.artifacts, uploaded.key)
    return send_file(request, find_in_tree(tree, media.path), HEADERS)


def send_log(name: str, cabinet: Cabinet, request: Request) -> Response:
    tree = Tree.open(cabinet.artifacts, _require_upload(cabinet, request).key)
    return send_file(request, find_in_tree(tree, name), HEADERS)


def send_tree(cabinet: Cabinet, request: Request) -> Response:
    require_role(find_token_holder(cabinet, request), Role.OPERATOR)
    return send_archive(cabinet, request, compressed=False)


def send_archive(cabinet: Cabinet, request: Request, *, compressed: bool = True) -> Response:
    uploaded = _require_upload(cabinet, request)
    tree = Tree.open(cabinet.artifacts, uploaded.key)
    if compressed:
        name = f"{uploaded.run_id}.tar.gz"
        chunks = gzip_chunks(tree_chunks(tree, f"{uploaded.run_id}/", uploaded.uploaded_at))
    else:
        name = f"{uploaded.run_id}.tar"
        # With an index that names the tracked files, uploading it again gives the same release.
        tracked = [path.removeprefix(IMPLEMENTATION) for path in tree.listing.tracked]
        chunks = tree_chunks(
            tree, "", uploaded.uploaded_at, write_index(tracked) if tracked else b""
        )
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Download(
        iter(()) if request.method == "HEAD" else chunks, 200, headers, media_type(name)
    )


def _require_upload(cabinet: Cabinet, request: Request) -> RunTree:
    files = require_readable_run(cabinet, request)
    if files.tree is None:
        raise NotFound(f"Run {files.run_id} has no uploaded files.")
    note_opened(cabinet.db, files.tree)
    return files.tree


def requested_host(request: Request) -> str:
    """Return the Host header's name. `request.url` would hide a malformed one."""
    return re.sub(r":[0-9]*$", "", request.headers.get("host", "")).strip("[]").lower()


def find_token_holder(cabinet: Cabinet, request: Request) -> Caller | None:
    """Authenticate by bearer token only: cookies ignore ports, so any local page has them."""
    return find_caller(cabinet.db, find_bearer(request.headers.get("authorization")))


def require_readable_run(cabinet: Cabinet, request: Request) -> RunFiles:
    run_id = request.path_params["run_id"]
    files = find_run_files(cabinet.db, run_id)
    key = request.query_params.get("key", "")
    if not cabinet.read_policy.needs_account:
        _check_host(cabinet, request)
    elif not (files and is_valid_file_key(key, files.access_key)):
        caller = find_token_holder(cabinet, request)
        if key and caller is None:
            raise Unauthenticated(
                "This URL's key has expired or is wrong. Reload the page, or ask the API again."
            )
        reporter = cabinet.read_policy.only_reporter(caller)
        if files and reporter not in (None, files.reported_by):
            raise no_such_run(run_id)
    if files is None:
        raise no_such_run(run_id)
    return files


def _check_host(cabinet: Cabinet, request: Request) -> None:
    """Refuse an unknown Host, with which another site could read files by DNS rebinding."""
    host = requested_host(request)
    if host != urlsplit(cabinet.links.artifacts).hostname and not is_localhost_or_ip(host):
        raise Forbidden(
            f"This service does not answer as {host}. TCAB_ARTIFACTS_PUBLIC_URL sets its name."
        )


def tree_chunks(
    tree: Tree, prefix: str, modified_at: datetime, index: bytes = b""
) -> Iterator[bytes]:
    """Yield a tar of the tree's files and links, and of git's `index` if there is one."""

    def header(path: str, size: int = 0, mode: int = 0o644) -> tarfile.TarInfo:
        entry = tarfile.TarInfo(prefix + path)
        entry.size, entry.mode, entry.mtime = size, mode, int(modified_at.timestamp())
        return entry

    def headers() -> Iterator[tarfile.TarInfo]:
        for path, file in tree.files.items():
            yield header(path, file.size, 0o755 if file.executable else 0o644)
        for path, end in tree.listing.links.items():
            link = header(path)
            link.type, link.linkname = tarfile.SYMTYPE, link_text(path, end)
            yield link
        if index:
            yield header(GIT_INDEX, len(index))

    def read(entry: tarfile.TarInfo) -> Iterator[bytes]:
        if (path := entry.name.removeprefix(prefix)) == GIT_INDEX:
            yield index
        elif entry.isfile():
            with local.open(path) as file:
                yield from iter(partial(file.read, CHUNK_BYTES), b"")

    with tree.local() as local:
        yield from tar_chunks(headers(), read)


def gzip_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=GZIP_FORMAT)
    for chunk in chunks:
        yield compressor.compress(chunk)
    yield compressor.flush()


class Uploads:
    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        # Threads of their own, so that slow uploads never hold up a read.
        self._threads = anyio.CapacityLimiter(UPLOADS_AT_ONCE)

    async def receive(self, request: Request) -> Response:
        run_id = request.path_params["run_id"]
        caller = await anyio.to_thread.run_sync(self._check_upload, request, run_id)
        body = open_body(request)

        def store() -> Upload:
            find_fate = open_fate_finder(self._cabinet, run_id)
            return upload_tree(self._cabinet, run_id, body, by=caller, find_fate=find_fate)

        upload = await anyio.to_thread.run_sync(store, limiter=self._threads)
        summary = {
            "digest": upload.digest,
            "fileCount": upload.file_count,
            "size": upload.size,
            "dropped": [entry._asdict() for entry in upload.dropped],
            "notes": upload.notes,
        }
        return JSONResponse(summary, status_code=201)

    def _check_upload(self, request: Request, run_id: str) -> Caller:
        """Make every check that is possible before the body is read."""
        caller = require_role(find_token_holder(self._cabinet, request), Role.DRIVER)
        files = find_run_files(self._cabinet.db, run_id)
        if files is None:
            raise no_such_run(run_id)
        if not may_report(caller, reported_by=files.reported_by):
            raise Forbidden(
                f"Another account reported run {run_id}. Upload with its token, or an operator's."
            )
        check_upload_size(int(request.headers.get("content-length", 0)))
        self._cabinet.db.check_room()
        return caller


def open_body(request: Request) -> BinaryIO:
    """Return the request's body as a blocking file, for a worker thread."""
    chunks = request.stream()

    async def next_chunk() -> bytes:
        try:
            with anyio.fail_after(SILENCE_SECONDS):
                return await anext(chunks, b"")
        except (ClientDisconnect, TimeoutError):
            raise BadArchive("The upload stopped before its end. Send it again.") from None

    return cast(BinaryIO, ChunkReader(iter(lambda: anyio.from_thread.run(next_chunk), b"")))
