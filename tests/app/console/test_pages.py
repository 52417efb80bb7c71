import json

import pytest

from app.console import run_pages
from app.console.requests import URLS
from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from tests.support.markup import Page
from tests.support.planted_scripts import SCRIPT, plant_scripts
from tests.support.runs import GAME_FILES

RUN_TABS = (None, "reviews", "events", "record", "release", "history")
ERRATUM = """[[erratum]]
id = "tally"
title = "The tally cannot be seen"
body = "The brief never asks for it."
review = "tally"
exclude_from_score = true
"""


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_text_becomes_markup_on_any_page(get, factory, subtests):
    for path in plant_scripts(factory):
        with subtests.test(path):
            answer = get(path)
            page = Page(answer)

            assert SCRIPT in page.text, path
            assert not [name for _, found in page.elements for name in found if name[:2] == "on"], (
                path
            )
            assert not [url for url in page.values("a", "href") if url.startswith("javascript")], (
                path
            )
            assert not [url for url in page.values("img", "src") if "seen.png" in url], path
            assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_a_reviewer_is_told_what_the_build_lacks(get, factory):
    factory.report("sound")
    factory.report("lacking", files=GAME_FILES | {"implementation/dist/functions/<b>.js": ""})

    sound, lacking = (Page(get(f"/runs/{id}/review", by="reviewer")) for id in ("sound", "lacking"))

    assert "Before you judge" in lacking.text
    assert "functions/<b>.js" in lacking.text
    assert "Before you judge" not in sound.text


@pytest.mark.parametrize("state", ["completed", "timed_out"])
def test_only_a_failed_runs_score_says_that_it_does_not_rank(get, factory, state):
    factory.review(factory.report("one", state=state))

    assert ("does not rank" in Page(get("/runs/one")).text) == (state == "timed_out")


def test_a_run_shows_score_and_rating_and_then_writeups_before_the_build(get, factory):
    run_id = factory.report()
    factory.review(run_id, by="reviewer-1", writeup="It plays **well**.")
    factory.review(run_id, by="reviewer-2", fail=["tally"], rating=Rating.SCUFFED)

    page = Page(get(URLS.run(run_id)))

    assert "Score 75% 3 of 4 points Rating Scuffed worst of 2 reviews" in page.text
    assert page.text.index("It plays well.") < page.text.index("This is unedited model code")
    assert "reviewer-1 reviewer-2" in page.text
    assert "Points are counted 2 Pass Fail" in page.text


def test_a_performance_run_shows_correctness_and_fuel_and_takes_no_review(get, factory):
    cases = [{"input": "large.json", "correct": True, "fuel": 7}]
    result = {"performance": {"correct": True, "totalFuel": 5_000_000_000, "cases": cases}}
    run_id = factory.published(case="sieve", validation=result)

    text = Page(get(URLS.run(run_id))).text

    assert "Validator Correct Fuel 5,000,000,000" in text
    assert "large.json 7 fuel Pass" in text
    assert "Review this run" not in text
    assert "graded by its validator" in get(URLS.run(run_id, "review")).text
    assert "5,000,000,000 fuel" in Page(get("/cases/sieve")).text


@pytest.fixture(scope="module")
def unknown_cost(serve_shared):
    shared = serve_shared()
    shared.factory.published("one", cost=None, seconds=None, tokens=None)
    return shared


@pytest.mark.parametrize("path", ["/", URLS.run("one"), "/cases/rally", "/models/sample/one"])
def test_an_unknown_cost_is_never_zero(unknown_cost, path):
    text = Page(unknown_cost.get(path)).text

    assert "Unknown" in text
    assert "$" not in text


