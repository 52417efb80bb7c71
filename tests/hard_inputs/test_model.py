"""Any history of operations leaves what `Expected` says, which shares no code with the product."""

import shutil
from collections import Counter

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlmodel import SQLModel

from models.catalog.ingest import ingest_catalog
from models.common.enums import LIVE, Outcome, Rating, ReviewStanding, TaskKind
from models.common.refusals import Refusal
from models.publishing import progress, requests
from models.reviews.submission import set_review_standing
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.rules.reports import Release
from models.runs import dismissal
from models.snapshot.schedule import queue_snapshot_if_outdated
from models.snapshot.verify import verify_snapshot
from models.tables.catalog import BoardEntry
from models.tables.publishing import ReleaseTask
from models.tables.runs import Run
from tests.support.catalog import write_version
from tests.support.expected import POINTS, TIERS, Expected
from tests.support.snapshots import sync_snapshot

pytestmark = pytest.mark.slow

RUNS = st.sampled_from(["r1", "r2", "r3"])
REVIEWERS = st.sampled_from(["reviewer-1", "reviewer-2"])
MODELS = st.sampled_from(["sample/two", "sample/one"])
PASSED = st.frozensets(st.sampled_from(POINTS))
STATES = st.sampled_from([*["completed"] * 4, "timed_out", "hung", "infrastructure"])

MANIFEST = """name = "Case"
[[variant]]
slug = "base"
[[review_item]]
id = "whole"
weight = {weight}
[[review_item]]
id = "split"
weight = 1
sub_items = [{{ id = "a" }}, {{ id = "b" }}, {{ id = "c" }}]
"""
ERRATUM = """[[erratum]]
id = "{0}"
title = "A fault"
body = "It was unfair."
review = "{0}"
exclude_from_score = true
"""


