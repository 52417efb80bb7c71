"""A stand-in for Cloudflare's Pages API, complete enough for the real wrangler."""

import base64
import json
import re
import secrets
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email import message_from_bytes
from functools import cached_property
from http import HTTPStatus

from models.common import clock
from tests.support.standins.server import Reply, StandIn

ACCOUNT = "sample-account"
PROJECT = "sample-runs"

_PROJECT = rf"/accounts/{ACCOUNT}/pages/projects/([^/]+)"
_DEPLOYMENT = _PROJECT + "/deployments/([^/]+)"
_CODES = {401: 10000, 403: 10000, 404: 8000007, 429: 971}
_ALIAS_CHARACTERS = 28


@dataclass
class Deployment:
    """`status` is that of its deploy stage. `form` has all that wrangler sent beside the files."""

    host: str
    project: str
    branch: str
    files: dict = field(default_factory=dict)
    form: dict = field(default_factory=dict)
    status: str = "success"
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created_on: datetime = field(default_factory=lambda: clock.now())

    @cached_property
    def url(self):
        return f"{self.host}/sites/{self.id[:8]}.{self.project}.pages.dev"

    @cached_property
    def alias(self):
        label = re.sub("[^a-z0-9]+", "-", self.branch.lower())[:_ALIAS_CHARACTERS]
        return f"{self.host}/sites/{label.strip('-')}.{self.project}.pages.dev"


