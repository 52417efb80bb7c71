import pytest

from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from tests.support.catalog import GAME, write_group, write_version

pytestmark = pytest.mark.slow

STANDINGS = """
query ($group: String, $measure: BoardMeasure! = SCORE, $zero: Boolean! = false,
       $split: Boolean! = false) {
  standings(group: $group, measure: $measure, failuresAsZero: $zero, byHarness: $split) {
    method caseCount boards { slug version weight }
    entries { rank modelId harness score scoreLow scoreHigh completionRate meanCost }
  }
}"""
RANKING = """query ($slug: String!, $zero: Boolean! = false, $split: Boolean! = false) {
  leaderboard(slug: $slug) {
    entries { tier tierLow tierHigh }
    ranking(failuresAsZero: $zero, byHarness: $split) { rank modelId harness score tier }
  }
}"""


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_standings_cover_each_case_at_its_newest_version_with_runs(api, factory, checkout):
    assert api.one(STANDINGS)["entries"] == []
    for version in ("v1.9.0", "v1.10.0", "v2.0.0"):
        write_version(checkout, "rally", GAME, version)
    write_group(checkout, "games", ["rally", "gem"])
    ingest_catalog(factory.cabinet)
    factory.published(model="a", version="v1.9.0")
    factory.published(model="a", version="v1.10.0", fail=["tally"], cost=1)
    factory.published(model="a", case="ledger", cost=2)
    factory.published(model="a", case="gem", rating=Rating.GREAT)
    factory.published(model="a", case="sieve")
    factory.review(factory.report(model="private", version="v2.0.0"))

    found = api.one(STANDINGS)

    assert columns(found["boards"], "slug", "version", "weight") == [
        ("ledger", "v1.0.0", 0.5),
        ("rally", "v1.10.0", 0.5),
    ]
    assert columns(found["entries"], "rank", "modelId", "score", "meanCost") == [
        (1, "a", 0.75, 1.5)
    ]
    assert columns(api.one(STANDINGS, group="games")["entries"], "score") == [(0.5,)]
    [by_tier] = api.one(STANDINGS, measure="TIER")["entries"]
    assert 1 <= by_tier["scoreLow"] < by_tier["score"] == 4 < by_tier["scoreHigh"] <= 5
    assert api.refusal(STANDINGS, group="game")["details"] == ["games"]
    assert api.refusal(STANDINGS, measure="FUEL")["code"] == "INVALID_INPUT"


def test_both_switches_work_alike_on_the_standings_and_on_a_board(api, factory, subtests):
    factory.published(model="flaky", harness="one")
    factory.published(model="flaky", harness="two", state="hung")
    factory.published(model="sure", harness="one", fail=["serve"])
    factory.published(model="sure", harness="two", fail=["tally"])
    sure = [("sure", "one", 0.75), ("sure", "two", 0.5)]
    expected = {
        (False, False): [("flaky", None, 1), ("sure", None, 0.625)],
        (True, False): [("sure", None, 0.625), ("flaky", None, 0.5)],
        (False, True): [("flaky", "one", 1), *sure, ("flaky", "two", None)],
        (True, True): [("flaky", "one", 1), *sure, ("flaky", "two", 0)],
    }

    for (zero, split), rows in expected.items():
        with subtests.test(zero=zero, split=split):
            entries = api.one(STANDINGS, zero=zero, split=split)["entries"]
            board = api.one(RANKING, slug="rally", zero=zero, split=split)["ranking"]
            assert columns(entries, "modelId", "harness", "score") == rows
            assert columns(board, "modelId", "harness", "score") == rows


def test_a_tier_board_has_intervals_and_counts_a_failure_as_broken(api, factory):
    for rating in (Rating.FLAWLESS, Rating.PASSABLE):
        factory.published(case="gem", rating=rating)
    factory.published(case="gem", state="hung")

    board = api.one(RANKING, slug="gem", zero=True)

    [entry] = board["entries"]
    assert 1 < entry["tierLow"] < entry["tier"] == 4 < entry["tierHigh"] < 5
    assert columns(board["ranking"], "tier") == [(pytest.approx(3),)]