def test_the_board_shows_intervals_failures_and_medians(get, factory):
    factory.published(cost=1, seconds=60)
    factory.published(cost=3, seconds=120, fail=["tally"])
    factory.published(state="timed_out")
    factory.published(model="sample/two", fail=["tally"])
    factory.published(model="sample/three", state="hung")

    board = Page(get("/cases/rally")).text
    rates = Page(get("/cases/rally?tab=items")).text
    model = Page(get("/models/sample/one")).text

    assert "1 of 2 sample/one 75% 25% to 96.4% 2 1 $2.00 1m 30s" in board
    assert "2 of 2 sample/two 50% 7.4% to 92.6% 1 0 $0.50" in board
    assert "– sample/three No completed run 0 1" in board
    assert (
        "1 of 3 sample/one in codex 50%" in Page(get("/cases/rally?failures=zero&by=harness")).text
    )
    assert "sample/three 0%" in Page(get("/models?failures=zero")).text
    assert "1 of 2 Cases with a checklist 75%" in model.partition("Reliability")[0]
    assert "Points are counted tally 50% 0%" in rates
    assert "Completed 2 66.7% Catastrophic 0 0% Timed out 1 33.3%" in model
    assert "1 of 2 Rally" in model


def test_two_runs_of_one_model_are_told_apart_side_by_side(get, factory):
    first, second = factory.published(), factory.published()

    text = Page(get(f"/compare?run={first}&run={second}")).text

    assert "Run 1: sample/one, by reviewer Run 2: sample/one, by reviewer" in text
    assert text.count("Run 2: sample/one") == 2


def test_an_erratum_is_shown_on_the_runs_and_the_board_that_it_rescored(get, factory, checkout):
    run_id = factory.published(fail=["tally"])
    (checkout / "test-cases/rally/v1.0.0/errata.toml").write_text(ERRATUM)
    ingest_catalog(factory.cabinet)

    run, board = Page(get(URLS.run(run_id))).text, Page(get("/cases/rally")).text

    for text in (run, board):
        assert "Erratum: The tally cannot be seen tally is left out of every score." in text
    assert "Score 100% 2 of 2 points" in run
    assert "Points are counted Not scored" in run
    assert "sample/one 100%" in board


def test_every_model_id_has_a_page_of_its_own(get, factory):
    ids = ["acme/m-1.5:free", "Acme/M 1.5", "模型", "m" * 200, "..", "a/../b", "/a//b/", "50%?#&"]
    for model_id in ids:
        factory.report(model=model_id, files=None)

    links = Page(get("/models")).values("a", "href", **{"class": "tile-name"})

    titles = [Page(get(link)).text.partition(" · The Test Cabinet")[0] for link in links]
    assert sorted(titles) == sorted(ids)


UNSTORABLE = "nul \0, half \ud800, 🎮 and שלום"
SHAPES = {
    "text": UNSTORABLE,
    "null": None,
    "huge": 10**30,
    "boolean": True,
    "list": [UNSTORABLE, {"name": [1], "similarity": 10**30}],
    "object": {"cases": UNSTORABLE},
}


@pytest.fixture(scope="module")
def misshapen(serve_shared):
    """A run for each of `SHAPES`, whose record has that shape in every field that is free."""
    shared = serve_shared()
    event = json.dumps({"type": UNSTORABLE, "timestamp": [], UNSTORABLE: 10**30})
    fields = ("install", "build", "checks", "debugScripts", "adversarial", "detail")
    for name, shape in SHAPES.items():
        shared.factory.report(
            name,
            state="timed_out",
            detail=UNSTORABLE,
            validation=dict.fromkeys(fields, shape),
            files=GAME_FILES | {"events.jsonl": "\n".join([event, "[1]", '{"torn'])},
        )
    return shared


@pytest.mark.parametrize("tab", [None, "review", "record", "events"])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_record_or_event_breaks_a_page(misshapen, shape, tab):
    assert "\0" not in Page(misshapen.get(URLS.run(shape, tab))).text


