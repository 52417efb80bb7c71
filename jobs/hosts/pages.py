"""Hosts builds on Cloudflare Pages. It uploads with wrangler, and checks them with the API."""

import time
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from jobs.hosts import wrangler
from jobs.hosts.api import HostApi
from jobs.hosts.interfaces import Deployment, HostError, HostLimits, HostRefusal, RateLimited
from jobs.lease import pause
from models.common.limits import MIB
from models.config.settings import Settings
from models.rules.publishing import Owner, hyphenate

_ALIAS_CHARACTERS = 28
_PAGE_SIZE = 25
_POLL_SECONDS = 1
_CLOCK_SKEW = timedelta(minutes=1)

Listed = dict[str, Any]


class Pages:
    name = wrangler.HOST
    retention: timedelta | None = timedelta(days=30)
    limits = HostLimits(file_bytes=25 * MIB, file_count=20_000)

    def __init__(self, settings: Settings, project: str) -> None:
        self._settings = settings
        self._project = project
        self._visitor = httpx.Client(timeout=settings.timeout_seconds)
        self._path = f"/accounts/{settings.cloudflare_account_id}/pages/projects/{project}"
        self._api = HostApi(
            self.name,
            settings.cloudflare_api_base_url,
            settings.cloudflare_api_token,
            advice=wrangler.ADVICE,
            timeout_seconds=settings.timeout_seconds,
        )

    def check(self) -> str:
        return f"{self.check_project()}; {wrangler.check_wrangler(self._settings)}"

    def check_project(self) -> str:
        self._get("")
        return f"the token reaches the project {self._project}"

    def alias_of(self, branch: str) -> str:
        return hyphenate(hyphenate(branch)[:_ALIAS_CHARACTERS])

    def deploy(
        self, folder: Path, *, branch: str, digest: str, mark: str, reuse_since: datetime | None
    ) -> Deployment:
        if self._get("")["production_branch"] == branch:
            raise HostRefusal(
                f"{branch} is the production branch of the Pages project {self._project}, whose "
                "latest deployment cannot be deleted. Give the project another one."
            )
        # The digest travels as the commit hash, which is how a later attempt knows the content.
        commit_hash = digest[:40]
        for listed in self._newest_first(reuse_since) if reuse_since else ():
            found = _describe(listed)
            if (found.branch, found.digest) == (branch, commit_hash) and _is_finished(listed):
                return found
        commit = {"branch": branch, "commit-hash": commit_hash, "commit-message": mark}
        made = wrangler.upload(self._settings, folder, {"project-name": self._project, **commit})
        return _describe(self._await_finish(made))

    def find(self, branches: Collection[str], *, since: datetime | None = None) -> list[Deployment]:
        """The API cannot filter by branch, so this reads the project's list."""
        listed = map(_describe, self._newest_first(since))
        return [deployment for deployment in listed if deployment.branch in branches]

    def list_all(self, branches: Collection[str]) -> Iterator[Deployment]:
        return map(_describe, self._newest_first(None))

    def delete(self, deployment: Deployment) -> None:
        path = f"{self._path}/deployments/{deployment.id}"
        self._api.call("DELETE", path, params={"force": "true"}, allow=[404])

    def list_files(self, deployment: Deployment) -> list[str]:
        files = self._get(f"/deployments/{deployment.id}").get("files") or ()
        return [path.removeprefix("/") for path in files]

    def answers(self, link: str) -> bool:
        return self._visit(link, follow_redirects=False).is_success

    def read(self, link: str, path: str) -> bytes | None:
        answer = self._visit(f"{link}/{quote(path)}", follow_redirects=True)
        return answer.content if answer.is_success else None

    def close(self) -> None:
        self._api.close()
        self._visitor.close()

    def _get(self, path: str, **params: str | int) -> Any:
        return self._api.read(self._api.call("GET", self._path + path, params=params))["result"]

    def _await_finish(self, deployment_id: str) -> Listed:
        deadline = time.monotonic() + self._settings.timeout_seconds
        while True:
            deployment: Listed = self._get(f"/deployments/{deployment_id}")
            if _is_finished(deployment):
                return deployment
            stage = deployment["latest_stage"]
            if stage["status"] in ("failure", "canceled") or time.monotonic() > deadline:
                raise HostError(
                    f"The deployment {deployment_id} did not finish ({stage['name']}: "
                    f"{stage['status']}). Look at it in Cloudflare's dashboard."
                )
            pause(_POLL_SECONDS)

    def _visit(self, url: str, *, follow_redirects: bool) -> httpx.Response:
        """Ask as a visitor would, with no token."""
        try:
            answer = self._visitor.get(url, follow_redirects=follow_redirects)
        except httpx.HTTPError as error:
            raise HostError(f"{url} did not answer ({type(error).__name__}: {error}).") from None
        if answer.is_server_error or answer.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise HostError(f"{url} answered with {answer.status_code}.")
        return answer

    def _newest_first(self, since: datetime | None) -> Iterator[Listed]:
        for number in count(1):
            page = self._read_page(number)
            for listed in page:
                if since and datetime.fromisoformat(listed["created_on"]) < since - _CLOCK_SKEW:
                    return
                yield listed
            if len(page) < _PAGE_SIZE:
                return

    def _read_page(self, number: int) -> list[Listed]:
        while True:
            try:
                return list(
                    self._get("/deployments", env="preview", page=number, per_page=_PAGE_SIZE)
                )
            except RateLimited as limit:
                if number == 1:
                    raise
                # Starting over, a listing longer than the limit allows would never end.
                pause(limit.seconds)


def _describe(listed: Listed) -> Deployment:
    commit = listed["deployment_trigger"]["metadata"] or {}
    branch, message = commit.get("branch", ""), commit.get("commit_message")
    aliases = (alias for alias in listed["aliases"] or () if alias.endswith(".pages.dev"))
    return Deployment(
        id=listed["id"],
        branch=branch,
        url=listed["url"],
        created_at=datetime.fromisoformat(listed["created_on"]),
        digest=commit.get("commit_hash"),
        alias=next(aliases, None),
        # Version 0.1.0 gave the branch as the message.
        mark=Owner(branch, None).mark if message == branch else message,
    )


def _is_finished(deployment: Listed) -> bool:
    stage = deployment["latest_stage"]
    return (stage["name"], stage["status"]) == ("deploy", "success")
