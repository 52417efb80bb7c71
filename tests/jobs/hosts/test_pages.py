"""Each way in which Pages fails. wrangler is started only where it takes part in the failure."""

import math
from datetime import timedelta

import pytest

from jobs.hosts.interfaces import HostError, HostRefusal, NotPermitted, RateLimited
from jobs.hosts.pages import Pages
from jobs.redaction.scrubber import Scrubber
from jobs.release.files import StagedFiles
from models.common.clock import now
from models.config.settings import Settings
from models.rules.reports import ReleasedFile
from tests.support.standins.cloudflare import PROJECT

BRANCH = "7c1e04aa-52d0-4b7e-9f11-0a6c3d9e8b21"
DIGEST = "ab" * 32


@pytest.fixture
def open_pages(overrides, tmp_path):
    opened = []

    def open_pages(project=PROJECT, **settings):
        opened.append(Pages(Settings(data_dir=tmp_path / "data", **settings), project))
        return opened[-1]

    yield open_pages
    for host in opened:
        host.close()


@pytest.fixture
def deploy(open_pages, tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/index.html").write_text("<p>Play")

    def deploy(branch=BRANCH, **options):
        return open_pages(**options).deploy(
            tmp_path / "build", branch=branch, digest=DIGEST, mark="A mark", reuse_since=now()
        )

    return deploy


@pytest.mark.parametrize("call", ["get_project", "list"])
@pytest.mark.parametrize(
    ("status", "kind"), [(500, HostError), (429, RateLimited), (403, NotPermitted)]
)
def test_api_faults_are_told_apart(deploy, cloudflare, call, status, kind):
    cloudflare.fail(call, status)

    with pytest.raises(HostError) as raised:
        deploy()

    assert raised.type is kind
    assert cloudflare.deployments == {}


@pytest.mark.parametrize(
    ("status", "kind"), [(500, HostError), (429, RateLimited), (403, HostRefusal)]
)
def test_faults_that_wrangler_meets_are_told_apart(deploy, cloudflare, status, kind):
    cloudflare.fail("upload_token", status, times=math.inf)

    with pytest.raises(HostError) as raised:
        deploy()

    assert raised.type is kind
    assert cloudflare.token not in str(raised.value)


def test_silence_times_out(deploy, cloudflare):
    cloudflare.stall("get_project")

    with pytest.raises(HostError, match="did not answer"):
        deploy(lease_seconds=0.1)


def test_unfinished_deployment_is_not_taken_for_a_success(deploy, cloudflare):
    cloudflare.next_statuses.append("active")

    with pytest.raises(HostError, match="did not finish"):
        deploy(lease_seconds=0.5)


def test_finished_deployment_of_the_same_content_is_reused(deploy, cloudflare):
    same = {"commit_hash": DIGEST[:40]}
    cloudflare.add_deployment(BRANCH, form=same, status="failure")
    cloudflare.add_deployment(BRANCH, form={"commit_hash": "cd" * 20})
    cloudflare.add_deployment(BRANCH + "-2", form=same)
    finished = cloudflare.add_deployment(BRANCH, form=same)

    assert deploy().links == (finished.url, finished.alias)
    assert cloudflare.count("create") == 0


@pytest.mark.parametrize(
    ("options", "said"), [({"project": "absent"}, "404"), ({"branch": "main"}, "production")]
)
def test_missing_project_and_production_branch_are_refused(deploy, options, said):
    with pytest.raises(HostRefusal, match=said):
        deploy(**options)


def test_finding_reads_every_page_and_leaves_out_a_branch_with_the_same_alias(
    open_pages, cloudflare
):
    made = [cloudflare.add_deployment(BRANCH + end) for _ in range(30) for end in ("-2", "")]
    assert made[0].alias == made[1].alias

    found = open_pages().find([BRANCH])

    assert sorted(each.id for each in found) == sorted(each.id for each in made[1::2])


def test_deployments_from_before_the_run_are_not_read(open_pages, cloudflare):
    for _ in range(100):
        cloudflare.add_deployment("earlier", created_on=now() - timedelta(hours=1))

    assert open_pages().find([BRANCH], since=now()) == []

    assert cloudflare.count("list") == 1


@pytest.mark.parametrize(("count", "breaches"), [(20_000, 0), (20_001, 1)])
def test_too_many_files_are_a_breach(open_pages, count, breaches):
    manifest = StagedFiles("build", Scrubber(), files=[ReleasedFile("build", "a", 1)] * count)

    assert len(manifest.find_breaches(open_pages())) == breaches


def test_check_finds_wrangler_or_says_to_install_it(open_pages, monkeypatch, tmp_path):
    assert "wrangler 4." in open_pages().check()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HostRefusal, match="wrangler is not installed"):
        open_pages().check()
