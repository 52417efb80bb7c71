import io
import subprocess
import zipfile
from urllib.parse import urljoin

import pytest

from models.common import limits
from tests.support.markup import Page

pytestmark = pytest.mark.slow

SCRIPT = "\"'></pre></title><script>ran=1</script><img src=x onerror=ran=1>"
FILES = {
    "README.md": b"# Rally\n",
    ".gitattributes": b"* export-ignore export-subst text eol=crlf\n",
    "src/index.html": SCRIPT.encode(),
    "src/deep/-n *?#&%41+\t\n模.js": b"$Format:%H$\n\tif (a) \xe2\x80\xae{ \x1b[2J\xff",
    ":(top)<img src=x onerror=ran=1>.svg": b"<svg onload='ran=1'/>",
    "sound.bin": b"\0\1\2",
    "empty": b"",
    "long.txt": "é".encode() * limits.SOURCE_PAGE_BYTES,
}


def git(repository, *arguments, given=b""):
    command = ["git", f"--git-dir={repository}", *arguments]
    return subprocess.run(command, input=given, check=True, capture_output=True).stdout.decode()


@pytest.fixture
def repository(settings):
    return settings.public_dir / "source/game.git"


@pytest.fixture
def url(service, repository):
    repository.mkdir(parents=True)
    git(repository, "init", "--bare")
    script = b"commit refs/heads/main\ncommitter s <s@example.org> 0 +0000\ndata 0\n"
    for path, data in FILES.items():
        name = path.replace("\n", "\\n").encode()
        script += b'M 100644 inline "%s"\ndata %d\n%s\n' % (name, len(data), data)
    git(repository, "fast-import", given=script)
    return service.links.public("source:game")


def test_links_lead_to_every_file_as_text_and_as_a_download(service, url):
    reached, downloads, text = [url], [], ""
    for address in reached:
        answer = service.get(address).raise_for_status()
        assert answer.headers["cache-control"] == "no-store"
        assert answer.headers["content-security-policy"].startswith("sandbox")
        if "/raw?" in address:
            assert answer.headers["content-type"] == "application/octet-stream"
            assert answer.headers["content-disposition"].startswith("attachment;")
            downloads.append(answer.content)
            continue
        page = Page(answer)
        assert not {"script", "onerror", "onload"} & {
            name for tag, attributes in page.elements for name in (tag, *attributes)
        }
        text += page.text
        links = {urljoin(address, link) for link in page.values("a", "href") if "?path=" in link}
        reached += links - set(reached)

    assert sorted(downloads) == sorted(FILES.values())
    assert SCRIPT in text
    assert "if (a) \\u202e{ \\x1b[2J\ufffd" in text
    assert text.count("This file is not text") == text.count("Only the start") == 1
    for sheet in page.values("link", "href"):
        service.get(urljoin(url, sheet)).raise_for_status()


def test_the_archive_has_every_file_whatever_its_attributes_say(service, url):
    archive = zipfile.ZipFile(io.BytesIO(service.get(f"{url}/archive.zip").content))

    files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    assert files == {f"game/{path}": data for path, data in FILES.items()}


def test_only_the_released_commits_files_can_be_asked_for(service, url, repository, subtests):
    replaced = git(repository, "hash-object", "-w", "--stdin", given=b"a key").strip()
    paths = [
        replaced,
        f"x-g{replaced}",
        "../config",
        "/etc",
        "src/",
        "*",
        "--help",
        "\0",
        "n" * 5000,
    ]

    for path in paths:
        with subtests.test(repr(path[:20])):
            for address in (url, f"{url}/raw"):
                assert service.get(address, params={"path": path}).status_code == 404

    git(repository, "update-ref", "-d", "refs/heads/main")
    assert service.get(url).status_code == service.get(f"{url}/archive.zip").status_code == 404