class CloudflareStandIn(StandIn):
    """Put `active` (unfinished) or `failure` into `next_statuses` to spoil coming deployments.

    Each site is served under `/sites/`. With `lingers`, a deleted deployment goes on answering.
    """

    routes = (
        ("GET", _PROJECT, "get_project"),
        ("GET", _PROJECT + "/upload-token", "upload_token"),
        ("POST", "/pages/assets/check-missing", "check_missing"),
        ("POST", "/pages/assets/upload", "upload"),
        ("POST", "/pages/assets/upsert-hashes", "upsert_hashes"),
        ("POST", _PROJECT + "/deployments", "create"),
        ("GET", _PROJECT + "/deployments", "list"),
        ("GET", _DEPLOYMENT, "get"),
        ("GET", _DEPLOYMENT + "/history/logs", "logs"),
        ("GET", "(/sites/[^/]+)/?(.*)", "visit"),
        ("DELETE", _DEPLOYMENT, "delete"),
    )

    def __init__(self, projects=(PROJECT,)):
        super().__init__()
        self.token = secrets.token_hex(20)
        self.projects = set(projects)
        self.deployments = {}
        self.next_statuses = []
        self.lingers = False
        self._deleted = set()
        self._by_link = defaultdict(list)
        self._assets = {}
        claims = base64.b64encode(json.dumps({"exp": time.time() + 86_400}).encode()).decode()
        self._jwt = f"header.{claims}.{secrets.token_hex(8)}"

    @property
    def environment(self):
        return {
            "TCAB_PAGES_PROJECT": PROJECT,
            "CLOUDFLARE_API_BASE_URL": self.url,
            "CLOUDFLARE_API_TOKEN": self.token,
            "CLOUDFLARE_ACCOUNT_ID": ACCOUNT,
        }

    def add_deployment(self, branch, project=PROJECT, **fields):
        """Unless it is given a `form`, it has the message that version 0.1.0 wrote."""
        fields.setdefault("form", {"commit_message": branch})
        deployment = Deployment(self.url, project, branch, **fields)
        self.deployments[deployment.id] = deployment
        for link in (deployment.url, deployment.alias):
            self._by_link[link].append(deployment)
        return deployment

    def remove(self, deployment):
        """Delete it, as a person may in the dashboard."""
        self._deleted.add(self.deployments.pop(deployment.id).id)

    def of_branch(self, branch):
        return [each for each in self.deployments.copy().values() if each.branch == branch]

    def links_of(self, run_id):
        """The URLs that the run's deployments have or ever had."""
        made = (each for listed in self._by_link.copy().values() for each in listed)
        return {each.url for each in made if each.branch.endswith(run_id)}

    def files_at(self, url):
        """What a visitor finds at a deployment's URL: its files by path, or None."""
        found = self._find_served(url, self._deleted if self.lingers else ())
        return found.files if found else None

    def forget_deleted(self):
        """Keep what has been deleted so far from answering, even with `lingers`."""
        self._deleted.clear()

    def expire(self, keep=100):
        """Delete what is over 30 days old, except each project's newest `keep` deployments."""
        for project in self.projects:
            for each in self._newest_first(project)[keep:]:
                if each.created_on <= clock.now() - timedelta(days=30):
                    del self.deployments[each.id]

    def visit(self, request, site, path):
        files = self.files_at(self.url + site)
        return Reply(404) if files is None else Reply(200, files.get(path or "index.html", b""))

    def refuse(self, status, message, code=None):
        error = {
            "code": code or _CODES.get(status, 8000000),
            "message": message or HTTPStatus(status).phrase,
        }
        return Reply(status, {"success": False, "errors": [error], "messages": [], "result": None})

    def is_authorized(self, request):
        if request.operation == "visit":
            return request.headers["Authorization"] is None
        expected = self._jwt if request.path.startswith("/pages/assets/") else self.token
        return request.headers["Authorization"] == f"Bearer {expected}"

    def get_project(self, request, project):
        if project not in self.projects:
            return self.refuse(404, "Project not found.")
        configs = {"production": {}, "preview": {}}
        return _ok({"name": project, "production_branch": "main", "deployment_configs": configs})

    def upload_token(self, request, project):
        return _ok({"jwt": self._jwt})

    def check_missing(self, request):
        return _ok([each for each in request.json()["hashes"] if each not in self._assets])

    def upload(self, request):
        self._assets.update(
            {each["key"]: base64.b64decode(each["value"]) for each in request.json()}
        )
        return _ok(None)

    def upsert_hashes(self, request):
        return _ok(None)

    def create(self, request, project):
        form = _read_form(request)
        manifest = json.loads(form.pop("manifest"))
        files = {path.removeprefix("/"): self._assets[key] for path, key in manifest.items()}
        with self.lock:
            status = self.next_statuses.pop(0) if self.next_statuses else "success"
            made = self.add_deployment(
                form["branch"], project, files=files, form=form, status=status
            )
        return _ok(self._show(made))

    def list(self, request, project):
        if project not in self.projects:
            return self.refuse(404, "Project not found.")
        size, page = int(request.params.get("per_page", 25)), int(request.params.get("page", 1))
        if size > 25:
            return self.refuse(400, "Invalid list options provided.")
        found = self._newest_first(project)
        return _ok([self._show(each) for each in found[(page - 1) * size : page * size]])

    def get(self, request, project, deployment_id):
        found = self.deployments.get(deployment_id)
        if found is None:
            return self.refuse(404, "Deployment not found.")
        return _ok(self._show(found) | {"files": {f"/{path}": "hash" for path in found.files}})

    def logs(self, request, project, deployment_id):
        return _ok({"total": 1, "data": [{"line": "Error: Failed to publish assets."}]})

    def delete(self, request, project, deployment_id):
        with self.lock:
            if not (found := self.deployments.get(deployment_id)):
                return self.refuse(404, "Deployment not found.")
            if self._has_alias(found) and request.params.get("force") != "true":
                return self.refuse(400, "You cannot delete an aliased deployment.", 8000035)
            self.remove(found)
        return _ok(None)

    def _newest_first(self, project):
        found = [each for each in self.deployments.copy().values() if each.project == project]
        return sorted(found, key=lambda each: each.created_on, reverse=True)

    def _find_served(self, link, lingering=()):
        """Branches that begin alike share an alias, which the latest finished deployment takes."""
        for each in reversed(self._by_link.get(link, ())):
            if each.status == "success" and each.id in self.deployments:
                return each
        return next((each for each in self._by_link.get(link, ()) if each.id in lingering), None)

    def _has_alias(self, deployment):
        return self._find_served(deployment.alias) is deployment

    def _show(self, deployment):
        metadata = {key: deployment.form.get(key) for key in ("commit_hash", "commit_message")}
        metadata["branch"] = deployment.branch
        return {
            "id": deployment.id,
            "project_name": deployment.project,
            "environment": "preview",
            "url": deployment.url,
            "aliases": [deployment.alias] if self._has_alias(deployment) else None,
            "created_on": deployment.created_on.isoformat().replace("+00:00", "Z"),
            "latest_stage": {"name": "deploy", "status": deployment.status},
            "deployment_trigger": {"type": "ad_hoc", "metadata": metadata},
        }


def _ok(result):
    return Reply(200, {"success": True, "errors": [], "messages": [], "result": result})


def _read_form(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    return {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True).decode()
        for part in message_from_bytes(head + request.body).get_payload()
    }
