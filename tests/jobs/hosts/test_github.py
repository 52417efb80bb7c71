"""Each way in which GitHub fails, at each call of a release."""

import math
import os
import subprocess
import time

import pytest

from jobs.hosts.git import git, init_bare
from jobs.hosts.github import LAG_RETRIES, GitHub
from jobs.hosts.interfaces import (
    Commit,
    HostError,
    HostRefusal,
    NotPermitted,
    RateLimited,
    RepositoryInfo,
)
from models.config.settings import Settings
from models.rules.publishing import Owner, describe_repository
from tests.support.released import read_folder, run_git

NAME = "tcab-sample"
OWNER = Owner("run-1", "0" * 12)
LISTING = RepositoryInfo(OWNER, describe_repository(OWNER, "A sample"))
CALLS = ["get", "create", "set_actions", "advertise", "receive", "update"]


@pytest.fixture
def host(overrides, monkeypatch):
    monkeypatch.setattr("jobs.hosts.github.pause", lambda seconds: None)
    host = GitHub(Settings())
    yield host
    host.close()


@pytest.fixture
def commit(tmp_path):
    script, git_dir = tmp_path / "script", tmp_path / "staged.git"
    script.write_text("commit refs/heads/main\ncommitter A <a@sample.invalid> 0 +0000\ndata 0\n")
    init_bare(git_dir)
    git(git_dir, "fast-import", stdin=script)
    return Commit(git_dir, git(git_dir, "rev-parse", "main"))


def release(host, commit):
    assert host.claim(NAME, LISTING)
    host.push(NAME, commit)
    host.present(NAME, LISTING, homepage="https://sample.invalid")


def assert_released(github, commit):
    [repository] = github.repositories.values()
    assert run_git("-C", repository.path, "rev-list", "--all").decode().split() == [commit.id]
    assert (repository.homepage, repository.pushed_with_actions) == (
        "https://sample.invalid",
        False,
    )


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("status", "kind"), [(500, HostError), (429, RateLimited)])
def test_passing_fault_is_told_apart_and_the_next_try_recovers(
    host, github, commit, call, status, kind
):
    github.fail(call, status)

    with pytest.raises(HostError) as raised:
        release(host, commit)
    release(host, commit)

    assert raised.type is kind
    assert_released(github, commit)


@pytest.mark.parametrize("call", ["create", "receive"])
def test_silence_times_out_and_the_next_try_recovers(host, github, commit, call):
    impatient = GitHub(Settings(lease_seconds=0.25))
    github.stall(call, after=True)

    with pytest.raises(HostError) as raised:
        release(impatient, commit)
    github.heal()
    release(host, commit)

    assert raised.type is HostError
    assert_released(github, commit)


@pytest.mark.parametrize("call", ["set_actions", "advertise", "receive"])
def test_403_after_creation_heals_itself(host, github, commit, call):
    github.fail(call, 403, times=LAG_RETRIES)

    release(host, commit)

    assert_released(github, commit)


@pytest.mark.parametrize(("call", "tries"), [("create", 1), ("advertise", LAG_RETRIES + 1)])
def test_lasting_403_is_a_refusal(host, github, commit, call, tries):
    github.fail(call, 403, times=math.inf)

    with pytest.raises(NotPermitted, match="GH_TOKEN"):
        release(host, commit)

    assert github.count(call) == tries


@pytest.mark.parametrize(
    ("headers", "message", "seconds"),
    [
        ({"Retry-After": "7", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1900"}, None, 7),
        ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1900"}, None, 900),
        ({"X-RateLimit-Remaining": "5", "X-RateLimit-Reset": "1900"}, "secondary rate limit", 60),
    ],
)
def test_rate_limit_lasts_as_long_as_github_says(
    host, github, monkeypatch, headers, message, seconds
):
    monkeypatch.setattr(time, "time", lambda: 1000)
    github.fail("create", 403, headers=headers, message=message)

    with pytest.raises(RateLimited) as raised:
        host.claim(NAME, LISTING)

    assert raised.value.seconds == seconds


def test_push_protection_is_not_retried(host, github, commit):
    github.reject_pushes("GH013: Repository rule violations found")

    with pytest.raises(HostRefusal, match="push protection"):
        release(host, commit)

    assert github.count("receive") == 1


@pytest.mark.parametrize("seen_at_first", [True, False])
def test_another_runs_repository_is_left_alone(host, github, seen_at_first):
    theirs = github.add_repository(
        NAME, description=describe_repository(Owner("run-11", "0" * 12), "A sample")
    )
    github.fail("get", 404, times=0 if seen_at_first else 2)

    assert not host.claim(NAME, LISTING)
    assert not host.withdraw(NAME, LISTING)

    assert (theirs.private, theirs.actions_enabled) == (False, True)


def test_nothing_is_pushed_while_a_policy_keeps_actions_on(host, github):
    github.fail("set_actions", 409, times=math.inf)

    with pytest.raises(HostRefusal, match="409"):
        host.claim(NAME, LISTING)
    github.repositories[NAME].actions_enabled = False

    assert host.claim(NAME, LISTING)


def test_token_is_in_no_argument_list_and_other_secrets_reach_no_program(
    host, github, commit, monkeypatch
):
    started, popen = [], subprocess.Popen

    def record(command, **options):
        started.append((command, options["env"]))
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", record)

    release(host, commit)

    [(command, environment)] = [each for each in started if "push" in each[0]]
    assert "Authorization" not in repr(command)
    assert github.token not in repr(started) + repr(read_folder(commit.git_dir))
    assert os.environ["CLOUDFLARE_API_TOKEN"] not in repr(environment)


def test_check_names_what_the_token_lacks(host, github):
    assert "git version" in host.check()
    github.scopes = "repo"
    with pytest.raises(HostRefusal, match="scopes to GH_TOKEN: workflow"):
        host.check()
    github.token = "another"
    with pytest.raises(HostRefusal, match="401"):
        host.check()