def outcome(operation, *arguments, **options):
    """The code of the refusal, or None."""
    try:
        operation(*arguments, **options)
    except Refusal as refusal:
        return refusal.code
    return None


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, factory, seen):
        super().__init__()
        self.factory, self.db, self.seen = factory, factory.db, seen
        self.expected = Expected()
        with self.db.write() as session:
            for table in reversed(SQLModel.metadata.sorted_tables):
                if table.name not in ("account", "token"):
                    session.exec(sa.delete(table))
        self.checkout = factory.cabinet.settings.backend_checkout
        shutil.rmtree(self.checkout / "test-cases", ignore_errors=True)
        shutil.rmtree(factory.cabinet.settings.public_dir / "snapshot", ignore_errors=True)

    def check(self, name, found, expected):
        assert found == expected
        self.seen[name, found] += 1

    @initialize(state=STATES, model=MODELS, passed=PASSED, head_start=st.sampled_from([3, 2, 1, 0]))
    def begin(self, state, model, passed, head_start):
        """Most histories begin far along, since short ones would seldom get there."""
        runs = [("r1", "completed", "sample/one", POINTS[:2]), ("r2", state, model, passed)]
        if head_start:
            self.ingest(1, frozenset())
        for place, (run_id, its_state, its_model, points) in enumerate(runs):
            self.report(run_id, its_state, its_model)
            self.upload(run_id, "first")
            self.review(run_id, "reviewer-1", frozenset(points), "great")
            if head_start > place + 1:
                self.publish(run_id, at_once=True)

    @rule(run_id=RUNS, state=STATES, model=MODELS)
    def report(self, run_id, state, model):
        found = outcome(
            self.factory.report, run_id, files=None, case="case", state=state, model=model
        )
        self.check("report", found, self.expected.report(run_id, state, model))

    @rule(run_id=RUNS, text=st.sampled_from(["first", "second"]))
    def upload(self, run_id, text):
        found = outcome(self.factory.upload, run_id, {"implementation/README.md": text})
        self.check("upload", found, self.expected.upload(run_id, text))

    @rule(run_id=RUNS, by=REVIEWERS, passed=PASSED, tier=st.sampled_from(TIERS))
    def review(self, run_id, by, passed, tier):
        verdicts = (Verdict(p, Outcome.PASS if p in passed else Outcome.FAIL) for p in POINTS)
        review = Assessment("Seen.", (DomainRating("overall", Rating(tier)),), tuple(verdicts))
        found = outcome(self.factory.submit, run_id, review, by=by)
        self.check("review", found, self.expected.review(run_id, by, passed, tier))

    @precondition(lambda self: self.expected.reviews())
    @rule(data=st.data(), to=st.sampled_from(ReviewStanding), by_author=st.booleans())
    def change_standing(self, data, to, by_author):
        run_id, author = data.draw(st.sampled_from(self.expected.reviews()))
        by = self.factory.caller(author if by_author else "operator")
        found = outcome(set_review_standing, self.db, run_id, author, to, "A reason.", by=by)
        self.check(
            "standing", found, self.expected.set_review_standing(run_id, author, to, by_author)
        )

    @rule(run_id=RUNS, at_once=st.sampled_from([True, True, False]))
    def publish(self, run_id, at_once):
        found = outcome(self.factory.request_publish, run_id)
        self.check("publish", found, self.expected.publish(run_id))
        if at_once:
            self.work()

    @rule(run_id=RUNS)
    def withdraw(self, run_id):
        by = self.factory.caller()
        found = outcome(requests.request_withdrawal, self.db, run_id, "A reason.", by=by)
        self.check("withdraw", found, self.expected.withdraw(run_id))

    @rule(run_id=RUNS)
    def dismiss(self, run_id):
        found = outcome(dismissal.dismiss_run, self.db, run_id, None, by=self.factory.caller())
        self.check("dismiss", found, self.expected.dismiss(run_id))

    @rule()
    def work(self):
        """The workers' part, in the database alone."""
        live = [task for task in self.factory.rows(ReleaseTask) if task.status in LIVE]
        for task in sorted(live, key=lambda task: task.id):
            if task.kind is TaskKind.WITHDRAW:
                self.factory.mark_removed(task.run_id)
                continue
            lease = self.factory.claim(task.id)
            release = Release() if task.kind is TaskKind.PUBLISH else None
            if outcome(progress.complete_task, self.db, lease, release=release):
                progress.fail_task(self.db, lease, "Refused.")
        self.expected.work()

    @rule(
        weight=st.sampled_from([1, 2]),
        excluded=st.frozensets(st.sampled_from(["whole", "split", "split.a"]), max_size=2),
    )
    def ingest(self, weight, excluded):
        folder = write_version(self.checkout, "case", MANIFEST.format(weight=weight))
        (folder / "errata.toml").write_text("".join(map(ERRATUM.format, sorted(excluded))))
        is_frozen = bool(ingest_catalog(self.factory.cabinet).problems)
        self.check("ingest", is_frozen, self.expected.ingest(weight, excluded))

    @invariant()
    def runs_and_board_are_as_expected(self):
        fields = ("exact_score", "rating", "review_count", "published", "wants_reviews", "ready")
        runs = {
            run.id: tuple(getattr(run, name) for name in fields) for run in self.factory.rows(Run)
        }
        assert runs == self.expected.figures()
        assert board_of(self.factory.rows(BoardEntry)) == self.expected.board()
        self.seen["models ranked", len(self.expected.board())] += 1

    def teardown(self):
        queue_snapshot_if_outdated(self.factory.cabinet)
        snapshot = sync_snapshot(self.factory.cabinet)
        public = {key for key, run in self.expected.runs.items() if run.published}
        assert {run.id for run in snapshot.runs()} == public
        assert verify_snapshot(snapshot).faults == []


def board_of(entries):
    return {e.model_id: (e.rank, e.score, e.completed, e.failures) for e in entries}


def test_any_history_gives_the_expected_refusals_scores_boards_and_worklists(factory):
    seen = Counter()
    quick = settings(
        max_examples=10,
        stateful_step_count=30,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(seed(1)(lambda: Lifecycle(factory, seen)), settings=quick)

    steps = ("report", "upload", "review", "standing", "publish", "withdraw")
    assert {*((step, None) for step in steps), ("ingest", True), ("models ranked", 2)} <= set(seen)
