"""A stand-in for GitHub: the REST calls that a release makes, and git's own HTTP backend."""

import base64
import math
import os
import re
import secrets
import shlex
import subprocess
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import count
from pathlib import Path

from tests.support.standins.server import Reply, StandIn

ORG = "sample-org"

_REPOSITORY = rf"/repos/{ORG}/([^/]+)"
_GIT = rf"/{ORG}/([^/]+?)(?:\.git)?/"
_GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
_THROTTLED = "You have created too many repositories, too quickly. Please try again later."
_BUSY = "Failed to update visibility. A previous repository operation is still in progress."
_ARCHIVED = "Repository was archived so is read-only."
_IDS = count(1)


@dataclass
class Repository:
    name: str
    path: Path
    description: str | None = None
    homepage: str | None = None
    private: bool = False
    actions_enabled: bool = True
    pushes: int = 0
    pushed_with_actions: bool = False
    archived: bool = False
    id: int = field(default_factory=lambda: next(_IDS))

    def serves(self, commit_id):
        """Whether anybody can fetch the commit by its id, as they can one that was pushed over."""
        command = ["git", "-C", self.path, "cat-file", "-e", commit_id]
        found = subprocess.run(command, env=_GIT_ENVIRONMENT, check=False)
        return not self.private and found.returncode == 0


