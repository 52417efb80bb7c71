"""What the gallery costs to build, and to rebuild after one publish and after one withdrawal."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from app.gallery.build import build_gallery
from scripts.benchmarks.snapshot import CASES, MODELS, open_cabinet, seed_published
from tests.support.factory import Factory
from tests.support.snapshot_changes import withdraw
from tests.support.snapshots import sync_snapshot

ROUNDS = 7


def measure(runs: int = 10_000) -> dict:
    """The runs are spread over 40 cases and 60 models, and have no media."""
    with tempfile.TemporaryDirectory() as name, closing(open_cabinet(Path(name), None)) as cabinet:
        factory = Factory(cabinet)
        seed_published(factory, runs)
        return _measure(factory, Path(name, "site"))


def _measure(factory: Factory, out: Path) -> dict:
    def build(*, repair: bool = False) -> dict:
        snapshot = sync_snapshot(factory.cabinet)
        started = time.process_time()
        counts = build_gallery(snapshot, out, repair=repair)
        return {"processor_seconds": time.process_time() - started, **vars(counts)}

    snapshot = sync_snapshot(factory.cabinet)
    figures = {"runs": snapshot.index.run_count, "full": build()}
    figures["unchanged"] = build(repair=True)
    publishes = []
    for turn in range(ROUNDS):
        factory.published(case=CASES[turn], model=MODELS[turn])
        publishes.append(build())
    figures["after_a_publish"] = {
        key: statistics.median(each[key] for each in publishes) for key in publishes[0]
    }
    # The worst case: every later run moves by one place.
    withdraw(factory, min(snapshot.runs(), key=lambda run: (run.published_at, run.id)).id)
    return figures | {"after_withdrawing_the_oldest": build()}
