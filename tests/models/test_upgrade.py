"""What a new version of the code does to the data that an earlier one derived."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from models.database.connection import Database
from models.figures import scores
from models.formats.records import parse_record
from models.snapshot import schedule
from models.snapshot.documents import RunFields, SnapshotModel, check_new_fields, copy_fields
from models.snapshot.verify import _differences, verify_snapshot
from models.tables.catalog import BoardEntry
from models.tables.publishing import SnapshotChange
from models.tables.reviews import Review
from models.tables.runs import Run, RunReport
from models.tables.snapshot import SnapshotObject
from tests.support.snapshots import sync_snapshot


def figures(factory):
    tables = (Run, Review, BoardEntry)
    return [
        sorted(repr(sorted(row.model_dump().items())) for row in factory.rows(table))
        for table in tables
    ]


@pytest.fixture
def true_figures(factory, monkeypatch):
    """Leaves other figures stored, and in the snapshot, as an earlier version might have."""
    monkeypatch.setattr(scores, "_RUNS_AT_ONCE", 2)
    factory.published("a", cost=3, fail=["tally"])
    factory.published("b", model="sample/two")
    factory.review(factory.report("c"))
    true = figures(factory)
    with factory.cabinet.db.write() as session:
        session.exec(sa.update(Run).values(cost=None, score=0.01, review_count=7, ready=False))
        session.exec(sa.update(Review).values(score=0.01, exact_score=None))
        session.exec(sa.update(BoardEntry).values(median_cost=None, rank=9))
    assert verify_snapshot(sync_snapshot(factory.cabinet)).faults
    return true


def test_figures_boards_and_the_snapshot_are_rebuilt(cabinet, factory, true_figures):
    scores.recompute_outdated(cabinet.db)

    assert figures(factory) == true_figures
    assert verify_snapshot(sync_snapshot(cabinet)).faults == []


def test_processes_that_start_together_rebuild_once(cabinet, factory, true_figures):
    def start(_):
        with closing(Database(cabinet.settings.database_url)) as db:
            scores.recompute_outdated(db)
        return figures(factory)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(start, range(3))) == [true_figures] * 3
    assert len(factory.rows(SnapshotChange)) == 1


def test_an_interrupted_rebuild_is_continued(cabinet, factory, true_figures, monkeypatch):
    read = []

    def parse_or_die_once(record):
        read.append(record["id"])
        if len(read) == 3:
            raise KeyboardInterrupt
        return parse_record(record)

    monkeypatch.setattr(scores.records, "parse_record", parse_or_die_once)
    with pytest.raises(KeyboardInterrupt):
        scores.recompute_outdated(cabinet.db)
    scores.recompute_outdated(cabinet.db)

    assert (sorted(read), figures(factory)) == (["a", "b", "c", "c"], true_figures)


def test_only_changed_code_rebuilds(cabinet, factory, monkeypatch):
    factory.report("a", cost=3)
    scores.recompute_outdated(cabinet.db)
    with cabinet.db.write() as session:
        session.exec(sa.update(Run).values(cost=None))

    scores.recompute_outdated(cabinet.db)
    assert factory.run("a").cost is None
    monkeypatch.setattr(scores, "source_digest", lambda *_: "newer")
    scores.recompute_outdated(cabinet.db)
    assert factory.run("a").cost == 3


def test_a_stored_record_that_would_now_be_refused_keeps_its_figures(cabinet, factory):
    factory.report("a", cost=3)
    with cabinet.db.write() as session:
        session.exec(sa.update(RunReport).values(record="{}"))

    scores.recompute_outdated(cabinet.db)

    assert factory.run("a").cost == 3


def test_every_measurement_of_a_record_has_a_column(factory):
    record = json.loads(factory.row(RunReport, factory.report()).record)

    assert parse_record(record).measurements.keys() <= Run.model_fields.keys()


def test_a_snapshot_in_an_earlier_format_is_written_again(cabinet, factory, monkeypatch):
    factory.published("a")
    sync_snapshot(cabinet)
    with cabinet.db.write() as session:
        # What the ledger holds lacks a field that is now required.
        earlier = sa.func.replace(SnapshotObject.entry, '"runCount"', '"count"')
        session.exec(sa.update(SnapshotObject).values(entry=earlier))
    monkeypatch.setattr(schedule, "source_digest", lambda *_: "newer")
    factory.published("b")

    snapshot = sync_snapshot(cabinet)

    assert (snapshot.index.run_count, verify_snapshot(snapshot).faults) == (2, [])


def test_an_optional_public_field_is_filled_or_refused_and_never_left_null():
    class Public(SnapshotModel):
        cost: float | None = None

    assert copy_fields(Run(cost=3), Public).cost == 3
    with pytest.raises(AttributeError, match="cost"):
        copy_fields(BoardEntry(), Public)


def test_a_new_public_field_is_refused_without_a_default():
    class Later(RunFields):
        fuel: int | None = None

    class Required(RunFields):
        fuel: int | None

    check_new_fields(Later, originally_required=3)
    with pytest.raises(TypeError, match="default None"):
        check_new_fields(Required, originally_required=3)


def test_a_kept_snapshot_verifies_without_a_field_that_was_added_later():
    class Later(SnapshotModel):
        fuel: int | None = None

    assert not list(_differences("run", Later.model_validate({}), Later(fuel=5)))
    assert list(_differences("run", Later.model_validate({"fuel": None}), Later(fuel=5)))
