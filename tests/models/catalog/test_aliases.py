"""One model is one row, however its runs spell it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from models.catalog import ingest as ingesting
from models.publishing.run_secrets import redact_run
from models.snapshot.verify import verify_snapshot
from models.tables.catalog import BoardEntry, ModelAlias
from models.tables.publishing import SnapshotChange
from models.tables.runs import Model, RunReport
from tests.support.markup import Page
from tests.support.released import queue_publish
from tests.support.snapshots import sync_snapshot
from tests.support.workers import drain

DECLARED = '[[model]]\nid = "acme/m-1"\nname = "Acme M1"\naliases = ["router/acme/m-1", "m1"]\n'


@pytest.fixture
def declare(cabinet, checkout):
    def declare(text):
        (checkout / "models.toml").write_text(text)
        return ingesting.ingest_catalog(cabinet)

    return declare


def board(factory):
    return {row.model_id: (row.rank, row.completed) for row in factory.rows(BoardEntry)}


def verified(cabinet):
    snapshot = sync_snapshot(cabinet)
    assert verify_snapshot(snapshot).faults == []
    return snapshot


@pytest.mark.slow
def test_an_alias_joins_rows_everywhere_and_its_removal_parts_them(cabinet, factory, declare):
    factory.published("spaced", model=" acme/m-1 ", harness="codex\t", fail=["tally"])
    factory.published("routed", model="router/acme/m-1")
    factory.published("rival", model="rival", fail=["serve"])
    apart = {"router/acme/m-1": (1, 1), "rival": (2, 1), "acme/m-1": (3, 1)}
    assert board(factory) == apart
    before = verified(cabinet).index.snapshot_id

    report = declare(DECLARED)

    assert (report.problems, len(report.notes)) == ([], 1)
    assert board(factory) == {"acme/m-1": (1, 2), "rival": (1, 1)}
    assert {model.id for model in factory.rows(Model)} == {"acme/m-1", "rival"}
    snapshot = verified(cabinet)
    ring = snapshot.models()[0]
    assert (ring.name, ring.aliases, ring.run_count) == ("Acme M1", ("m1", "router/acme/m-1"), 2)
    for run_id in ("spaced", "routed"):
        run = snapshot.run(snapshot.find_run(run_id))
        reported = json.loads(factory.row(RunReport, run_id).record)["subject"]
        assert (run.subject.model_id, run.subject.harness_slug) == ("acme/m-1", "codex")
        assert run.record["subject"] == reported

    assert declare(DECLARED).notes == []
    assert factory.rows(SnapshotChange) == []

    declare("")

    assert board(factory) == apart
    assert verified(cabinet).index.snapshot_id == before


def test_ids_can_trade_places_in_one_ingest(factory, declare):
    declare(DECLARED)
    factory.published("a", model="acme/m-1")
    factory.published("b", model="m1")

    declare('[[model]]\nid = "m1"\naliases = ["acme/m-1"]')

    assert board(factory) == {"m1": (1, 2)}
    assert [model.id for model in factory.rows(Model)] == ["m1"]


def test_a_broken_file_keeps_the_aliases(factory, declare):
    declare(DECLARED)
    factory.report("before", model="m1", files=None)

    [problem] = declare(DECLARED.replace("aliases", "alias")).problems

    assert problem.startswith("models.toml:1: model[0]: 'alias' is not read; did you mean")
    factory.report("after", model="m1", files=None)
    assert [model.id for model in factory.rows(Model)] == ["acme/m-1"]


@pytest.mark.slow
def test_a_run_that_arrives_during_an_ingest_gets_its_aliases(factory, declare, monkeypatch):
    store, reports = ingesting.store_models, []
    factory.report("earlier", model="m1", files=None)

    def store_while_reporting(session, specs):
        reports.append(pool.submit(factory.report, "late", model="m1", files=None))
        # Long enough for the report to reach the lock. A slower one passes too.
        time.sleep(0.2)
        return store(session, specs)

    monkeypatch.setattr(ingesting, "store_models", store_while_reporting)
    with ThreadPoolExecutor(1) as pool:
        declare(DECLARED)

    assert factory.run(reports[0].result()).model_id == "acme/m-1"


@pytest.mark.slow
def test_the_api_finds_a_model_by_its_alias(factory, declare, api):
    declare(DECLARED)
    factory.report("a", model="m1", files=None)
    factory.report("b", model="rival", files=None)
    query = """query ($id: ID!, $name: String) {
      model(id: $id) { id name aliases }
      runs(filter: {modelId: $name, harness: " codex"}) { nodes { modelId reportedModelId } }
    }"""

    for name in ("acme/m-1", "router/acme/m-1 "):
        assert api.data(query, id=name, name=name) == {
            "model": {"id": "acme/m-1", "name": "Acme M1", "aliases": ["m1", "router/acme/m-1"]},
            "runs": {"nodes": [{"modelId": "acme/m-1", "reportedModelId": "m1"}]},
        }
    rival = api.data(query, id="rival", name="rival")["model"]
    assert rival == {"id": "rival", "name": None, "aliases": []}


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
def test_an_alias_never_renames_a_repository(cabinet, factory, declare):
    queue_publish(factory, "a", model="m1")
    drain(cabinet)
    link = factory.run("a").source_repo
    declare(DECLARED)

    redact_run(factory.db, "a", ["not in the run"], by=factory.caller())
    drain(cabinet)

    run = factory.run("a")
    assert (run.model_id, run.publication_status, run.source_repo) == (
        "acme/m-1",
        "succeeded",
        link,
    )
    assert "-m1-" in link


@pytest.mark.parametrize("database", ["sqlite"])
def test_the_console_points_out_lookalikes_until_they_are_declared(factory, declare, api):
    for model in ("acme/m-1", "router/acme/m-1"):
        factory.report(model=model, files=None)

    def is_pointed_out():
        return "acme/m-1, router/acme/m-1" in Page(api.http.get("/models")).text

    assert is_pointed_out()
    declare('model = [{id = "acme/m-1"}, {id = "router/acme/m-1"}]')
    assert not is_pointed_out()
    declare(DECLARED)
    assert "Acme M1 acme/m-1, with the runs reported as m1" in Page(api.http.get("/models/m1")).text


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
def test_verify_holds_each_run_to_the_aliases_in_the_snapshot(cabinet, factory, declare):
    declare(DECLARED)
    factory.published(model="m1")
    with factory.db.write() as session:
        session.exec(sa.delete(ModelAlias))

    [fault] = verify_snapshot(sync_snapshot(cabinet)).faults

    assert fault.endswith("subject.modelId is acme/m-1, but should be m1")
