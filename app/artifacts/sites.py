"""The static sites: each build on an origin of its own, the embedded snapshot and the gallery.

A URL is resolved as Cloudflare Pages does it, so that a build behaves the same once released.
`models/formats/builds.py` decides which files a build holds.
"""

from dataclasses import replace
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from app.artifacts.files import (
    File,
    FileFinder,
    find_in_folder,
    find_in_tree,
    send_file,
    send_span,
)
from models.cabinet import Cabinet
from models.common.refusals import NotFound
from models.runs.reporting import find_build_files, note_opened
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


_DEEPEST_404_PAGE = 100


def send_build(cabinet: Cabinet, request: Request) -> Response:
    label, path = request.path_params["label"], request.path_params["path"]
    released = cabinet.settings.public_dir / "builds" / label
    if released.is_dir():
        return send_page(request, partial(find_in_folder, released), path, BUILD_HEADERS)
    return send_page(request, _private_build(cabinet, label), path, BUILD_HEADERS | PRIVATE)


def _private_build(cabinet: Cabinet, label: str) -> FileFinder:
    files = find_build_files(cabinet.db, label)
    stored = files.tree if files else None
    tree = Tree.open(cabinet.artifacts, stored.key) if stored else None
    if not (stored and tree and tree.listing.build):
        raise NotFound(
            "There is no build at this address. If the run's files were replaced, load its page "
            "again."
        )
    note_opened(cabinet.db, stored)
    paths = tree.listing.build.files

    def find(name: str) -> File | None:
        # Through a link, it is still the name in the build that gives the media type.
        file = find_in_tree(tree, paths[name]) if name in paths else None
        return file and replace(file, name=name)

    return find


def send_snapshot(cabinet: Cabinet, request: Request) -> Response:
    folder = cabinet.settings.public_dir / "snapshot"
    return send_file(request, find_in_folder(folder, request.path_params["path"]), ANY_ORIGIN)


def send_gallery(cabinet: Cabinet, request: Request) -> Response:
    path = request.path_params["path"]
    find = partial(find_in_folder, cabinet.settings.public_dir / "gallery")
    is_page = path.endswith(("/", ".html")) or "." not in path.rpartition("/")[2]
    headers = OWN_PAGE if is_page and not path.lower().startswith(RUNS_OWN_FILES) else {}
    return send_page(request, find, path, headers)


def send_page(request: Request, find: FileFinder, path: str, headers: dict[str, str]) -> Response:
    match _resolve(find, path):
        case File() as file:
            return send_file(request, file, headers)
        case str(location):
            query = request.scope["query_string"].decode("latin-1")
            return RedirectResponse(quote(location) + (query and f"?{query}"), 308, headers)
    folders = path.split("/")[:-1][:_DEEPEST_404_PAGE]
    for depth in range(len(folders), -1, -1):
        if page := find("/".join([*folders[:depth], "404.html"])):
            return send_span(request, page, range(page.size), 404, headers)
    # With no 404 page, a site is taken for a single-page application that has its own routes.
    return send_file(request, find("index.html"), headers)


def _resolve(find: FileFinder, path: str) -> File | str | None:
    """Return the file at `path`, or where to redirect, which gives each page one address.

    A redirect is relative, so that it holds behind any proxy and can name no other host.
    """
    if not path or path.endswith("/"):
        if index := find(f"{path}index.html"):
            return index
        name = path[:-1].rpartition("/")[2]
        if name == "index":
            return "../"
        return f"../{name}" if name and find(f"{path[:-1]}.html") else None
    name = path.rpartition("/")[2]
    if file := find(path):
        if name == "index.html":
            return "./"
        stem = name.removesuffix(".html")
        return file if stem in (name, "") or find(path.removesuffix(".html")) else f"./{stem}"
    if name == "index":
        return "./"
    return find(f"{path}.html") or (f"./{name}/" if find(f"{path}/index.html") else None)
