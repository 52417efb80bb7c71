from urllib.parse import unquote, urljoin, urlsplit

import pytest
from starlette.requests import Request

from app.artifacts.files import File
from app.artifacts.sites import send_page


def build(service, files):
    run_id = service.factory.report(
        files={f"implementation/dist/{path}": data for path, data in files.items()}
        | {"implementation/private.txt": "source", "raw.jsonl": "raw"}
    )
    return run_id, service.build_url(run_id)


def test_files_are_served_as_they_are_with_their_types(service):
    types = {
        "page.htm": "text/html; charset=utf-8",
        "assets/app.mjs": "text/javascript; charset=utf-8",
        "a b/模型.WASM": "application/wasm",
        "level.json.gz": "application/gzip",
        "unknown": "application/octet-stream",
    }
    _, url = build(service, {path: path for path in types})

    answers = {path: service.get(url + path) for path in types}

    assert {path: answer.headers["content-type"] for path, answer in answers.items()} == types
    assert [answer.text for answer in answers.values()] == list(types)


PAGES = ("index.html", "a b/index.html", "help.html", "twin.html", "twin", "a.js.br", "a.js.gz")
LOST = ("index.html", "404.html", "levels/404.html")


@pytest.mark.parametrize(
    ("files", "path", "status", "answer"),
    [
        (PAGES, "", 200, "index.html"),
        (PAGES, "a%20b/", 200, "a b/index.html"),
        (PAGES, "help", 200, "help.html"),
        (PAGES, "twin.html", 200, "twin.html"),
        (PAGES, "a%20b?level=2", 308, "a%20b/?level=2"),
        (PAGES, "help.html?level=2", 308, "help?level=2"),
        (PAGES, "help/", 308, "help"),
        (PAGES, "index.html", 308, ""),
        (PAGES, "a%20b/index.html", 308, "a%20b/"),
        (PAGES, "a%20b/index", 308, "a%20b/"),
        (PAGES, "a%20b/index/", 308, "a%20b/"),
        (PAGES, "level/2", 200, "index.html"),
        (PAGES, "missing.png", 200, "index.html"),
        (PAGES, "a.js", 200, "index.html"),
        (LOST, "missing.png", 404, "404.html"),
        (LOST, "levels", 404, "404.html"),
        (LOST, "levels/", 404, "levels/404.html"),
        (LOST, "levels/2/boss", 404, "levels/404.html"),
        (("index.html", "levels/404.html"), "other/2", 200, "index.html"),
    ],
)
def test_a_url_is_resolved_as_on_pages(files, path, status, answer):
    def find(name):
        return File(name, 1, '"tag"', lambda *_: [name.encode()]) if name in files else None

    url = urlsplit(f"http://site/{path}")
    headers = [(b"accept", b"*/*"), (b"accept-encoding", b"br, gzip")]
    scope = {
        "type": "http",
        "method": "GET",
        "query_string": url.query.encode(),
        "headers": headers,
    }

    got = send_page(Request(scope), find, unquote(url.path[1:]), {})

    target = urljoin(url.geturl(), got.headers.get("location")).removeprefix("http://site/")
    assert (got.status_code, got.body.decode() or target) == (status, answer)


def test_a_missing_file_is_not_found_in_a_build_without_pages(service):
    _, url = build(service, {"a.js.gz": "packed"})

    assert service.get(url + "a.js", headers={"Accept-Encoding": "gzip"}).status_code == 404


def test_ranges_and_validators(service):
    url = build(service, {"clip.mp4": "0123456789"})[1] + "clip.mp4"

    def get(**headers):
        answer = service.get(url, headers={k.replace("_", "-"): v for k, v in headers.items()})
        return answer.status_code, answer.text, answer.headers.get("content-range")

    head = service.head(url)
    etag = head.headers["etag"]
    assert (head.headers["content-length"], head.headers["accept-ranges"]) == ("10", "bytes")
    assert get(range="bytes=2-4", if_range=etag) == (206, "234", "bytes 2-4/10")
    assert get(range="bytes=7-") == get(range="bytes=7-99") == (206, "789", "bytes 7-9/10")
    assert get(range="bytes=-2") == (206, "89", "bytes 8-9/10")
    assert get(range="bytes=10-") == (416, "", "bytes */10")
    assert get(range="bytes=0-1,4-5") == (200, "0123456789", None)
    assert get(range="bytes=2-4", if_range='"stale"') == (200, "0123456789", None)
    assert get(if_none_match=f'"other", W/{etag}') == (304, "", None)


def test_a_builds_host_serves_that_build_alone(service):
    run_id, url = build(service, {"index.html": "home"})
    others = ["%2e%2e/private.txt", "..%2f..%2fraw.jsonl", f"runs/{run_id}/raw.jsonl", "healthz"]

    assert [service.get(url + path).text for path in others] == ["home"] * 4
    assert service.get(url + "%00").status_code == 404
    assert service.post(url + f"runs/{run_id}/artifacts").status_code == 405
    assert service.get(service.links.build("unknown")).status_code == 404


@pytest.mark.parametrize(
    "more_settings",
    [
        {
            "reads": "accounts",
            "public_url": "https://console.example.org",
            "artifacts_public_url": "https://files.builds.example.net",
            "builds_domain": "builds.example.net",
        }
    ],
)
def test_in_a_deployment_builds_lie_under_their_own_domain(service):
    run_id, url = build(service, {"index.html": "home"})

    assert url.endswith(".builds.example.net/")
    assert service.get(url).text == "home"
    assert service.get(service.file_url(run_id, "raw.jsonl")).text == "raw"
