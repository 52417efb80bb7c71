"""Source on GitHub: its REST API for the repository, and git over HTTP for the commit."""

import base64
import math
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import httpx

from jobs.hosts.api import UNSTATED_WAIT_SECONDS, HostApi
from jobs.hosts.git import check_git, init_bare, try_git
from jobs.hosts.interfaces import (
    BRANCH,
    Commit,
    HostError,
    HostLimits,
    HostRefusal,
    NotPermitted,
    RateLimited,
    Repository,
    RepositoryInfo,
)
from jobs.hosts.programs import error_output
from jobs.lease import pause
from models.common.clock import now
from models.common.limits import GIB, MIB
from models.config.settings import Settings
from models.database.connection import Database
from models.publishing.rate_limits import find_rate_limit, take_write_turn
from models.rules.publishing import REPOSITORY_CHARACTERS

LAG_RETRIES = 4

_PAGE_SIZE = 100
_SCOPES = {"repo", "workflow"}
_ANY_FAILURE = range(400, 600)
# A run's own repository has a name that starts with `tcab-`.
_REPLACED_NAME = re.compile(r"replaced-\d+-")
_ADVICE = (
    "Check TCAB_GITHUB_ORG, and that GH_TOKEN is valid and may create, administer and push to "
    "that organization's repositories, workflow files included. An organization may let only its "
    "owners change a repository's visibility."
)

T = TypeVar("T")


class _Busy(HostError):
    """An earlier operation on the repository has yet to end."""


