import pytest

from models.catalog.ingest import ingest_catalog
from models.snapshot import documents
from models.snapshot.verify import verify_snapshot
from tests.support.catalog import write_group
from tests.support.snapshot_changes import withdraw
from tests.support.snapshots import public_objects, sync_snapshot

KEY = "sk-ant-api03-" + "Qm7xT2pLw9Vd" * 7 + "AA"


@pytest.fixture
def database():
    return "sqlite"


def test_the_standings_of_each_group_are_published_scrubbed_and_verified(
    factory, cabinet, checkout
):
    write_group(checkout, "games", ["skirmish", "rally"], f'summary = "{KEY}"')
    write_group(checkout, "unplayed", ["skirmish"])
    ingest_catalog(cabinet)
    factory.published(model=KEY, harness=KEY, fail=["tally"])
    factory.published(model="plain", case="ledger")
    factory.published(model="plain", case="gem")

    snapshot = sync_snapshot(cabinet)

    overall, games = snapshot.standings()
    assert [(each.measure, each.case_count) for each in overall.standings] == [
        ("score", 2),
        ("tier", 1),
    ]
    assert games.group.cases == ("rally",)
    assert [entry.score for entry in games.standings[0].entries] == [0.5]
    assert not any(KEY.encode() in data for data in public_objects(cabinet).values())
    found = verify_snapshot(snapshot)
    assert (found.faults, found.unchecked) == ([], [])


def test_a_withdrawn_runs_model_leaves_earlier_standings_at_once(factory, cabinet):
    gone = factory.published(model="only-here")
    sync_snapshot(cabinet)
    factory.published(case="ledger")
    sync_snapshot(cabinet)

    withdraw(factory, gone)
    sync_snapshot(cabinet)

    assert not any(b"only-here" in data for data in public_objects(cabinet).values())


def test_figures_by_another_method_are_named_as_not_recomputed(factory, cabinet, monkeypatch):
    factory.published()
    snapshot = sync_snapshot(cabinet)
    monkeypatch.setattr(documents, "METHODS", documents.Methods(intervals="new", standings="new"))

    found = verify_snapshot(snapshot)

    assert found.faults == []
    intervals, standings = found.unchecked
    assert snapshot.index.methods.intervals in intervals
    assert snapshot.index.methods.standings in standings
