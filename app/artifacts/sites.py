"""The static sites: each build on an origin of its own, the embedded snapshot and the gallery.

A URL is resolved as Cloudflare Pages does it, so that a build behaves the same once released.
"""

from dataclasses import replace
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from app.artifacts.files import (
    FileFinder,
    find_in_folder,
    find_in_tree,
    no_such_file,
    send_file,
    send_span,
)
from models.cabinet import Cabinet
from models.common.refusals import NotFound
from models.runs.reporting import find_build_files
from models.stores.trees import Tree

BUILD_HEADERS = {
    # All that a game may want, but never to navigate the page that frames it.
    "Content-Security-Policy": (
        "sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-popups "
        "allow-downloads allow-pointer-lock allow-orientation-lock"
    ),
    # Builds share a parent domain, through which they could otherwise meet.
    "Origin-Agent-Cluster": "?1",
    "Cross-Origin-Resource-Policy": "same-origin",
}
PRIVATE = {"Cache-Control": "private, no-cache", "X-Robots-Tag": "noindex"}


ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
# The gallery's pages are ours: they run scripts, and a sandbox would pass to the builds they frame.
OWN_PAGE = {"Content-Security-Policy": "object-src 'none'; base-uri 'self'"}
RUNS_OWN_FILES = ("media/", "snapshot/")


PRECOMPRESSED = {"br": ".br", "gzip": ".gz"}


def send_build(cabinet: Cabinet, request: Request) -> Response:
    label, path = request.path_params["label"], request.path_params["path"]
    released = cabinet.settings.public_dir / "builds" / label
    if released.is_dir():
        return send_build_page(request, partial(find_in_folder, released), path, BUILD_HEADERS)
    return send_build_page(request, _private_build(cabinet, label), path, BUILD_HEADERS | PRIVATE)


def _private_build(cabinet: Cabinet, label: str) -> FileFinder:
    files = find_build_files(cabinet.db, label)
    if not (files and files.tree and files.tree.build_root):
        raise NotFound("There is no build at this address.")
    tree, root = Tree.open(cabinet.artifacts, files.tree.key), files.tree.build_root
    return lambda path: find_in_tree(tree, f"{root}/{path}")


def send_snapshot(cabinet: Cabinet, request: Request) -> Response:
    folder = cabinet.settings.public_dir / "snapshot"
    return send_file(request, find_in_folder(folder, request.path_params["path"]), ANY_ORIGIN)


def send_gallery(cabinet: Cabinet, request: Request) -> Response:
    path = request.path_params["path"]
    find = partial(find_in_folder, cabinet.settings.public_dir / "gallery")
    is_page = path.endswith(("/", ".html")) or "." not in path.rpartition("/")[2]
    headers = OWN_PAGE if is_page and not path.lower().startswith(RUNS_OWN_FILES) else {}
    return find_page(request, find, path, headers) or send_missing_page(request, find, headers)


def find_page(
    request: Request, find: FileFinder, path: str, headers: dict[str, str]
) -> Response | None:
    if not path or path.endswith("/"):
        path += "index.html"
    if file := find(path) or find(f"{path}.html"):
        return send_file(request, file, headers)
    if find(f"{path}/index.html"):
        # Relative, so that it holds behind any proxy and can name no other host.
        query = request.scope["query_string"].decode("latin-1")
        folder = quote(path.rpartition("/")[2])
        return RedirectResponse(f"./{folder}/{'?' if query else ''}{query}", headers=headers)
    return _find_precompressed(request, find, path, headers)


def send_missing_page(request: Request, find: FileFinder, headers: dict[str, str]) -> Response:
    if page := find("404.html"):
        return send_span(request, page, range(page.size), 404, headers)
    raise no_such_file()


def send_build_page(
    request: Request, find: FileFinder, path: str, headers: dict[str, str]
) -> Response:
    if response := find_page(request, find, path, headers):
        return response
    # With no 404 page, a build is taken for a single-page application that has its own routes.
    if "text/html" in request.headers.get("accept", "") and not find("404.html"):
        return send_file(request, find("index.html"), headers | {"Vary": "Accept"})
    return send_missing_page(request, find, headers)


def _find_precompressed(
    request: Request, find: FileFinder, path: str, headers: dict[str, str]
) -> Response | None:
    """Serve `app.js.br` or `app.js.gz` where a bundler left no plain `app.js`."""
    offered = request.headers.get("accept-encoding", "").replace(" ", "").split(",")
    accepted = {coding.partition(";")[0] for coding in offered if not coding.endswith(";q=0")}
    for coding, suffix in PRECOMPRESSED.items():
        if coding in accepted and (file := find(path + suffix)):
            encoded = {"Content-Encoding": coding, "Vary": "Accept-Encoding"}
            return send_file(request, replace(file, name=path), headers | encoded)
    return None
