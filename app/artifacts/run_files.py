"""A run's private files: media, logs and archives."""

from starlette.requests import Request
from starlette.responses import Response

from app.artifacts.access import find_token_holder, require_readable_run
from app.artifacts.archives import gzip_chunks, tree_chunks
from app.artifacts.files import Download, find_in_tree, no_such_file, send_file
from models.cabinet import Cabinet
from models.common.enums import Role
from models.common.refusals import NotFound
from models.formats.media import find_media
from models.formats.media_types import media_type
from models.rules.access import require_role
from models.stores.trees import Tree
from models.tables.runs import RunTree

# Vary keeps what an <img> loaded from being reused for a fetch, which needs the CORS header.
HEADERS = {"Cache-Control": "private, no-cache", "Vary": "Origin", "X-Robots-Tag": "noindex"}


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
    return _send_archive(cabinet, request, compressed=False)


def send_archive(cabinet: Cabinet, request: Request) -> Response:
    return _send_archive(cabinet, request, compressed=True)


def _send_archive(cabinet: Cabinet, request: Request, *, compressed: bool) -> Response:
    uploaded = _require_upload(cabinet, request)
    tree = Tree.open(cabinet.artifacts, uploaded.key)
    if compressed:
        name = f"{uploaded.run_id}.tar.gz"
        chunks = gzip_chunks(tree_chunks(tree, f"{uploaded.run_id}/", uploaded.uploaded_at))
    else:
        name = f"{uploaded.run_id}.tar"
        chunks = tree_chunks(tree, "", uploaded.uploaded_at)
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Download(
        iter(()) if request.method == "HEAD" else chunks, 200, headers, media_type(name)
    )


def _require_upload(cabinet: Cabinet, request: Request) -> RunTree:
    files = require_readable_run(cabinet, request)
    if files.tree is None:
        raise NotFound(f"Run {files.run_id} has no uploaded files.")
    return files.tree
