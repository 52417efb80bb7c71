"""Builds on Cloudflare Pages: wrangler uploads, and the API says what is really there."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from jobs.hosts import wrangler
from jobs.hosts.api import HostApi
from jobs.hosts.interfaces import HostError, HostLimits, HostRefusal, RateLimited
from jobs.lease import pause
from models.common.limits import MIB
from models.config.settings import Settings

_PAGE_SIZE = 25
_POLL_SECONDS = 1
_CLOCK_SKEW = timedelta(minutes=1)

Deployment = dict[str, Any]


class Pages:
    name = wrangler.HOST
    limits = HostLimits(
        file_bytes=25 * MIB,
        file_count=20_000,
        skipped_names=frozenset({"node_modules", ".DS_Store", ".wrangler"}),
    )

    def __init__(self, settings: Settings, project: str) -> None:
        self._settings = settings
        self._project = project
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

    def deploy(
        self, folder: Path, *, branch: str, digest: str, since: datetime | None = None
    ) -> str:
        """The link is the deployment's own URL, since a branch's alias is cut short and shared."""
        if self._get("")["production_branch"] == branch:
            raise HostRefusal(
                f"{branch} is the production branch of the Pages project {self._project}, whose "
                "latest deployment cannot be deleted. Give the project another one."
            )
        # The digest travels as the commit hash, which is how a later attempt knows the content.
        mark = digest[:40]
        for deployment in reversed(self._list(branch, since)):
            if _metadata(deployment).get("commit_hash") == mark and _is_finished(deployment):
                return str(deployment["url"])
        made = wrangler.upload(
            self._settings, folder, project=self._project, branch=branch, mark=mark
        )
        return str(self._await_finish(made)["url"])

    def read(self, link: str, path: str) -> bytes | None:
        timeout = self._settings.timeout_seconds
        try:
            answer = httpx.get(f"{link}/{quote(path)}", follow_redirects=True, timeout=timeout)
        except httpx.HTTPError as error:
            raise HostError(f"{link} did not answer ({type(error).__name__}: {error}).") from None
        if answer.is_server_error:
            raise HostError(f"{link} answered with {answer.status_code}.")
        return answer.content if answer.is_success else None

    def retire(self, branch: str, *, keep: str | None, since: datetime | None = None) -> int:
        deleted: set[str] = set()
        # Listed until nothing is left, since others' deletions can shift an entry between pages.
        while doomed := {d["id"] for d in self._list(branch, since) if d["url"] != keep} - deleted:
            for each in doomed:
                path = f"{self._path}/deployments/{each}"
                self._api.call("DELETE", path, params={"force": "true"}, allow=[404])
            deleted |= doomed
        return len(deleted)

    def close(self) -> None:
        self._api.close()

    def _get(self, path: str, **params: str | int) -> Any:
        return self._api.read(self._api.call("GET", self._path + path, params=params))["result"]

    def _await_finish(self, deployment_id: str) -> Deployment:
        deadline = time.monotonic() + self._settings.timeout_seconds
        while True:
            deployment: Deployment = self._get(f"/deployments/{deployment_id}")
            if _is_finished(deployment):
                return deployment
            stage = deployment["latest_stage"]
            if stage["status"] in ("failure", "canceled") or time.monotonic() > deadline:
                raise HostError(
                    f"The deployment {deployment_id} did not finish ({stage['name']}: "
                    f"{stage['status']}). Look at it in Cloudflare's dashboard."
                )
            pause(_POLL_SECONDS)

    def _list(self, branch: str, since: datetime | None) -> list[Deployment]:
        """The branch's deployments, newest first. The API cannot filter by branch."""
        found = []
        for deployment in self._newest_first():
            if since and datetime.fromisoformat(deployment["created_on"]) < since - _CLOCK_SKEW:
                break
            if _metadata(deployment).get("branch") == branch:
                found.append(deployment)
        return found

    def _newest_first(self) -> Iterator[Deployment]:
        for number in count(1):
            page = self._read_page(number)
            yield from page
            if len(page) < _PAGE_SIZE:
                return

    def _read_page(self, number: int) -> list[Deployment]:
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


def _metadata(deployment: Deployment) -> dict[str, str]:
    return deployment["deployment_trigger"]["metadata"] or {}


def _is_finished(deployment: Deployment) -> bool:
    stage = deployment["latest_stage"]
    return (stage["name"], stage["status"]) == ("deploy", "success")
