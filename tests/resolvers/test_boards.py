import pytest

from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from tests.support.catalog import GAME, write_version
from tests.support.operations import BOARD

pytestmark = pytest.mark.slow

THIRDS = ["bounce.top", "bounce.bottom", "bounce.side"]


def columns(board, *names):
    return [tuple(entry[name] for name in names) for entry in board["entries"]]


def test_models_rank_by_the_mean_of_their_published_completed_runs(api, factory):
    factory.published(model="mixed", cost=1, seconds=10)
    factory.published(model="mixed", fail=["tally"], cost=None, seconds=30)
    factory.published(model="thirds", fail=["serve"])
    factory.published(model="whole", fail=THIRDS, cost=None)
    factory.published(model="low", fail=["tally"])
    factory.published(model="failing", state="hung")
    factory.review(factory.report(model="low"))
    timed_out = factory.report(model="low", state="timed_out")
    factory.review(timed_out)
    factory.mark_published(timed_out)

    board = api.one(BOARD)

    assert columns(board, "rank", "modelId", "score", "runCount", "failureCount", "medianCost") == [
        (1, "mixed", 0.75, 2, 0, 1),
        (1, "thirds", 0.75, 1, 0, 0.5),
        (1, "whole", 0.75, 1, 0, None),
        (4, "low", 0.5, 1, 1, 0.5),
        (None, "failing", None, 0, 1, None),
    ]
    mixed, single, *_ = board["entries"]
    assert mixed["medianRunTimeSeconds"] == 20
    assert 0 < mixed["scoreLow"] < 0.75 < mixed["scoreHigh"] <= 1
    assert 0 < single["scoreLow"] < mixed["scoreLow"]


def test_each_version_and_variant_has_a_board_of_its_own(api, factory, checkout):
    for version in ("v1.9.0", "v1.10.0"):
        write_version(checkout, "rally", GAME, version)
    ingest_catalog(factory.cabinet)
    factory.published(model="old", version="v1.9.0")
    factory.published(model="new", version="v1.10.0")
    factory.published(model="duelist", version="v1.10.0", variant="duel")

    newest = api.one(BOARD)

    assert (newest["version"], newest["variant"]) == ("v1.10.0", "base")
    assert columns(newest, "modelId") == [("new",)]
    assert columns(api.one(BOARD, version="v1.9.0"), "modelId") == [("old",)]
    assert columns(api.one(BOARD, variant="duel"), "modelId") == [("duelist",)]
    assert api.one(BOARD, variant="nothing") is api.one(BOARD, slug="nothing") is None


def test_a_case_with_no_checklist_ranks_by_mean_tier(api, factory):
    factory.published(case="gem", model="uneven", rating=Rating.FLAWLESS)
    factory.published(case="gem", model="uneven", rating=Rating.SCUFFED)
    factory.published(case="gem", model="steady", rating=Rating.GREAT)

    board = api.one(BOARD, slug="gem")

    assert columns(board, "rank", "modelId", "tier", "score") == [
        (1, "steady", 4, None),
        (2, "uneven", 3.5, None),
    ]


def test_an_asset_case_with_a_checklist_is_scored_on_it(api, factory, checkout):
    manifest = (checkout / "test-cases/gem/v1.0.0/test-case.toml").read_text()
    items = '[[review_item]]\nid = "cut"\nweight = 3\n[[review_item]]\nid = "glow"\nweight = 1\n'
    write_version(checkout, "gem", manifest + items)
    ingest_catalog(factory.cabinet)
    factory.published(case="gem", fail=["glow"])

    board = api.one(BOARD, slug="gem")

    assert (board["measure"], columns(board, "rank", "score")) == ("SCORE", [(1, 0.75)])


def test_a_performance_case_ranks_by_the_least_fuel_of_a_correct_run(api, factory):
    runs = [
        ("a", True, 900),
        ("a", True, 6 * 10**9),
        ("a", False, 1),
        ("b", True, 800),
        ("c", False, 5),
    ]
    for model, correct, fuel in runs:
        performance = {"correct": correct, "totalFuel": fuel}
        factory.published(case="sieve", model=model, validation={"performance": performance})

    board = api.one(BOARD, slug="sieve")

    assert columns(board, "rank", "modelId", "fuel") == [
        (1, "b", 800),
        (2, "a", 900),
        (None, "c", None),
    ]


def test_the_ring_counts_published_runs_of_each_distinct_model(api, factory):
    names = ["acme/m-1.5:free", "Acme/M 1.5", "模型", "m" * 200]
    for state in ("completed", "catastrophic", "timed_out", "harness_error", "hung", "hung"):
        factory.published(model=names[0], state=state)
    factory.published(model=names[0], state="limit_exceeded")
    factory.published(model=names[0], case="gem")
    for name in names:
        factory.report(model=name, state="hung")

    models = api.one(
        """{ models {
          id reliability { completed catastrophic timedOut harnessError hung limitExceeded }
        } }"""
    )

    rings = {model["id"]: list(model["reliability"].values()) for model in models}
    assert rings == dict.fromkeys(names, [0] * 6) | {names[0]: [2, 1, 1, 1, 2, 1]}


def test_pass_rates_weigh_runs_alike_whatever_their_reviews(api, factory):
    twice_reviewed = factory.published(model="a", fail=["serve"])
    factory.review(twice_reviewed, by="reviewer-2")
    factory.published(model="a")
    factory.published(model="b", fail=["serve"])
    factory.review(factory.report(model="private"))

    query = '{ leaderboard(slug: "rally") { passRates { models { modelId runCount passRate } } } }'
    serve = api.one(query)["passRates"][0]

    assert serve["models"] == [
        {"modelId": "a", "runCount": 2, "passRate": 0.75},
        {"modelId": "b", "runCount": 1, "passRate": 0},
    ]
