"""Each build at the root of an origin of its own. That origin serves nothing else."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from app.artifacts.files import Finder, find_in_folder, find_in_tree
from app.artifacts.sites import send_build_page
from models.cabinet import Cabinet
from models.common.refusals import NotFound
from models.runs.reporting import find_build_files
from models.stores.trees import Tree

HEADERS = {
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


def send_build(cabinet: Cabinet, request: Request) -> Response:
    label, path = request.path_params["label"], request.path_params["path"]
    released = cabinet.settings.public_dir / "builds" / label
    if released.is_dir():
        return send_build_page(request, partial(find_in_folder, released), path, HEADERS)
    return send_build_page(request, _private_build(cabinet, label), path, HEADERS | PRIVATE)


def _private_build(cabinet: Cabinet, label: str) -> Finder:
    files = find_build_files(cabinet.db, label)
    if not (files and files.tree and files.tree.build_root):
        raise NotFound("There is no build at this address.")
    tree, root = Tree.open(cabinet.artifacts, files.tree.key), files.tree.build_root
    return lambda path: find_in_tree(tree, f"{root}/{path}")