class GitHub:
    """Workers pace their writes through `db`. A check writes nothing, and needs none."""

    name = "GitHub"
    creation_limit = "GitHub repository creation"
    limits = HostLimits(file_bytes=100 * MIB, pack_bytes=2 * GIB)

    def __init__(self, settings: Settings, db: Database | None = None) -> None:
        self._db = db
        self._org = settings.github_org
        self._gap_seconds = settings.lease_seconds / 30
        self._settle_seconds = settings.lease_seconds / 15
        self._timeout_seconds = settings.timeout_seconds
        self._api = HostApi(
            self.name,
            settings.github_api_url,
            settings.github_token,
            advice=_ADVICE,
            timeout_seconds=self._timeout_seconds,
        )

    def check(self) -> str:
        response = self._api.call("GET", f"/orgs/{self._org}")
        # Only a classic token lists its scopes.
        scopes = response.headers.get("x-oauth-scopes")
        if scopes is not None and (missing := _SCOPES - set(re.split(r",\s*", scopes))):
            raise HostRefusal(f"Add these scopes to GH_TOKEN: {', '.join(sorted(missing))}.")
        return f"{self._check_membership()}; {check_git()}"

    def claim(self, name: str, listing: RepositoryInfo, commit: Commit) -> str | None:
        repository = self._find(name)
        if _is_owned(repository, listing) and self._through_lag(
            lambda: self._holds_another_commit(repository, commit)
        ):
            self._set_aside(repository, listing)
            repository = None
        repository = repository or self._create(name, listing)
        if not _is_owned(repository, listing):
            return None
        self._unarchive(repository)
        self._through_lag(lambda: self._turn_actions_off(repository))
        return _describe(repository).id

    def push(self, name: str, commit: Commit) -> None:
        # Never forced, since a commit that was pushed over can still be fetched by its id.
        refspec = f"{commit.id}:refs/heads/{BRANCH}"
        self._through_lag(
            lambda: self._transfer(commit.git_dir, "push", self._get(name)["clone_url"], refspec)
        )

    def fetch(self, name: str, git_dir: Path) -> None:
        if repository := self._find(name):
            init_bare(git_dir)
            if self._list_branches(repository, git_dir):
                self._transfer(git_dir, "fetch", repository["clone_url"], f"{BRANCH}:{BRANCH}")

    def present(self, name: str, listing: RepositoryInfo, *, homepage: str | None) -> str:
        repository = self._through_lag(lambda: self._get(name))
        wanted = {"private": False, "description": listing.description, "homepage": homepage or ""}
        found = repository | {"homepage": repository["homepage"] or ""}
        if changes := {key: value for key, value in wanted.items() if found[key] != value}:
            self._update(repository, changes)
        return str(repository["html_url"])

    def withdraw(self, name: str, listing: RepositoryInfo) -> bool:
        repository = self._find(name)
        if not _is_owned(repository, listing) and name == listing.noted_name:
            repository = self._find_moved(listing)
        if not _is_owned(repository, listing):
            return False
        self._hide(repository)
        return True

    def is_public(self, name: str, listing: RepositoryInfo) -> bool:
        found = self._find(name)
        return _is_owned(found, listing) and not found["private"]

    def list_public(self) -> Iterator[Repository]:
        for number in count(1):
            options = {
                "type": "public",
                "sort": "full_name",
                "per_page": _PAGE_SIZE,
                "page": number,
            }
            page = self._api.read(self._api.call("GET", f"/orgs/{self._org}/repos", params=options))
            yield from map(_describe, page)
            if len(page) < _PAGE_SIZE:
                return

    def close(self) -> None:
        self._api.close()

    def _check_membership(self) -> str:
        """GitHub describes an organization to anybody, so that alone proves nothing."""
        response = self._api.call("GET", f"/user/memberships/orgs/{self._org}", allow=[403, 404])
        if response.status_code == 403:
            # An app's token has no user, and a fine-grained one may lack this permission.
            if "not accessible by" not in response.text:
                raise self._api.failure(response)
            return f"the token is valid, but may not read its own membership of {self._org}"
        membership = self._api.read(response) if response.is_success else {}
        if membership.get("state") != "active":
            raise HostRefusal(
                f"The user of GH_TOKEN is not a member of {self._org}. Check TCAB_GITHUB_ORG, or "
                "invite the user and accept the invitation."
            )
        if membership["role"] == "admin":
            return f"the token's user is an owner of {self._org}"
        return (
            f"the token's user is a member of {self._org}, which must let members change a "
            "repository's visibility"
        )

    def _get(self, name: str) -> Any:
        if repository := self._find(name):
            return repository
        raise NotPermitted(f"GitHub shows no repository {self._org}/{name}. {_ADVICE}")

    def _find(self, name: str) -> Any:
        """A name leads to the repository that last had it, which may be one that was set aside."""
        return self._look_up(f"/repos/{self._org}/{name}")

    def _find_moved(self, listing: RepositoryInfo) -> Any:
        """Find the run's repository when its name no longer leads there. None if it is deleted."""
        found = self._look_up(f"/repositories/{listing.noted_id}") if listing.noted_id else None
        if found is None:
            # A wrong address or organization gives 404 too, which must not pass for a deletion.
            self._api.call("GET", f"/orgs/{self._org}")
        return found

    def _look_up(self, path: str) -> Any:
        response = self._api.call("GET", path, allow=[404])
        found = self._api.read(response) if response.is_success else None
        return None if found and _REPLACED_NAME.match(found["name"]) else found

    def _create(self, name: str, listing: RepositoryInfo) -> Any:
        """Return the repository of that name, whoever made it. None if we may not see it."""
        self._check_not_limited(self.creation_limit)
        wanted = {"name": name, "description": listing.description, "private": False}
        wanted |= dict.fromkeys(("has_issues", "has_projects", "has_wiki"), False)
        response = self._write("POST", f"/orgs/{self._org}/repos", wanted)
        if response.is_success:
            pause(self._settle_seconds)
            return self._api.read(response)
        failure = self._api.failure(response)
        if "too many repositories" in response.text.lower():
            seconds = failure.seconds if isinstance(failure, RateLimited) else UNSTATED_WAIT_SECONDS
            raise RateLimited(self.creation_limit, seconds, grows=True)
        errors = self._api.read(response).get("errors", []) if response.status_code == 422 else []
        if not any(isinstance(each, dict) and each.get("field") == "name" for each in errors):
            raise failure
        try:
            return self._through_lag(lambda: self._get(name))
        except NotPermitted:
            return None

    def _list_branches(self, repository: Any, git_dir: Path) -> dict[str, str]:
        listed = self._transfer(git_dir, "ls-remote", repository["clone_url"], "refs/heads/*")
        heads = re.findall(r"^(\w+)\trefs/heads/(.+)$", listed, re.MULTILINE)
        return {branch: commit_id for commit_id, branch in heads}

    def _holds_another_commit(self, repository: Any, commit: Commit) -> bool:
        branches = self._list_branches(repository, commit.git_dir)
        if BRANCH in branches:
            return branches[BRANCH] != commit.id
        return any(each != commit.id for each in branches.values())

    def _set_aside(self, repository: Any, listing: RepositoryInfo) -> None:
        """Free the repository's name. It is hidden first, since nothing looks for it afterwards."""
        self._hide(repository)
        name = f"replaced-{repository['id']}-{repository['name']}"[:REPOSITORY_CHARACTERS]
        description = (
            f"A replaced release of {listing.owner.run_id}. Keep it private, or delete it."
        )
        self._update(repository, {"name": name, "description": description})

    def _hide(self, repository: Any) -> None:
        if not repository["private"]:
            self._update(repository, {"private": True}, is_removal=True)

    def _update(
        self, repository: Any, changes: dict[str, object], *, is_removal: bool = False
    ) -> None:
        self._unarchive(repository, is_removal=is_removal)
        self._patch(repository, changes, is_removal=is_removal)

    def _unarchive(self, repository: Any, *, is_removal: bool = False) -> None:
        """An archived repository refuses every other change."""
        if repository["archived"]:
            self._patch(repository, {"archived": False}, is_removal=is_removal)

    def _patch(self, repository: Any, changes: dict[str, object], *, is_removal: bool) -> None:
        def send() -> None:
            path = f"/repos/{repository['full_name']}"
            response = self._write("PATCH", path, changes, is_removal=is_removal)
            if response.status_code == 422 and "in progress" in response.text:
                raise _Busy(f"An earlier operation on GitHub's {path} is still in progress.")
            if not response.is_success:
                raise self._api.failure(response)

        self._through_lag(send, passing=_Busy)
        repository.update(changes)

    def _turn_actions_off(self, repository: Any) -> None:
        path = f"/repos/{repository['full_name']}/actions/permissions"
        response = self._write("PUT", path, {"enabled": False})
        # An organization's policy can fix the setting, which is fine if it is fixed to off.
        is_fixed = response.status_code == 409
        if is_fixed and not self._api.read(self._api.call("GET", path))["enabled"]:
            return
        if not response.is_success:
            raise self._api.failure(response)

    def _write(
        self, method: str, path: str, body: object, *, is_removal: bool = False
    ) -> httpx.Response:
        """Wait for a turn among all workers, and return the answer even if it is a failure."""
        while self._db:
            turn = take_write_turn(self._db, self.name, self._gap_seconds, is_removal=is_removal)
            pause(turn.wait_seconds)
            self._check_not_limited(self.name)
            if turn.is_granted:
                break
        return self._api.call(method, path, json=body, allow=_ANY_FAILURE)

    def _check_not_limited(self, limit: str) -> None:
        """Another worker may have met the limit since this job began."""
        if self._db and (until := find_rate_limit(self._db, limit)):
            raise RateLimited(limit, (until - now()).total_seconds())

    def _transfer(self, git_dir: Path, command: str, url: str, refspec: str) -> str:
        credentials = base64.b64encode(f"x-access-token:{self._api.token}".encode()).decode()
        config = {
            "http.extraHeader": f"Authorization: Basic {credentials}",
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(math.ceil(self._timeout_seconds)),
        }
        outcome = try_git(git_dir, command, "--quiet", "--", url, refspec, config=config)
        if outcome.returncode:
            raise _push_failure(error_output(outcome))
        return outcome.stdout.decode(errors="replace")

    def _through_lag(self, call: Callable[[], T], passing: type[HostError] = NotPermitted) -> T:
        """Try again while a change, such as a creation, has yet to reach all GitHub's servers."""
        for retry in range(LAG_RETRIES):
            try:
                return call()
            except passing:
                pause(self._settle_seconds * 2**retry)
        return call()


def _describe(repository: Any) -> Repository:
    return Repository(str(repository["id"]), repository["name"], repository["description"])


def _is_owned(repository: Any, listing: RepositoryInfo) -> bool:
    return repository is not None and listing.owns(_describe(repository))


def _push_failure(said: str) -> HostError:
    if "GH013" in said:
        return HostRefusal(
            "GitHub's push protection or a repository rule refused the push. If it found a key, "
            f"revoke it, give it to `tcab redact`, and publish again.\n{said}"
        )
    if re.search(r"GH0\d\d|refusing to allow|could not read Username|Authentication failed", said):
        return HostRefusal(f"GitHub refused the push. {_ADVICE}\n{said}")
    if re.search(r"(error:|HTTP) 429|rate limit", said, re.IGNORECASE):
        return RateLimited(GitHub.name, UNSTATED_WAIT_SECONDS, grows=True)
    if re.search(r"(error:|HTTP) 40[34]|repository '.*' not found", said):
        return NotPermitted(f"GitHub did not permit the push. {_ADVICE}\n{said}")
    return HostError(f"The push to GitHub failed. Check the network and its status page.\n{said}")
