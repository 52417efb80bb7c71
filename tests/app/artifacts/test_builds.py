import gzip

import pytest

PAGE = {"Accept": "text/html"}


def build(service, files):
    run_id = service.factory.report(
        files={f"implementation/dist/{path}": data for path, data in files.items()}
        | {"implementation/private.txt": "source", "raw.jsonl": "raw"}
    )
    return run_id, service.build_url(run_id)


def test_files_are_served_as_they_are_with_their_types(service):
    types = {
        "index.html": "text/html; charset=utf-8",
        "assets/app.mjs": "text/javascript; charset=utf-8",
        "a b/模型.WASM": "application/wasm",
        "level.json.gz": "application/gzip",
        "unknown": "application/octet-stream",
    }
    _, url = build(service, {path: path for path in types})

    answers = {path: service.get(url + path) for path in types}

    assert {path: answer.headers["content-type"] for path, answer in answers.items()} == types
    assert [answer.text for answer in answers.values()] == list(types)


def test_folders_and_routes_resolve_to_pages(service):
    _, url = build(service, {"index.html": "home", "a b/index.html": "ab", "help.html": "help"})

    assert service.get(url).text == "home"
    assert service.get(url + "a%20b?level=2").headers["location"] == "./a%20b/?level=2"
    assert service.get(url + "a%20b/").text == "ab"
    assert service.get(url + "help").text == "help"
    assert service.get(url + "level/2", headers=PAGE).text == "home"
    assert service.get(url + "missing.png").status_code == 404


def test_a_builds_own_404_page_is_used(service):
    _, url = build(service, {"index.html": "home", "404.html": "lost"})

    answer = service.get(url + "level/2", headers=PAGE)

    assert (answer.status_code, answer.text) == (404, "lost")


def test_a_compressed_twin_stands_in_only_for_a_missing_file(service):
    packed = gzip.compress(b"packed")
    _, url = build(service, {"only.js.gz": packed, "both.js.gz": packed, "both.js": "plain"})

    only = service.get(url + "only.js")

    assert (only.text, only.headers["content-type"]) == ("packed", "text/javascript; charset=utf-8")
    assert service.get(url + "only.js", headers={"Accept-Encoding": "gzip;q=0"}).status_code == 404
    assert service.get(url + "both.js").text == "plain"
    assert service.get(url + "only.js.gz").content == packed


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

    assert [service.get(url + path).status_code for path in [*others, "%00"]] == [404] * 5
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
