"""Reference builds, on the embedded host."""

import secrets
from urllib.parse import urlsplit

import pytest

from models.formats.lockfile import LOCKFILE, read_reference_builds


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


@pytest.fixture
def deployed(settings):
    builds = settings.public_dir / "builds"
    return lambda url: contents(builds / urlsplit(url).hostname.removesuffix(".localhost"))


def test_only_the_output_is_deployed_and_only_the_lockfile_changes(
    checkout, write_site, publish, deployed
):
    write_site()
    before = contents(checkout)

    url = publish("orbit").url

    assert deployed(url) == {"index.html": "base v1.2.0\ninstalled\n"}
    assert read_reference_builds(checkout, "local") == {("orbit", "v1.2.0", "base"): url}
    after = contents(checkout)
    del after[str(LOCKFILE)]
    assert after == before


def test_output_left_by_an_earlier_build_is_not_deployed(write_site, publish, deployed):
    stale = write_site(base="mkdir out; echo new > out/index.html") / "reference-impl/base/dist"
    stale.mkdir()
    (stale / "index.html").write_text("old")

    assert deployed(publish("orbit").url) == {"index.html": "new\n"}


def test_build_sees_its_tools_settings_but_no_credential(
    write_site, publish, deployed, monkeypatch
):
    hidden = ["CLOUDFLARE_API_TOKEN", "GH_TOKEN", "TCAB_R2_ACCESS_KEY_ID", "OPENAI_API_KEY"]
    for name in hidden:
        monkeypatch.setenv(name, secrets.token_hex(20))
    monkeypatch.setenv("NODE_ENV", "production")
    write_site(base="mkdir dist; env | cut -d= -f1 > dist/index.html")

    seen = deployed(publish("orbit").url)["index.html"].split()

    assert "NODE_ENV" in seen
    assert set(seen).isdisjoint(hidden)


def test_keys_server_code_and_links_do_not_leave(write_site, publish, deployed):
    key = f"sk-proj-{secrets.token_hex(24)}"
    write_site(
        base=f"mkdir dist; cd dist; echo {key} > index.html; echo code > _worker.js\n"
        "ln -s ../build.sh file-link; ln -s .. folder-link"
    )

    result = publish("orbit")

    assert deployed(result.url) == {"index.html": "[REDACTED]\n"}
    assert [found.path for found in result.redacted + result.withheld] == [
        "index.html",
        "_worker.js",
    ]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo no compiler; exit 2", "`sh build.sh` exited with status 2.\nno compiler"),
        ("mkdir dist", "no files in any of dist, build, out"),
        ("echo sk-proj-$(od -An -N24 -tx1 /dev/urandom | tr -d ' \\n'); false", "[REDACTED]"),
    ],
)
def test_failed_build_says_why_and_records_nothing(checkout, write_site, publish, script, said):
    write_site(base=script)

    assert said in publish("orbit").error
    assert not (checkout / LOCKFILE).exists()


def test_damaged_lockfile_is_kept_and_stops_the_deployment(checkout, settings, write_site, publish):
    write_site()
    (checkout / LOCKFILE).write_text("<<<<<<< ours")

    assert LOCKFILE.name in publish("orbit").error
    assert (checkout / LOCKFILE).read_text() == "<<<<<<< ours"
    assert not settings.public_dir.exists()


def test_prod_without_credentials_never_falls_back(
    checkout, settings, write_site, publish, cloudflare
):
    write_site()

    result = publish("orbit", "prod", changes={"cloudflare_api_base_url": cloudflare.url})

    assert "CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID" in result.error
    assert not (checkout / LOCKFILE).exists()
    assert not settings.public_dir.exists()


@pytest.mark.parametrize("env", ["local", "prod"])
def test_dry_run_builds_and_scrubs_but_sends_nothing(
    checkout, settings, write_site, publish, cloudflare, env
):
    write_site(base="mkdir dist; touch dist/index.html dist/_headers")

    result = publish(
        "orbit", env, dry_run=True, changes={"cloudflare_api_base_url": cloudflare.url}
    )

    assert (result.error, [found.path for found in result.withheld]) == (None, ["_headers"])
    assert not (checkout / LOCKFILE).exists()
    assert not settings.public_dir.exists()
