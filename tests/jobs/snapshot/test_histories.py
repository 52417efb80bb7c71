"""However a cabinet came to be, its snapshot is what a rebuild into an empty bucket gives."""

import itertools
import json
import random
from contextlib import suppress

import pytest

from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating, ReviewStanding
from models.common.refusals import Refusal
from models.reviews.submission import set_review_standing
from models.snapshot.documents import INDEX_KEY
from models.snapshot.schedule import queue_snapshot_if_outdated
from models.stores.buckets import StoreError
from models.tables.runs import Run
from tests.support.catalog import GAME, write_version
from tests.support.snapshot_changes import (
    PNG,
    let_time_pass,
    naming,
    neighbours,
    reachable,
    watching,
    with_proofs,
    withdraw,
)
from tests.support.snapshots import public_objects, sync_snapshot

POINTS = ["serve", "bounce.top", "bounce.side", "tally"]
STATES = ["completed"] * 4 + ["timed_out", "catastrophic", "hung", "harness_error"]


class History:
    def __init__(self, factory, checkout, seed):
        self.factory, self.cabinet, self.checkout = factory, factory.cabinet, checkout
        self.random = random.Random(seed)
        self.crowded = neighbours(6)
        self.numbers = itertools.count()

    def step(self):
        steps = [self.publish] * 3 + [self.review] * 2 + [self.write, self.fail] * 2
        steps += [self.exclude, self.withdraw, self.republish, self.ingest, self.wait]
        with suppress(Refusal):
            self.random.choice(steps)()

    def publish(self):
        choice = self.random.choice
        crowds = self.crowded and self.random.random() < 0.5
        self.factory.published(
            self.crowded.pop() if crowds else f"lone-{next(self.numbers)}-x",
            case=choice(["rally", "rally", "gem", "sieve", "trial"]),
            model=choice(["a", "b", "模型"]),
            state=choice(STATES),
            cost=choice([None, 0.1, 2.5]),
            fail=self.random.sample(POINTS, 2),
            **with_proofs({"title.png": PNG + bytes(choice([0, 1]))}),
        )

    def review(self):
        for run_id in self.pick(published=True):
            judgement = {"fail": self.random.sample(POINTS, 1), "by": "reviewer-2"}
            self.factory.review(run_id, rating=self.random.choice(list(Rating)), **judgement)

    def exclude(self):
        standing = self.random.choice([ReviewStanding.EXCLUDED, ReviewStanding.COUNTED])
        for run_id in self.pick(published=True):
            by = self.factory.caller()
            set_review_standing(self.factory.db, run_id, "reviewer", standing, "Why.", by=by)

    def withdraw(self):
        for run_id in self.pick(published=True):
            withdraw(self.factory, run_id)

    def republish(self):
        for run_id in self.pick(withdrawn=True):
            self.factory.mark_published(run_id)

    def ingest(self):
        (self.checkout / "test-cases/rally/v1.0.0/errata.toml").write_text(
            '[[erratum]]\nid = "e"\ntitle = "T"\nbody = "B"\nexclude_from_score = true\n'
            f'review = "{self.random.choice(POINTS)}"\n'
        )
        experimental = f"experimental = {self.random.choice(['true', 'false'])}\n"
        write_version(self.checkout, "trial", experimental + GAME.replace("rally", "trial"))
        assert ingest_catalog(self.cabinet).problems == []

    def wait(self):
        let_time_pass(self.cabinet)

    def write(self):
        sync_snapshot(self.cabinet)
        reachable(self.cabinet)
        for run in self.factory.rows(Run):
            assert bool(naming(self.cabinet, run.id)) == run.published

    def fail(self):
        calls, last = itertools.count(), self.random.randrange(1, 14)

        def break_down(method, key):
            if method != "stream" and next(calls) >= last:
                raise StoreError("The bucket is down.")

        with suppress(StoreError):
            sync_snapshot(watching(self.cabinet, break_down))
        reachable(self.cabinet)

    def pick(self, **wanted):
        runs = self.factory.rows(Run)
        ids = sorted(run.id for run in runs if wanted.items() <= vars(run).items())
        return self.random.sample(ids, min(1, len(ids)))


@pytest.mark.slow
@pytest.mark.parametrize(("database", "seed"), [("sqlite", 1), ("postgresql", 3)])
def test_a_rebuild_gives_the_same_bytes_as_any_history(factory, cabinet, checkout, seed):
    history = History(factory, checkout, seed)
    history.write()
    for _ in range(40):
        history.step()
    factory.published()
    history.write()
    history.wait()
    history.write()
    incremental = public_objects(cabinet)

    cabinet.public.delete(incremental)
    queue_snapshot_if_outdated(cabinet)
    sync_snapshot(cabinet)

    rebuilt = public_objects(cabinet)
    old, new = (json.loads(objects.pop(INDEX_KEY)) for objects in (incremental, rebuilt))
    assert rebuilt == incremental
    assert old | {"generatedAt": None} == new | {"generatedAt": None}
