"""The embedded snapshot and gallery, which anyone may read."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from app.artifacts.files import find_in_folder, send_file
from app.artifacts.sites import find_page, send_missing_page
from models.cabinet import Cabinet

ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
# The gallery's pages are ours: they run scripts, and a sandbox would pass to the builds they frame.
OWN_PAGE = {"Content-Security-Policy": "object-src 'none'; base-uri 'self'"}
RUNS_OWN_FILES = ("media/", "snapshot/")


def send_snapshot(cabinet: Cabinet, request: Request) -> Response:
    folder = cabinet.settings.public_dir / "snapshot"
    return send_file(request, find_in_folder(folder, request.path_params["path"]), ANY_ORIGIN)


def send_gallery(cabinet: Cabinet, request: Request) -> Response:
    path = request.path_params["path"]
    find = partial(find_in_folder, cabinet.settings.public_dir / "gallery")
    is_page = path.endswith(("/", ".html")) or "." not in path.rpartition("/")[2]
    headers = OWN_PAGE if is_page and not path.lower().startswith(RUNS_OWN_FILES) else {}
    return find_page(request, find, path, headers) or send_missing_page(request, find, headers)
