"""However a cabinet came to be, its stored tallies are those of its reviews."""

import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
import sqlalchemy as sa

from models.catalog.ingest import ingest_catalog
from models.common.enums import ReviewStanding
from models.common.refusals import Refusal
from models.figures import scores
from models.reviews.submission import set_review_standing
from models.rules.statistics.agreement import PointTally, Shares
from models.runs.amending import amend_run
from models.runs.reporting import find_record
from models.tables.reviews import ModelTally, RunTally
from tests.support.catalog import GAME, VERDICT_IDS, write_version
from tests.support.snapshot_changes import on_sqlite, withdraw
from tests.support.tallies import stored_tallies, tallies_of_reviews
from tests.support.together import together

REVIEWERS = ["reviewer", "reviewer-2", "reviewer-3", "reviewer-4"]


class History:
    def __init__(self, factory, checkout, seed):
        self.factory, self.checkout, self.random = factory, checkout, random.Random(seed)
        self.done = Counter()
        self.runs = [
            factory.published(model=model, variant=variant, state=state)
            for model, variant, state in [
                *[("a", "base", "completed")] * 2,
                ("b", "base", "completed"),
                ("b", "duel", "completed"),
                ("a", "base", "timed_out"),
            ]
        ]
        for name in REVIEWERS:
            factory.token(name)

    def take(self, step):
        with suppress(Refusal):
            getattr(self, step)(self.random.choice(self.runs))
            self.done[step] += 1

    def review(self, run_id):
        failed = self.random.sample(VERDICT_IDS, self.random.randrange(6))
        self.factory.review(run_id, by=self.random.choice(REVIEWERS), fail=failed)

    def set_standing(self, run_id):
        author, standing = self.random.choice(REVIEWERS), self.random.choice(list(ReviewStanding))
        by = self.factory.caller(author if standing is ReviewStanding.RETRACTED else "operator")
        set_review_standing(self.factory.db, run_id, author, standing, "A reason.", by=by)

    def publish_or_withdraw(self, run_id):
        if self.factory.run(run_id).published:
            withdraw(self.factory, run_id)
        else:
            self.factory.mark_published(run_id)

    def amend(self, run_id):
        record = find_record(self.factory.db, run_id)
        record["subject"]["modelId"] = self.random.choice("abc")
        amend_run(self.factory.cabinet, record, "A reason.", by=self.factory.caller())

    def ingest(self, _):
        (self.checkout / "test-cases/rally/v1.0.0/errata.toml").write_text(
            '[[erratum]]\nid = "e"\ntitle = "T"\nbody = "B"\nexclude_from_score = true\n'
            f'review = "{self.random.choice(VERDICT_IDS)}"\n'
        )
        model, aliases = self.random.choice([("a", ["b"]), ("a", []), ("c", ["a", "b"])])
        (self.checkout / "models.toml").write_text(
            f'[[model]]\nid = "{model}"\nname = "M"\naliases = {aliases}\n'
        )
        assert ingest_catalog(self.factory.cabinet).problems == []


STEPS = ["review"] * 4 + ["set_standing"] * 4 + ["publish_or_withdraw"] * 2 + ["amend", "ingest"]


@pytest.mark.slow
@pytest.mark.parametrize(("database", "seed"), [("sqlite", 1), ("postgresql", 2)])
def test_any_history_leaves_the_tallies_of_the_reviews(factory, checkout, seed):
    history = History(factory, checkout, seed)

    for number in range(50):
        history.take(step := history.random.choice(STEPS))
        assert stored_tallies(factory) == tallies_of_reviews(factory), (number, step)

    assert history.done.keys() == set(STEPS)


@pytest.mark.slow
def test_writers_at_the_same_moment_lose_nothing(factory):
    runs = [factory.report() for _ in range(6)]
    for run_id in runs:
        factory.review(run_id, fail=["serve"])
    factory.token("reviewer-2"), factory.token("operator")
    second_reviews = [partial(factory.review, run_id, by="reviewer-2") for run_id in runs]

    # The first of them find no row to lock.
    together(second_reviews + [partial(factory.mark_published, run_id) for run_id in runs[:3]])

    [tally] = stored_tallies(factory).values()
    assert (tally.passing.runs, tally.disputed.sums) == (3, {"serve": 6})
    assert stored_tallies(factory) == tallies_of_reviews(factory)


def test_an_upgrade_tallies_every_run_afresh(cabinet, factory, monkeypatch):
    monkeypatch.setattr(scores, "_RUNS_AT_ONCE", 2)
    for run_id in (factory.published(), factory.published(fail=["serve"]), factory.report()):
        factory.review(run_id, by="reviewer-2", fail=["tally"])
    with cabinet.db.write() as session:
        session.exec(sa.delete(RunTally))
        session.exec(sa.update(ModelTally).values(tally=PointTally(Shares(9))))

    scores.recompute_outdated(cabinet.db)

    assert stored_tallies(factory) == tallies_of_reviews(factory) != {}


@on_sqlite
@pytest.mark.slow
def test_one_query_reads_the_figures_of_a_whole_catalog(cabinet, checkout, factory, api):
    for minor in range(1, 12):
        write_version(checkout, "rally", GAME, f"v1.{minor}.0")
    ingest_catalog(cabinet)
    factory.review(factory.published(variant="duel"), by="reviewer-2", fail=["serve"])

    answer = api.data("""{ testCases { slug versions { version variants { slug
      agreement { verdictId title runCount disputedRunCount agreement }
      leaderboard { passRates { verdictId title models { modelId runCount passRate } } } } } } }""")

    [rally] = [case for case in answer["testCases"] if case["slug"] == "rally"]
    *others, judged = [variant for each in rally["versions"] for variant in each["variants"]]
    assert [variant["agreement"][0]["agreement"] for variant in others] == [None] * 23
    assert judged["agreement"][0]["agreement"] == 0
    assert judged["leaderboard"]["passRates"][0]["models"][0]["passRate"] == 0.5
