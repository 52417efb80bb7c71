import csv
import io

import pytest

from app import exports
from app.console import run_lists
from models.runs import dismissal
from tests.support.markup import Page

pytestmark = pytest.mark.slow


def test_filters_and_sort_come_from_the_address(get, factory):
    factory.report("dear", cost=3, finished="2026-07-03T00:00:00Z")
    factory.report("unpriced", cost=None, finished="2026-07-04T00:00:00Z", harness="pi")
    factory.report("cheap", cost=1, finished="2026-07-02T00:00:00Z", variant="duel")
    factory.published("other", case="ledger", model="acme/two", cost=2, state="hung")
    expected = {
        "/": ["unpriced", "dear", "cheap", "other"],
        "/?sort=lowest_cost": ["cheap", "other", "dear", "unpriced"],
        "/?case=rally&version=v1.0.0&variant=duel": ["cheap"],
        "/?model=acme/two": ["other"],
        "/?harness=pi&case=": ["unpriced"],
        "/?state=hung": ["other"],
        "/?visibility=public": ["other"],
        "/?status=unpublished&sort=lowest_cost": ["cheap", "dear", "unpriced"],
    }

    assert {path: Page(get(path)).run_ids for path in expected} == expected
    assert Page(get("/?model=acme/two")).values("option", "value", selected=None) == ["acme/two"]
    assert "No run matches" in Page(get("/?model=nobody")).text


def test_the_next_page_keeps_the_filters(get, factory):
    total = run_lists.PAGE_RUNS + 2
    ids = {factory.report(f"run-{n}", files=None, harness="pi") for n in range(total)}
    factory.report("older", files=None, finished="2026-06-01T00:00:00Z")

    first = Page(get("/?harness=pi"))
    [address] = first.values("a", "href", rel="next")
    last = Page(get(address))

    assert sorted(first.run_ids + last.run_ids) == sorted(ids)
    assert last.values("a", "href", rel="next") == []


def test_worklists_hold_what_waits_for_somebody(get, factory):
    factory.report("fresh")
    factory.review(factory.report("reviewed"), by="reviewer")
    factory.report("failure", state="harness_error")
    dismissal.dismiss_run(
        factory.db, factory.report("refresh", state="hung"), "why", by=factory.caller()
    )

    assert Page(get("/?list=review", by="reviewer")).run_ids == ["fresh"]
    assert Page(get("/?list=ready")).run_ids == ["reviewed"]
    assert Page(get("/failures")).run_ids == ["failure"]
    assert Page(get("/?list=dismissed")).run_ids == ["refresh"]
    assert "Needs my review 2 Ready to publish 1" in Page(get("/")).text


def test_the_ready_list_follows_the_state(get, factory):
    factory.review(factory.report("reviewed"))
    factory.report("hung", state="hung")

    assert Page(get("/?list=ready&state=hung")).run_ids == ["hung"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_the_filter_offers_each_harness_that_the_viewer_can_see(get, api_as, factory):
    assert api_as().one("{ harnesses }") == []
    for harness in ("pi", "codex", "pi"):
        factory.report(files=None, harness=harness)

    assert "Harness Any codex pi State" in Page(get("/")).text
    assert api_as("driver").one("{ harnesses }") == ["codex", "pi"]
    assert api_as("driver-2").one("{ harnesses }") == []


@pytest.mark.parametrize("path", ["/failures", "/?list=ready&state=hung"])
def test_a_last_page_that_was_cleared_leads_to_the_first(get, factory, monkeypatch, path):
    monkeypatch.setattr(run_lists, "PAGE_FAILURES", 1)
    monkeypatch.setitem(run_lists.list_runs.__kwdefaults__, "first", 1)
    for _ in range(2):
        factory.report(state="hung", files=None)
    [last] = Page(get(path)).values("a", "href", rel="next")
    dismissal.dismiss_run(factory.db, *Page(get(last)).run_ids, None, by=factory.caller())

    assert get(last).headers["location"] == path


def test_a_long_worklist_is_not_counted_to_its_end(get, factory, monkeypatch):
    monkeypatch.setattr(run_lists, "COUNTED_RUNS", 2)
    for _ in range(3):
        factory.report()

    assert "Needs my review 2+" in Page(get("/")).text


def test_a_download_has_every_page_of_the_filtered_runs(get, factory, monkeypatch):
    monkeypatch.setattr(exports, "RUNS_QUERY", exports.RUNS_QUERY.replace("= 500", "= 2"))
    ids = [factory.report(f"run-{n}", model="=1+1", cost=n or None) for n in (1, 2, 3, 4, 0)]
    factory.report("other", case="ledger")

    sheet = get("/export/runs.csv?case=rally&sort=lowest_cost")
    rows = list(csv.DictReader(io.StringIO(sheet.text)))
    listed = get("/export/runs.json?case=rally&sort=lowest_cost").json()

    assert sheet.headers["content-disposition"] == 'attachment; filename="runs.csv"'
    assert [row["id"] for row in rows] == [row["id"] for row in listed] == ids
    assert (rows[-1]["modelId"], rows[-1]["cost"]) == ("'=1+1", "")
    assert (listed[-1]["modelId"], listed[-1]["cost"]) == ("=1+1", None)
    assert get("/export/runs.json?case=gem").json() == []


def test_a_board_is_downloaded_from_its_page(get, factory):
    factory.published(variant="duel", fail=["second-paddle", "serve"])

    _, as_json = Page(get("/cases/rally?variant=duel")).values("a", "href", download=None)

    [row] = get(as_json).json()
    assert (row["variant"], row["modelId"], row["score"]) == ("duel", "sample/one", 0.5)
