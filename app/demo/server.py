"""Serves a whole cabinet from a temporary folder, and loads the sample data into it over HTTP."""

import io
import os
import socket
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx

from app.demo.roster import write_sample_catalog
from app.demo.runs import REVIEWERS, SampleRun, write_sample_runs
from app.references.publishing import ReferencePublisher, select_references
from app.server import running
from models.accounts.accounts import create_account
from models.cabinet import Cabinet
from models.common.enums import Environment, Role
from models.common.refusals import ApiRefusal, InvalidInput
from models.config.settings import Bind, Settings, load_settings

OPERATOR, DRIVER = "sample-operator", "sample-driver"
ROLES = {OPERATOR: Role.OPERATOR, DRIVER: Role.DRIVER, **dict.fromkeys(REVIEWERS, Role.REVIEWER)}

_REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { uploadUrl } }"
_REVIEW = """mutation ($id: ID!, $review: ReviewInput!) {
  submitReview(runId: $id, review: $review) { rating }
}"""
_PUBLISH = "mutation ($ids: [ID!]!) { publishRuns(runIds: $ids) { id } }"
_INGEST = "mutation { ingestCatalog { problems } }"
_SIGN_IN = "mutation ($username: String!) { issueSignInLink(username: $username) }"

_HONOURED = ("TCAB_BACKEND_BIND", "TCAB_ARTIFACTS_BIND", "TCAB_READS")


class Demo:
    """Creates the sample accounts in a cabinet that is being served, and acts as them."""

    def __init__(self, cabinet: Cabinet, http: httpx.Client) -> None:
        self.cabinet, self._http = cabinet, http
        self.runs: dict[str, SampleRun] = {}
        self.tokens = {
            username: create_account(cabinet.db, username, role, by=None).secret
            for username, role in ROLES.items()
        }

    def load(self, run: SampleRun) -> None:
        """Report the run, upload its folder and submit the reviews that come with it."""
        self.runs[run.plan.name] = run
        upload_url = self.mutate(DRIVER, _REPORT, record=run.record)["uploadUrl"]
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path in run.folder.iterdir():
                tar.add(path, path.name)
        self._post(DRIVER, upload_url, content=archive.getvalue())
        for reviewer, review in run.reviews.items():
            self.mutate(reviewer, _REVIEW, id=run.id, review=review)

    def sign_in_link(self, username: str = OPERATOR) -> str:
        return str(self.mutate(OPERATOR, _SIGN_IN, username=username))

    def mutate(self, username: str, query: str, /, **variables: object) -> Any:
        url = f"{self.cabinet.links.console}/graphql"
        answer = self._post(username, url, json={"query": query, "variables": variables})
        [value] = answer["data"].values()
        return value

    def _post(self, username: str, url: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.tokens[username]}"}
        answer = self._http.post(url, headers=headers, **body).json()
        if errors := answer.get("errors"):
            raise ApiRefusal(errors[0]["message"], errors[0]["extensions"])
        return answer


def read_demo_settings() -> dict[str, object]:
    """Return the addresses to listen on, and clear the other settings from the environment."""
    for name in list(os.environ):
        if name.upper().startswith(("TCAB_", "CLOUDFLARE_")) and name not in _HONOURED:
            del os.environ[name]
    given = load_settings()
    binds = {"backend_bind": given.backend_bind, "artifacts_bind": given.artifacts_bind}
    return {
        name: bind if name in given.model_fields_set else or_any_port(bind)
        for name, bind in binds.items()
    }


@contextmanager
def serve_demo(**overrides: object) -> Iterator[Demo]:
    """Serve the sample data. The releases are queued, and finish a few seconds later."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tcab-demo-")))
        checkout = write_sample_catalog(folder / "checkout")
        settings = load_settings(data_dir=folder / "data", backend_checkout=checkout, **overrides)
        # Drawing starts a process for each stroke, so it goes on beside the rest.
        aside = stack.enter_context(ThreadPoolExecutor(1))
        sheet = aside.submit(_publish_reference, settings, "slime-hop")
        cabinet = stack.enter_context(running(settings))
        demo = Demo(cabinet, stack.enter_context(httpx.Client(trust_env=False, timeout=300)))
        runs = write_sample_runs(folder / "runs").values()
        for run in runs:
            demo.load(run)
        _publish_reference(cabinet.settings, "brickline")
        sheet.result()
        if problems := demo.mutate(OPERATOR, _INGEST)["problems"]:
            raise InvalidInput("The sample catalog was not taken whole.", problems)
        demo.mutate(OPERATOR, _PUBLISH, ids=[run.id for run in runs if run.plan.publish])
        yield demo


def or_any_port(bind: Bind) -> Bind:
    """Return the address if it is free, and else the same host with any free port."""
    try:
        socket.create_server(bind).close()
    except OSError:
        return bind._replace(port=0)
    return bind


def _publish_reference(settings: Settings, slug: str) -> None:
    for reference in select_references(settings.backend_checkout, slug):
        if error := ReferencePublisher(settings, Environment.LOCAL).publish(reference).error:
            raise InvalidInput(f"The reference of {slug} was not published.", [error])