class GitHubStandIn(StandIn):
    """A push is the operation `advertise`, then `receive` if there is something new.

    Creation is throttled once `creations_left` is used up. The next `busy_updates` changes of a
    repository meet an earlier operation. A renamed repository's name redirects until it is reused.
    """

    routes = (
        ("GET", rf"/orgs/{ORG}", "get_org"),
        ("GET", rf"/user/memberships/orgs/{ORG}", "get_membership"),
        ("GET", r"/repositories/(\d+)", "get_by_id"),
        ("POST", rf"/orgs/{ORG}/repos", "create"),
        ("GET", rf"/orgs/{ORG}/repos", "list"),
        ("GET", _REPOSITORY, "get"),
        ("PATCH", _REPOSITORY, "update"),
        ("GET", _REPOSITORY + "/actions/permissions", "get_actions"),
        ("PUT", _REPOSITORY + "/actions/permissions", "set_actions"),
        ("GET", _GIT + "(info/refs)", "advertise"),
        ("POST", _GIT + "(git-receive-pack)", "receive"),
        ("POST", _GIT + "(git-upload-pack)", "upload"),
    )

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)
        self.token = secrets.token_hex(20)
        self.scopes = "repo, workflow"
        self.repositories = {}
        self.membership = {"state": "active", "role": "admin"}
        self.creations_left = math.inf
        self.throttle_status = 403
        self.busy_updates = 0
        self._former_names = {}

    @property
    def environment(self):
        return {"TCAB_GITHUB_ORG": ORG, "TCAB_GITHUB_API_URL": self.url, "GH_TOKEN": self.token}

    def add_repository(self, name, **fields):
        path = self.folder / f"{secrets.token_hex(8)}.git"
        init = ["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", path]
        subprocess.run(init, env=_GIT_ENVIRONMENT, check=True)
        self.repositories[name] = Repository(name, path, **fields)
        return self.repositories[name]

    def edit(self, repository, **changes):
        """Change or rename it, as a person may in its settings."""
        name = repository.name
        vars(repository).update(changes)
        if repository.name != name:
            self._former_names[name] = repository.id
            self.repositories[repository.name] = self.repositories.pop(name)

    def reject_pushes(self, message):
        """Decline every push as GitHub's own hooks do, for instance with `GH013: ...`."""
        hook = self.folder / "hooks/pre-receive"
        hook.parent.mkdir(parents=True, exist_ok=True)
        hook.write_text(f"#!/bin/sh\necho {shlex.quote(f'error: {message}')} >&2\nexit 1\n")
        hook.chmod(0o755)

    def refuse(self, status, message):
        return Reply(status, {"message": message or HTTPStatus(status).phrase})

    def is_authorized(self, request):
        if request.operation == "upload" or request.query == "service=git-upload-pack":
            return True
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return request.headers["Authorization"] in (f"Bearer {self.token}", f"Basic {basic}")

    def get_org(self, request):
        return Reply(200, {"login": ORG}, {"X-OAuth-Scopes": self.scopes})

    def get_membership(self, request):
        return Reply(200, self.membership) if self.membership else self.refuse(404, None)

    def create(self, request):
        fields = request.json()
        name, description = fields["name"], fields["description"]
        if len(description) > 350 or re.search(r"[\x00-\x1f]", description):
            return _invalid("description", "description is not valid")
        with self.lock:
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,100}", name):
                return _invalid("name", "name is not valid")
            if name in self.repositories:
                return _invalid("name", "name already exists on this account")
            if self.creations_left <= 0:
                return self.refuse(self.throttle_status, _THROTTLED)
            self.creations_left -= 1
            self.add_repository(name, description=description, private=fields["private"])
        return Reply(201, self.get(request, name).body)

    def list(self, request):
        size, page = int(request.params["per_page"]), int(request.params["page"])
        names = sorted(name for name, each in self.repositories.copy().items() if not each.private)
        return Reply(
            200, [self.get(request, n).body for n in names[(page - 1) * size : page * size]]
        )

    def get(self, request, name):
        if not (repository := self.repositories.get(name)):
            return self._redirect(name, 301)
        shown = ("id", "name", "description", "homepage", "private", "archived")
        url = f"{self.url}/{ORG}/{name}"
        links = {"full_name": f"{ORG}/{name}", "html_url": url, "clone_url": f"{url}.git"}
        return Reply(200, {key: getattr(repository, key) for key in shown} | links)

    def get_by_id(self, request, number):
        names = (each.name for each in self.repositories.values() if each.id == int(number))
        return self.get(request, next(names, None))

    def update(self, request, name):
        changes = request.json()
        with self.lock:
            if not (repository := self.repositories.get(name)):
                return self._redirect(name, 307)
            if repository.archived and changes != {"archived": False}:
                return self.refuse(403, _ARCHIVED)
            if self.busy_updates:
                self.busy_updates -= 1
                return self.refuse(422, _BUSY)
            self.edit(repository, **changes)
            return self.get(request, repository.name)

    def _redirect(self, name, status):
        if number := self._former_names.get(name):
            return Reply(status, {}, {"Location": f"{self.url}/repositories/{number}"})
        return self.refuse(404, None)

    def get_actions(self, request, name):
        return Reply(200, {"enabled": self.repositories[name].actions_enabled})

    def set_actions(self, request, name):
        self.repositories[name].actions_enabled = request.json()["enabled"]
        return Reply(204)

    def receive(self, request, name, service):
        repository = self.repositories[name]
        if repository.archived:
            return self.refuse(403, _ARCHIVED)
        # git sends a bare flush packet ahead of a large push, to test its credentials.
        repository.pushes += request.body != b"0000"
        repository.pushed_with_actions |= repository.actions_enabled
        return self.upload(request, name, service)

    def upload(self, request, name, service):
        repository = self.repositories.get(name)
        if not repository or (repository.private and not request.headers["Authorization"]):
            return self.refuse(404, None)
        backend = subprocess.run(
            ["git", "-c", f"core.hooksPath={self.folder / 'hooks'}", "http-backend"],
            env=_GIT_ENVIRONMENT
            | self._cgi_variables(request, f"/{repository.path.name}/{service}"),
            input=request.body,
            capture_output=True,
            check=False,
        )
        head, _, body = backend.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200").split()[0]), body, headers)

    advertise = upload

    def _cgi_variables(self, request, path):
        return {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "REMOTE_USER": "sample-operator",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
        }


def _invalid(field, message):
    errors = [{"resource": "Repository", "code": "custom", "field": field, "message": message}]
    return Reply(422, {"message": "Repository creation failed.", "errors": errors})
