"""Source on GitHub: its REST API for the repository, and git over HTTP for the commit."""

import base64
import math
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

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
    RepositoryInfo,
)
from jobs.hosts.programs import error_output
from jobs.lease import pause
from models.common.limits import GIB, MIB
from models.config.settings import Settings

LAG_RETRIES = 4

_PAGE_SIZE = 100
_SCOPES = {"repo", "workflow"}
_ADVICE = (
    "Check TCAB_GITHUB_ORG, and that GH_TOKEN is valid and may create, administer and push to "
    "that organization's repositories, workflow files included."
)

T = TypeVar("T")


class GitHub:
    name = "GitHub"
    limits = HostLimits(file_bytes=100 * MIB, pack_bytes=2 * GIB)

    def __init__(self, settings: Settings) -> None:
        self._org = settings.github_org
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
        return f"the token reaches the organization {self._org}; {check_git()}"

    def claim(self, name: str, listing: RepositoryInfo) -> bool:
        repository = self._find(name) or self._create(name, listing)
        if not (repository and listing.owns(name, repository["description"])):
            return False
        self._through_lag(lambda: self._turn_actions_off(name))
        return True

    def push(self, name: str, commit: Commit) -> None:
        refspec = f"+{commit.id}:refs/heads/{BRANCH}"
        self._through_lag(
            lambda: self._transfer(commit.git_dir, "push", self._get(name)["clone_url"], refspec)
        )

    def fetch(self, name: str, git_dir: Path) -> None:
        if repository := self._find(name):
            init_bare(git_dir)
            self._transfer(git_dir, "fetch", repository["clone_url"], BRANCH)

    def present(self, name: str, listing: RepositoryInfo, *, homepage: str | None) -> str:
        repository = self._through_lag(lambda: self._get(name))
        wanted = {"private": False, "description": listing.description, "homepage": homepage or ""}
        found = repository | {"homepage": repository["homepage"] or ""}
        if changes := {key: value for key, value in wanted.items() if found[key] != value}:
            self._api.call("PATCH", self._path(name), json=changes)
        return str(repository["html_url"])

    def withdraw(self, name: str, listing: RepositoryInfo) -> bool:
        repository = self._find(name)
        if not (repository and listing.owns(name, repository["description"])):
            return False
        if not repository["private"]:
            self._api.call("PATCH", self._path(name), json={"private": True})
        return True

    def is_public(self, name: str, listing: RepositoryInfo) -> bool:
        found = self._find(name)
        return bool(found and not found["private"] and listing.owns(name, found["description"]))

    def list_public(self) -> Iterator[tuple[str, str | None]]:
        for number in count(1):
            options = {
                "type": "public",
                "sort": "full_name",
                "per_page": _PAGE_SIZE,
                "page": number,
            }
            page = self._api.read(self._api.call("GET", f"/orgs/{self._org}/repos", params=options))
            yield from ((each["name"], each["description"]) for each in page)
            if len(page) < _PAGE_SIZE:
                return

    def close(self) -> None:
        self._api.close()

    def _path(self, name: str) -> str:
        return f"/repos/{self._org}/{name}"

    def _get(self, name: str) -> Any:
        return self._api.read(self._api.call("GET", self._path(name)))

    def _find(self, name: str) -> Any:
        response = self._api.call("GET", self._path(name), allow=[404])
        return self._api.read(response) if response.is_success else None

    def _create(self, name: str, listing: RepositoryInfo) -> Any:
        """Return the repository of that name, whoever made it. None if we may not see it."""
        wanted = {"name": name, "description": listing.description, "private": False}
        wanted |= dict.fromkeys(("has_issues", "has_projects", "has_wiki"), False)
        response = self._api.call("POST", f"/orgs/{self._org}/repos", json=wanted, allow=[422])
        answer = self._api.read(response)
        if response.is_success:
            pause(self._settle_seconds)
            return answer
        if not any(
            isinstance(e, dict) and e.get("field") == "name" for e in answer.get("errors", [])
        ):
            raise self._api.failure(response)
        try:
            return self._through_lag(lambda: self._get(name))
        except NotPermitted:
            return None

    def _turn_actions_off(self, name: str) -> None:
        path = f"{self._path(name)}/actions/permissions"
        response = self._api.call("PUT", path, json={"enabled": False}, allow=[409])
        # An organization's policy can fix the setting, which is fine if it is fixed to off.
        if not response.is_success and self._api.read(self._api.call("GET", path))["enabled"]:
            raise self._api.failure(response)

    def _transfer(self, git_dir: Path, command: str, url: str, refspec: str) -> None:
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

    def _through_lag(self, call: Callable[[], T]) -> T:
        """A new repository's permissions take a moment to reach all of GitHub's servers."""
        for retry in range(LAG_RETRIES):
            try:
                return call()
            except NotPermitted:
                pause(self._settle_seconds * 2**retry)
        return call()


def _push_failure(said: str) -> HostError:
    if "GH013" in said:
        return HostRefusal(
            "GitHub's push protection or a repository rule refused the push. If it found a key, "
            f"revoke it, give it to `tcab redact`, and publish again.\n{said}"
        )
    if re.search(r"GH0\d\d|refusing to allow|could not read Username|Authentication failed", said):
        return HostRefusal(f"GitHub refused the push. {_ADVICE}\n{said}")
    if re.search(r"(error:|HTTP) 429|rate limit", said, re.IGNORECASE):
        return RateLimited(GitHub.name, UNSTATED_WAIT_SECONDS)
    if re.search(r"(error:|HTTP) 40[34]|repository '.*' not found", said):
        return NotPermitted(f"GitHub did not permit the push. {_ADVICE}\n{said}")
    return HostError(f"The push to GitHub failed. Check the network and its status page.\n{said}")
