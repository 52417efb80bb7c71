"""Each way in which GitHub fails, at each call of a release."""

import math
import os
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import httpx
import pytest

from jobs.context import open_hosts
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
from models.publishing.rate_limits import take_write_turn
from models.rules.publishing import Owner, describe_repository, find_owner
from tests.support.released import read_folder, run_git
from tests.support.standins.github import ORG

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


def make_commit(folder, seconds):
    script, git_dir = folder / "script", folder / f"staged-{seconds}.git"
    author = f"A <a@sample.invalid> {seconds} +0000"
    script.write_text(f"commit refs/heads/main\ncommitter {author}\ndata 0\n")
    init_bare(git_dir)
    git(git_dir, "fast-import", stdin=script)
    return Commit(git_dir, git(git_dir, "rev-parse", "main"))


@pytest.fixture
def commit(tmp_path):
    return make_commit(tmp_path, 0)


@pytest.fixture
def next_commit(tmp_path):
    return make_commit(tmp_path, 1)


def release(host, commit):
    assert host.claim(NAME, LISTING, commit)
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
    host, github, commit, monkeypatch, headers, message, seconds
):
    monkeypatch.setattr(time, "time", lambda: 1000)
    github.fail("create", 403, headers=headers, message=message)

    with pytest.raises(RateLimited) as raised:
        host.claim(NAME, LISTING, commit)

    assert raised.value.seconds == seconds


def test_push_protection_is_not_retried(host, github, commit):
    github.reject_pushes("GH013: Repository rule violations found")

    with pytest.raises(HostRefusal, match="push protection"):
        release(host, commit)

    assert github.count("receive") == 1


@pytest.mark.parametrize("seen_at_first", [True, False])
def test_another_runs_repository_is_left_alone(host, github, commit, seen_at_first):
    theirs = github.add_repository(
        NAME, description=describe_repository(Owner("run-11", "0" * 12), "A sample")
    )
    github.fail("get", 404, times=0 if seen_at_first else 2)

    assert not host.claim(NAME, LISTING, commit)
    assert not host.withdraw(NAME, LISTING)

    assert (theirs.private, theirs.actions_enabled) == (False, True)


def test_nothing_is_pushed_while_a_policy_keeps_actions_on(host, github, commit):
    github.fail("set_actions", 409, times=math.inf)

    with pytest.raises(HostRefusal, match="409"):
        host.claim(NAME, LISTING, commit)
    github.repositories[NAME].actions_enabled = False

    assert host.claim(NAME, LISTING, commit)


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


@pytest.mark.parametrize("membership", [None, {"state": "pending", "role": "member"}])
def test_check_refuses_a_token_from_outside_the_organization(host, github, membership):
    github.membership = membership

    with pytest.raises(HostRefusal, match="not a member of sample-org"):
        host.check()


def test_check_says_what_it_could_not_confirm(host, github):
    assert "is an owner of" in host.check()
    github.membership["role"] = "member"
    assert "must let members change" in host.check()
    github.fail("get_membership", 403, message="Resource not accessible by integration")
    assert "may not read its own membership" in host.check()
    github.fail("get_membership", 403, message="Resource protected by SAML enforcement")
    with pytest.raises(NotPermitted, match="SAML"):
        host.check()


@pytest.mark.parametrize("status", [400, 403, 422, 429, 500])
def test_the_creation_throttle_is_a_limit_of_its_own_on_any_status(host, github, commit, status):
    github.creations_left, github.throttle_status = 0, status

    with pytest.raises(RateLimited) as raised:
        host.claim(NAME, LISTING, commit)

    assert (raised.value.host, raised.value.grows) == (GitHub.creation_limit, True)


def test_a_withdrawal_waits_for_an_earlier_operation(host, github, commit):
    release(host, commit)
    github.busy_updates = LAG_RETRIES + 2

    with pytest.raises(HostError, match="still in progress") as raised:
        host.withdraw(NAME, LISTING)
    host.withdraw(NAME, LISTING)

    assert not isinstance(raised.value, HostRefusal)
    assert github.repositories[NAME].private


def test_an_archived_repository_is_withdrawn_and_released_again(host, github, commit):
    release(host, commit)
    repository = github.repositories[NAME]

    repository.archived = True
    assert host.withdraw(NAME, LISTING)
    assert repository.private

    repository.archived = True
    release(host, commit)
    assert repository.serves(commit.id)


def test_a_repository_that_somebody_renamed_is_still_withdrawn(host, github, commit):
    release(host, commit)
    url, headers = f"{github.url}/repos/{ORG}/{NAME}", {"Authorization": f"Bearer {github.token}"}
    httpx.patch(url, json={"name": "tennis"}, headers=headers).raise_for_status()

    assert host.withdraw(NAME, LISTING)

    assert github.repositories["tennis"].private


@pytest.mark.parametrize("was_withdrawn", [False, True])
def test_a_replaced_commit_stays_in_a_private_repository(
    host, github, commit, next_commit, was_withdrawn
):
    release(host, commit)
    old = github.repositories[NAME]
    if was_withdrawn:
        host.withdraw(NAME, LISTING)

    release(host, next_commit)
    release(host, next_commit)

    new = github.repositories[NAME]
    assert list(github.repositories) == [f"replaced-{old.id}-{NAME}", NAME]
    assert (old.private, new.serves(commit.id), new.serves(next_commit.id)) == (True, False, True)


def test_a_replaced_repository_is_not_the_runs_though_its_name_leads_there(
    host, github, commit, next_commit, tmp_path
):
    release(host, commit)
    old, noted = github.repositories[NAME], replace(LISTING, noted_name=NAME)
    github.fail("create", 500)
    with pytest.raises(HostError):
        host.claim(NAME, noted, next_commit)

    with pytest.raises(NotPermitted):
        host.present(NAME, noted, homepage=None)
    assert old.private
    old.private = False
    assert not host.is_public(NAME, noted)
    assert [find_owner(each.description) for each in host.list_public()] == [None]

    assert host.claim(NAME, noted, next_commit)
    host.fetch(NAME, tmp_path / "empty.git")
    assert git(tmp_path / "empty.git", "rev-list", "--all") == ""


def test_a_push_never_goes_over_another_commit(host, github, commit, next_commit):
    release(host, commit)

    with pytest.raises(HostError) as raised:
        host.push(NAME, next_commit)

    assert raised.type is HostError
    assert_released(github, commit)


def test_every_write_takes_a_turn_and_only_a_removal_goes_first(
    cabinet, github, commit, monkeypatch
):
    turns = []

    def take(db, host, gap_seconds, *, is_removal):
        turns.append((gap_seconds, is_removal))
        return take_write_turn(db, host, 0, is_removal=is_removal)

    monkeypatch.setattr("jobs.hosts.github.take_write_turn", take)
    monkeypatch.setattr("jobs.hosts.github.pause", lambda seconds: None)
    with closing(open_hosts(Settings(), cabinet.db)) as hosts:
        release(hosts.source, commit)
        hosts.source.withdraw(NAME, LISTING)

    assert turns == [(1, False)] * 3 + [(1, True)]
    assert sum(map(github.count, ["create", "set_actions", "update"])) == len(turns)
