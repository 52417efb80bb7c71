"""Loads sample runs into a backend the way its users would: over HTTP, each with their token."""

import io
import tarfile
from collections.abc import Iterable
from typing import Any

import httpx

from app.demo.reviews import REVIEWERS
from app.demo.runs import SampleRun
from models.cabinet import Cabinet
from models.operations.accounts import create_account
from models.refusals import InvalidInput
from models.vocabulary import Role

OPERATOR, DRIVER = "sample-operator", "sample-driver"
ROLES = {OPERATOR: Role.OPERATOR, DRIVER: Role.DRIVER, **dict.fromkeys(REVIEWERS, Role.REVIEWER)}

_REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { uploadUrl } }"
_REVIEW = """mutation ($id: ID!, $review: ReviewInput!) {
  submitReview(runId: $id, review: $review) { rating }
}"""
_PUBLISH = "mutation ($ids: [ID!]!) { publishRuns(runIds: $ids) { id } }"
_INGEST = "mutation { ingestCatalog { problems } }"
_SIGN_IN = "mutation ($username: String!) { issueSignInLink(username: $username) }"


class SampleTeam:
    """Creates the sample accounts in a cabinet that is being served, and acts as them."""

    def __init__(self, cabinet: Cabinet) -> None:
        self.tokens = {
            username: create_account(cabinet.db, username, role, by=None).secret
            for username, role in ROLES.items()
        }
        # The backend is on this machine, whatever proxy the environment names.
        self._http = httpx.Client(base_url=cabinet.links.console, timeout=60, trust_env=False)

    def close(self) -> None:
        self._http.close()

    def load(self, run: SampleRun) -> None:
        """Report the run, upload its folder and submit the reviews that come with it."""
        reported = self.ask(DRIVER, _REPORT, record=run.record)["reportRun"]
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(run.folder, arcname=".")
        self._post(DRIVER, reported["uploadUrl"], content=archive.getvalue())
        for reviewer, review in run.reviews.items():
            self.ask(reviewer, _REVIEW, id=run.id, review=review)

    def publish(self, runs: Iterable[SampleRun]) -> None:
        """Queue the releases, and return without waiting for them."""
        self.ask(OPERATOR, _PUBLISH, ids=[run.id for run in runs])

    def ingest(self) -> None:
        if problems := self.ask(OPERATOR, _INGEST)["ingestCatalog"]["problems"]:
            raise InvalidInput("The sample catalog was not taken whole.", problems)

    def sign_in_link(self, username: str = OPERATOR) -> str:
        return str(self.ask(OPERATOR, _SIGN_IN, username=username)["issueSignInLink"])

    def ask(self, account: str, query: str, /, **variables: object) -> Any:
        request = {"query": query, "variables": variables}
        return self._post(account, "/graphql", json=request)["data"]

    def _post(self, account: str, url: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.tokens[account]}"}
        answer = self._http.post(url, headers=headers, **body).json()
        if errors := answer.get("errors"):
            raise InvalidInput("The backend refused sample data.", [e["message"] for e in errors])
        return answer
