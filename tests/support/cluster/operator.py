"""An operator who reports, reviews, publishes and withdraws runs through each API in turn."""

import itertools
import uuid
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.catalog import VERDICT_IDS
from tests.support.released import make_key
from tests.support.runs import GAME_FILES, make_record, make_tar

_MODELS = 5
_BATCH = 100
_TASK = "{ status step attempts error }"
_RUN = f"""{{
  visibility published sourceRepo playableBuild commitId
  publication {_TASK} withdrawal {_TASK}
}}"""


class RunKind(NamedTuple):
    state: str
    has_repository: bool
    has_build: bool
    case: str = "rally"

    @property
    def releases(self):
        return self.has_repository, self.has_build


GAME = RunKind("completed", has_repository=True, has_build=True)
TIMED_OUT = RunKind("timed_out", has_repository=True, has_build=True)
ASSET = RunKind("completed", has_repository=False, has_build=False, case="gem")
SOURCE_ONLY = RunKind("catastrophic", has_repository=True, has_build=False)
STATISTIC = RunKind("hung", has_repository=False, has_build=False)


@dataclass
class ExpectedState:
    """What was last accepted for a run."""

    kind: RunKind
    is_published: bool = False
    is_withdrawn: bool = False


class Operator:
    """Every run holds `planted_key`, in its source, its build and its events."""

    def __init__(self, clients):
        self.runs = {}
        self.planted_key = make_key()
        self._clients = itertools.cycle(clients)

    def report(self, kind, files=None):
        run_id, number = str(uuid.uuid4()), len(self.runs)
        model = f"sample/model-{number % _MODELS}"
        record = make_record(run_id, case=kind.case, state=kind.state, model=model)
        self.runs[run_id] = ExpectedState(kind)
        api = next(self._clients)
        run = api.one("mutation($r: JSON!) { reportRun(record: $r) { uploadUrl } }", r=record)
        if kind is not STATISTIC:
            tar = make_tar(self._files(run_id) | (files or {}))
            api.http.post(run["uploadUrl"], content=tar, headers=api.headers).raise_for_status()
        if kind is GAME:
            self._review(run_id, "solo", VERDICT_IDS, failing=VERDICT_IDS[: number % 3])
        elif kind is ASSET:
            self._review(run_id, "overall", (), failing=())
        return run_id

    def publish(self, *run_ids):
        publish = "mutation($ids: [ID!]!) { publishRuns(runIds: $ids) { id } }"
        for start in range(0, len(run_ids), _BATCH):
            next(self._clients).one(publish, ids=run_ids[start : start + _BATCH])
        for run_id in run_ids:
            self.runs[run_id].is_published, self.runs[run_id].is_withdrawn = True, False

    def publish_new(self, kind):
        self.publish(run_id := self.report(kind))
        return run_id

    def withdraw(self, run_id):
        withdraw = 'mutation($id: ID!) { withdrawRun(runId: $id, reason: "A mistake.") { id } }'
        next(self._clients).one(withdraw, id=run_id)
        self.runs[run_id].is_published, self.runs[run_id].is_withdrawn = False, True

    def run(self, run_id):
        return next(self._clients).one(f"query($id: ID!) {{ run(id: $id) {_RUN} }}", id=run_id)

    def publication(self, run_id):
        return self.run(run_id)["publication"]

    def _files(self, run_id):
        leak = f'{{"type": "text", "timestamp": null, "text": "{self.planted_key}"}}\n'
        return GAME_FILES | {
            "implementation/dist/run.txt": run_id,
            "implementation/dist/config.js": f"use('{self.planted_key}')",
            "events.jsonl": GAME_FILES["events.jsonl"] + leak,
        }

    def _review(self, run_id, domain, verdicts, *, failing):
        review = {
            "writeup": "It plays.",
            "ratings": [{"domain": domain, "rating": "GREAT"}],
            "verdicts": [
                {"id": verdict, "outcome": "FAIL" if verdict in failing else "PASS"}
                for verdict in verdicts
            ],
        }
        submit = """mutation($id: ID!, $review: ReviewInput!) {
          submitReview(runId: $id, review: $review) { __typename }
        }"""
        next(self._clients).one(submit, id=run_id, review=review)
