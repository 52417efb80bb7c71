"""Resolves a URL in a static site as Cloudflare Pages does, so review and release agree."""

from dataclasses import replace
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from app.artifacts.files import Finder, no_such_file, send_file, send_span

PRECOMPRESSED = {"br": ".br", "gzip": ".gz"}


def find_page(
    request: Request, find: Finder, path: str, headers: dict[str, str]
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


def send_missing_page(request: Request, find: Finder, headers: dict[str, str]) -> Response:
    if page := find("404.html"):
        return send_span(request, page, range(page.size), 404, headers)
    raise no_such_file()


def send_build_page(request: Request, find: Finder, path: str, headers: dict[str, str]) -> Response:
    if response := find_page(request, find, path, headers):
        return response
    # With no 404 page, a build is taken for a single-page application that has its own routes.
    if "text/html" in request.headers.get("accept", "") and not find("404.html"):
        return send_file(request, find("index.html"), headers | {"Vary": "Accept"})
    return send_missing_page(request, find, headers)


def _find_precompressed(
    request: Request, find: Finder, path: str, headers: dict[str, str]
) -> Response | None:
    """For a bundler that left only `app.js.br`. Beside a plain file, such a twin may be stale."""
    offered = request.headers.get("accept-encoding", "").replace(" ", "").split(",")
    accepted = {coding.partition(";")[0] for coding in offered if not coding.endswith(";q=0")}
    for coding, suffix in PRECOMPRESSED.items():
        if coding in accepted and (file := find(path + suffix)):
            encoded = {"Content-Encoding": coding, "Vary": "Accept-Encoding"}
            return send_file(request, replace(file, name=path), headers | encoded)
    return None
