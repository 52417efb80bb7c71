"""Loads sample runs into a backend the way its users would: over HTTP, each with their token."""

from collections.abc import Iterable

from app.cli.client import Backend
from app.cli.run_folders import Archive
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
        self._as = {
            username: Backend(cabinet.links.console, token)
            for username, token in self.tokens.items()
        }

    def load(self, run: SampleRun) -> None:
        """Report the run, upload its folder and submit the reviews that come with it."""
        driver, archive = self._as[DRIVER], Archive(run.folder)
        upload_url = driver.one(_REPORT, record=run.record)["uploadUrl"]
        driver.upload(upload_url, archive.chunks(), archive.size)
        for reviewer, review in run.reviews.items():
            self._as[reviewer].one(_REVIEW, id=run.id, review=review)

    def publish(self, runs: Iterable[SampleRun]) -> None:
        """Queue the releases, and return without waiting for them."""
        self._as[OPERATOR].one(_PUBLISH, ids=[run.id for run in runs])

    def ingest(self) -> None:
        if problems := self._as[OPERATOR].one(_INGEST)["problems"]:
            raise InvalidInput("The sample catalog was not taken whole.", problems)

    def sign_in_link(self, username: str = OPERATOR) -> str:
        return str(self._as[OPERATOR].one(_SIGN_IN, username=username))
