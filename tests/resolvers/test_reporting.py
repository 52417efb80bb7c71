import json

import pytest

from models.catalog.ingest import ingest_catalog
from models.common.refusals import Conflict
from models.stores.trees import Tree
from models.tables.accounts import AuditEntry
from models.tables.runs import Run
from tests.support.catalog import GAME, write_version
from tests.support.operations import PUBLISH, REPORT, REVIEW, review_input, run_field
from tests.support.runs import GAME_FILES, make_record
from tests.support.together import together


def test_a_record_comes_back_as_it_was_sent(api_as):
    driver = api_as("driver")
    record = make_record("a", tokens=5_000_000_000, finished="2026-07-01T16:00:00.123456789+05:30")
    record["future"] = {"text": "\0 \ud800 😀 שלום", "big": 10**30, "\0": [None]}
    record["links"] = {"sourceRepo": "https://forged.example", "playableBuild": "javascript:1"}

    assert driver.one(REPORT, record=record) == {"id": "a", "state": "COMPLETED"}

    assert run_field(driver, "a", "record finishedAt metrics { outputTokens } sourceRepo") == {
        "record": record,
        "finishedAt": "2026-07-01T10:30:00.123456+00:00",
        "metrics": {"outputTokens": 5_000_000_000},
        "sourceRepo": None,
    }
    echo = "mutation ($record: JSON!) { reportRun(record: $record) { record } }"
    assert driver.one(echo, record=record) == {"record": record}


def test_a_repeated_report_has_one_effect_and_another_record_conflicts(api_as, factory):
    driver, record = api_as("driver"), make_record("a")

    together([lambda: driver.one(REPORT, record=record)] * 8)

    assert driver.refusal(REPORT, record=make_record("a", cost=9))["code"] == "CONFLICT"
    assert [run.cost for run in factory.rows(Run)] == [0.5]
    assert len([entry for entry in factory.rows(AuditEntry) if entry.run_id]) == 1


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        *(({"cost": cost}, "metrics.cost.comparable") for cost in (float("nan"), 1e999, -1, "1")),
        *(({"id": name}, "id") for name in ("../a", "a/b", "-a")),
        ({"finished": "2026-07-01T10:00:00"}, "finishedAt"),
        ({"model": "a\0"}, "subject.modelId"),
    ],
    ids=ascii,
)
def test_a_bad_record_is_refused_by_field_and_stores_nothing(empty_cabinet, fields, path):
    refusal = empty_cabinet.api_as("driver").refusal(REPORT, record=make_record(**fields))

    assert (refusal["code"], refusal["status"]) == ("INVALID_INPUT", 422)
    assert any(line.startswith(path) for line in refusal["details"]), refusal
    assert empty_cabinet.factory.rows(Run) == []


def test_a_run_waits_for_its_case_and_takes_its_type_from_it(api_as, factory, checkout):
    operator = api_as()
    record = make_record("a", version="v2.0.0")
    record["subject"]["testType"] = "performance"
    operator.one(REPORT, record=record)
    factory.upload("a", GAME_FILES)
    assert run_field(operator, "a", "variant { slug }") == {"variant": None}
    assert operator.refusal(REVIEW, id="a", review=review_input())["code"] == "CASE_UNKNOWN"

    write_version(checkout, "rally", GAME, "v2.0.0")
    ingest_catalog(factory.cabinet)

    assert operator.refusal(PUBLISH, id="a")["code"] == "REVIEW_REQUIRED"
    assert operator.one(REVIEW, id="a", review=review_input())["score"] == 1


def test_an_asset_is_shown_whether_its_case_or_its_files_came_first(
    api_as, factory, checkout, subtests
):
    files = {"implementation/canvas.png": "drawn"}
    manifest = (checkout / "test-cases/gem/v1.0.0/test-case.toml").read_text()
    factory.report("early", case="gem", version="v2.0.0", files=files)
    write_version(checkout, "gem", manifest, "v2.0.0")
    ingest_catalog(factory.cabinet)
    factory.report("late", case="gem", version="v2.0.0", files=files)

    for run_id in ("early", "late"):
        with subtests.test(run_id):
            found = run_field(api_as(), run_id, "artifacts { media { group name } }")
            assert found["artifacts"]["media"] == [{"group": "asset", "name": "canvas.png"}]


@pytest.mark.parametrize("freeze", ["review", "request_publish"])
def test_the_tree_is_replaceable_until_a_review_or_a_publication(factory, freeze):
    run_id = factory.report(state="timed_out", files={"implementation/old.txt": "old"})
    factory.upload(run_id, GAME_FILES)
    getattr(factory, freeze)(run_id)

    factory.upload(run_id, dict(reversed(GAME_FILES.items())))
    with pytest.raises(Conflict):
        factory.upload(run_id, {**GAME_FILES, "implementation/README.md": "changed"})


def test_a_first_upload_is_accepted_even_after_a_review(factory):
    run_id = factory.report(files=None)
    factory.review(run_id)

    factory.upload(run_id, GAME_FILES)

    assert factory.run(run_id).has_build


def test_events_are_read_in_pages(api, factory):
    lines = "".join(f'{{"n": {n}}}\n' for n in range(5)) + '{"torn'
    run_id = factory.report(files={"events.jsonl": lines})

    def page(offset):
        selection = f"artifacts {{ events(first: 3, offset: {offset}) {{ events hasMore }} }}"
        return run_field(api, run_id, selection)["artifacts"]["events"]

    assert page(0) == {"events": [{"n": 0}, {"n": 1}, {"n": 2}], "hasMore": True}
    assert page(3) == {"events": [{"n": 3}, {"n": 4}], "hasMore": False}


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_late_page_of_events_reads_only_the_end_of_their_file(api, factory, monkeypatch):
    lines = [json.dumps({"n": number, "text": "a" * 1000}) + "\n" for number in range(1000)]
    factory.report("long", files={"implementation/a": "a", "events.jsonl": "".join(lines)})
    starts, stream = [], Tree.stream
    monkeypatch.setattr(Tree, "stream", lambda *given: starts.append(given[2]) or stream(*given))

    run = api.one('{ run(id: "long") { artifacts { events(offset: 997) { events hasMore } } } }')

    page = run["artifacts"]["events"]
    assert ([each["n"] for each in page["events"]], page["hasMore"]) == ([997, 998, 999], False)
    assert starts[0] > 850_000
