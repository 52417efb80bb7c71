"""What the embedded hosts released is public, even where reads need an account."""

import gzip
import os
import subprocess

import pytest

from models.common import limits


@pytest.fixture
def more_settings():
    return {"reads": "accounts"}


@pytest.fixture
def release(settings):
    def write(files):
        for path, text in files.items():
            (settings.public_dir / path).parent.mkdir(parents=True, exist_ok=True)
            (settings.public_dir / path).write_text(text)

    return write


def git(*arguments, check=True):
    identity = ["-c", "user.name=sample", "-c", "user.email=sample@example.org"]
    environment = {"PATH": os.environ["PATH"], "GIT_TERMINAL_PROMPT": "0"}
    command = ["git", *identity, *arguments]
    return subprocess.run(command, env=environment, check=check, capture_output=True, text=True)


@pytest.fixture
def work(tmp_path, settings):
    """A work tree whose one commit is released as `game`."""
    work = tmp_path / "work"
    git("init", "-b", "main", work)
    (work / "data.bin").write_bytes(os.urandom(400_000))
    git("-C", work, "add", ".")
    git("-C", work, "commit", "-m", "Release")
    git("clone", "--bare", work, settings.public_dir / "source/game.git")
    return work


def test_a_repository_can_be_cloned_but_not_pushed_to(service, work, tmp_path, subtests):
    url = service.links.public("source:game")

    for name, options in {"full": [], "shallow": ["--depth", "1"]}.items():
        with subtests.test(name):
            git("clone", *options, url, tmp_path / name)
            assert (tmp_path / name / "data.bin").read_bytes() == (work / "data.bin").read_bytes()

    assert "403" in git("-C", work, "push", url, "main:other", check=False).stderr
    assert f"git clone {url}" in service.get(url).text
    assert service.get(f"{url}/config").status_code == 404
    assert service.get(service.links.public("source:" + "n" * 300)).status_code == 404


def test_a_replaced_commit_cannot_be_fetched_by_its_id(service, work, settings, tmp_path):
    url = service.links.public("source:game")
    replaced = git("-C", work, "rev-parse", "HEAD").stdout.strip()
    git("-C", work, "commit", "--amend", "-m", "Release with less")
    git("-C", work, "push", "--force", settings.public_dir / "source/game.git", "main")
    git("init", tmp_path / "empty")

    assert git("-C", tmp_path / "empty", "fetch", url, replaced, check=False).returncode != 0
    assert git("-C", tmp_path / "empty", "fetch", url, "main", check=False).returncode == 0


def test_a_fetch_request_may_be_compressed_within_the_limit(service, work):
    url = service.links.public("source:game") + "/git-upload-pack"
    wants = f"0032want {git('-C', work, 'rev-parse', 'HEAD').stdout}00000009done\n".encode()

    def post(body):
        return service.post(url, content=body, headers={"Content-Encoding": "gzip"})

    assert post(gzip.compress(wants)).content.startswith(b"0008NAK\nPACK")
    assert post(gzip.compress(bytes(2 * limits.MIB))).status_code == 413
    assert post(wants).status_code == 422


@pytest.mark.parametrize(
    "path",
    ["out.html", "%2e%2e/two/index.html", "index.html/x", "n" * 300],
    ids=lambda path: path[:30],
)
def test_a_released_build_has_its_own_origin_and_follows_no_link_out(
    service, settings, release, path
):
    release({"builds/one/index.html": "one", "builds/two/index.html": "two"})
    (settings.public_dir / "builds/one/out.html").symlink_to("../two/index.html")
    url = service.links.public("build:one")

    assert service.get(url).text == "one"
    assert service.get(url + path).text == "one"


def test_any_origin_may_read_the_current_snapshot(service, cabinet):
    url = f"{service.links.snapshot}/index.json"
    cabinet.public.put("index.json", b"[1]", content_type="application/json")
    first = service.get(url)
    cached = {"If-None-Match": first.headers["etag"]}

    assert first.headers["access-control-allow-origin"] == "*"
    assert first.headers["content-security-policy"] == "sandbox"
    assert service.get(url, headers=cached).status_code == 304

    cabinet.public.put("index.json", b"[2]", content_type="application/json")

    assert service.get(url, headers=cached).json() == [2]


def test_the_gallerys_pages_alone_are_free_of_the_sandbox(service, release):
    pages, inert = ["index.html", "runs/a.b/index.html"], ["media/index.html", "logo.svg"]
    release({f"gallery/{path}": path for path in pages + inert})

    def sandboxed(path):
        answer = service.get(service.links.gallery + path, follow_redirects=True)
        return "sandbox" in answer.raise_for_status().headers["content-security-policy"]

    assert not any(map(sandboxed, ["", "runs/a.b", *pages]))
    assert all(map(sandboxed, ["media", "media/", "media/index", *inert]))
    assert service.get("/public/gallery", follow_redirects=True).text == "index.html"


def test_the_gallery_and_the_snapshot_are_compressed_but_for_a_range(service, release):
    text = "0123456789" * 1000
    release({"gallery/a.js": text, "snapshot/a.glb": text})

    for url in ("/public/gallery/a.js", "/public/snapshot/a.glb"):
        whole, part = service.get(url), service.get(url, headers={"Range": "bytes=1000-"})
        assert (whole.headers["content-encoding"], whole.text) == ("gzip", text)
        assert (part.headers.get("content-encoding"), part.text) == (None, text[1000:])


def test_the_gallerys_redirects_and_404_page_hold_under_its_path(service, release):
    release({"gallery/runs/index.html": "runs", "gallery/404.html": "lost"})

    moved = service.get(service.links.gallery + "runs/index.html")
    lost = service.get(service.links.gallery + "runs/gone/")

    assert (moved.status_code, moved.next_request.url) == (308, service.links.gallery + "runs/")
    assert (lost.status_code, lost.text) == (404, "lost")