@pytest.mark.parametrize("path", ["/failures", URLS.run("object"), URLS.run("object", "events")])
def test_a_character_that_no_page_can_hold_is_replaced(misshapen, path):
    assert "nul \ufffd, half \ufffd, 🎮 and שלום" in Page(misshapen.get(path)).text


def test_events_come_a_page_at_a_time(get, factory):
    lines = (json.dumps({"type": f"step-{n}"}) for n in range(run_pages.PAGE_EVENTS + 1))
    run_id = factory.report(files=GAME_FILES | {"events.jsonl": "\n".join(lines)})

    [later] = Page(get(URLS.run(run_id, "events"))).values("a", "href", rel="next")
    text = Page(get(later)).text

    assert f"step-{run_pages.PAGE_EVENTS}" in text
    assert "step-0" not in text


def test_a_run_of_an_unknown_case_has_pages_that_say_why_it_waits(get, visitor, factory, subtests):
    run_id = factory.report(case="unheard-of", files=None)

    for tab in RUN_TABS:
        with subtests.test(tab=tab):
            assert "unheard-of" in Page(get(URLS.run(run_id, tab))).text
    assert "not in the catalog yet" in Page(visitor.get(URLS.run(run_id))).text
    assert "tcab ingest" in get(URLS.run(run_id, "review")).text


def test_the_blind_screen_holds_neither_model_nor_harness_nor_other_reviews(get, factory):
    run_id = factory.report(model="acme/telltale", harness="telltale-harness")
    factory.review(run_id, by="reviewer-telltale", writeup="A telltale writeup.")

    blind = get(f"/queue/{run_id}", by="reviewer")

    assert "The ball is served" in Page(blind).text
    assert "telltale" not in blind.text
    assert "acme/telltale" in get(URLS.run(run_id, "review"), by="reviewer").text


def test_a_performance_runs_pages_say_that_it_takes_no_review(get, factory):
    run_id = factory.report(case="sieve")

    for path in ("/", *(URLS.run(run_id, tab) for tab in (None, "reviews", "review"))):
        text = get(path).text.lower()
        assert ("takes no review" in text, "needs one review" in text) == (True, False), path


WRONG_ADDRESSES = {
    "/nowhere": (404, "no page at this address"),
    "/runs/two": (404, "No run has the id two"),
    "/cases/tennis": (404, "no case tennis"),
    "/cases/rally?version=v9": (404, "It has v1.0.0"),
    "/cases/rally?tab=reference": (404, "no reference tab"),
    "/models/Sample/One": (404, "Letter case counts"),
    "/export/runs.xlsx": (404, ".csv or a .json"),
    "/export/leaderboard.csv?case=tennis": (404, "no such case"),
    "/?sort=oldest": (422, "newest, best_score, lowest_cost"),
    "/?after=nonsense": (422, "after"),
    "/runs/one/events?offset=x": (422, "whole number"),
    "/compare": (422, "Choose two runs"),
}


@pytest.fixture(scope="module")
def one_run(serve_shared):
    shared = serve_shared()
    shared.factory.report("one")
    return shared


@pytest.mark.parametrize("path", WRONG_ADDRESSES)
def test_a_wrong_address_gets_a_page_that_says_what_is_wrong(one_run, path):
    status, words = WRONG_ADDRESSES[path]

    answer = one_run.get(path)

    assert (answer.status_code, answer.headers["content-type"][:9]) == (status, "text/html")
    assert words in answer.text


@pytest.mark.parametrize("path", ["/runs/%00", "/models/%00", "/cases/%ff", "/?model=%00"])
def test_an_address_that_is_not_text_is_no_error_of_ours(one_run, path):
    assert one_run.get(path).status_code < 500


def test_an_empty_catalog_says_that_the_server_needs_the_setting(get, factory, checkout):
    for manifest in checkout.rglob("test-case.toml"):
        manifest.unlink()
    ingest_catalog(factory.cabinet)

    assert "tcab serve" in Page(get("/cases")).text
