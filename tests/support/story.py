"""The steps of the main job, as its people take them: through `tcab`, git and HTTP alone."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urljoin, urlsplit

import httpx

from tests.support.workers import wait_until

TEAM = ("driver", "reviewer-1", "reviewer-2", "operator")


def fetch(url):
    """GET as a browser does, which finds every `*.localhost` on this machine."""
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1" or parts.hostname.endswith(".localhost"), url
    local = parts._replace(netloc=f"127.0.0.1:{parts.port}").geturl()
    return httpx.get(local, headers={"host": parts.netloc}, trust_env=False, verify=False)


def fetch_build(url, paths):
    """The content of those of `paths` that the build at `url` has, and does not fall back for."""

    def follow(path):
        answer = fetch(url + quote(path))
        return fetch(urljoin(url, answer.headers["location"])) if answer.is_redirect else answer

    fallback = follow("no-such-file").content
    answers = {path: follow(path) for path in paths}
    return {
        path: answer.content
        for path, answer in answers.items()
        if answer.status_code == 200 and (path == "index.html" or answer.content != fallback)
    }


def fill_in(template, *, rating, fail=()):
    def answer(line):
        kind, name = line.groups()
        return line[0] + (rating if kind == "rating" else "fail" if name in fail else "pass")

    return re.sub(r"(?m)^(rating|review)\.(.*): $", answer, template) + "Sample review.\n"


def report_review_and_publish(tcab, folder, *, fail):
    """The second reviewer fails the verdict ids in `fail`. Returns what `publish` printed."""
    with ThreadPoolExecutor() as threads:
        tokens = dict(zip(TEAM, threads.map(tcab.create_account, TEAM), strict=True))
    [reported] = tcab.json("report", folder, TCAB_TOKEN=tokens["driver"])
    run_id = reported["id"]
    tcab.run("login", input=tokens["operator"])
    assert "REVIEW_REQUIRED" in tcab.run("publish", run_id, "--reviewed", status=1).stderr

    template = tcab.run("review", run_id, "--template").stdout
    for reviewer, rating, failed in (("reviewer-1", "great", ()), ("reviewer-2", "scuffed", fail)):
        (tcab.folder / "writeup.md").write_text(fill_in(template, rating=rating, fail=failed))
        tcab.run("review", run_id, TCAB_TOKEN=tokens[reviewer])

    [published] = tcab.json("publish", run_id, "--reviewed")
    return published


def await_snapshot(server, *, runs):
    """The public snapshot's URL, once it holds that many runs."""
    url = f"{server.artifacts_url}/public/snapshot"

    def is_current():
        answer = fetch(f"{url}/index.json")
        return answer.status_code == 200 and answer.json()["runCount"] == runs

    wait_until(is_current)
    return url
