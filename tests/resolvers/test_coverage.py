import html
import re

import pytest

from app.exports import COVERAGE_QUERY, coverage_rows
from models.catalog.ingest import ingest_catalog
from models.common import limits
from tests.support.markup import Page


@pytest.fixture
def campaign(factory, checkout):
    (checkout / "models.toml").write_text('model = [{id = "a", aliases = ["A"]}, {id = "idle"}]')
    ingest_catalog(factory.cabinet)
    factory.published(model="a", cost=1)
    factory.report(model="A", cost=2, variant="duel", files=None)
    factory.report(model="a", cost=None, state="canceled", files=None)
    factory.report(model="b & c", cost=None, case="sieve", files=None)
    factory.report(model="b & c", cost=4, case="Not Ingested", files=None)


def filled(rows):
    return [tuple(filter(lambda v: v is not None, r.values())) for r in rows if r["runCount"]]


@pytest.mark.slow
def test_every_model_has_a_cell_for_every_case(campaign, api, monkeypatch):
    table = api.one(COVERAGE_QUERY)
    rally = api.one(COVERAGE_QUERY, case="Rally")

    assert [model["modelId"] for model in table["models"]] == ["a", "b & c", "idle"]
    assert len(coverage_rows(table)) == 3 * 6
    assert filled(coverage_rows(table)) == [
        ("rally", "a", 3, 1, 2, 1, 3),
        ("sieve", "b & c", 1, 0, 1, 1),
        ("Not Ingested", "b & c", 1, 1, 1, 0, 4),
    ]
    assert list(table["total"].values()) == [5, 2, 4, 2, 7]
    assert [model["total"]["cost"] for model in table["models"]] == [3, 4, 0]
    assert [row["total"]["cost"] for row in table["rows"]] == [0, 0, 3, None, 0, 4]
    assert filled(coverage_rows(rally)) == [
        ("rally", "v1.0.0", "base", "a", 2, 0, 1, 1, 1),
        ("rally", "v1.0.0", "duel", "a", 1, 1, 1, 0, 2),
    ]
    assert api.refusal(COVERAGE_QUERY, case="nothing")["code"] == "NOT_FOUND"
    monkeypatch.setattr(limits, "COVERAGE_CELLS", 17)
    assert api.refusal(COVERAGE_QUERY)["code"] == "TOO_LARGE"


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
def test_each_count_on_the_page_leads_to_that_many_runs(campaign, api_as):
    client = api_as()
    pages = "".join(client.http.get(path).text for path in ("/coverage", "/coverage?case=rally"))

    links = set(re.findall(r'href="(/[^"]*)">(\d+) (?:run|unreviewed|unpublished)', pages))

    assert len(links) > 20
    for url, count in links:
        listed = Page(client.http.get(html.unescape(url), headers=client.headers)).run_ids
        assert len(listed) == int(count), url


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
def test_the_command_and_the_download_list_every_cell(campaign, tcab, api):
    lines = [" ".join(line.split()) for line in tcab("coverage", by=None).out.splitlines()]

    assert {"rally a 3 1 2 $3.00 + 1 unknown", "sieve b & c 1 0 1 Unknown"} < set(lines)
    assert "gem idle 0 - - -" in lines
    assert lines[-1].startswith("In all: 5 runs, 2 unreviewed, 4 unpublished, 15 empty cells.")
    assert tcab("coverage", "--csv").out == api.http.get("/export/coverage.csv").text
    assert len(tcab("runs", "--lacks-review", "--json").json) == 2
