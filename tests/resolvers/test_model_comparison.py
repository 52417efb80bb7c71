import pytest

from app.pages.model_comparison import QUERY
from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from tests.support.snapshot_changes import on_sqlite


@pytest.mark.slow
def test_two_models_are_compared_from_their_published_runs(local_api, factory, checkout):
    (checkout / "models.toml").write_text('[[model]]\nid = "a"\nname = "A"\naliases = ["x/a"]\n')
    ingest_catalog(factory.cabinet)
    factory.published("worse", model="a", fail=["tally"], cost=1, seconds=10)
    factory.published("best", model="x/a", rating=Rating.FLAWLESS, cost=2, seconds=20)
    factory.published("just-as-high", model="a", cost=6, seconds=60)
    factory.published(model="a", case="ledger")
    factory.published("only", model="b", fail=["tally", "serve"], cost=5, seconds=50)
    factory.published(model="b", state="hung")
    factory.review(factory.report("private", model="b"))
    for model, rating in (("a", Rating.BROKEN), ("b", Rating.GREAT)):
        factory.published(model=model, case="gem", rating=rating)

    def ask(**variables):
        variables = {"a": " x/a", "b": "b", "measure": "SCORE"} | variables
        return local_api.answer(QUERY, variables)["data"]["comparison"]

    found, by_tier = ask(), ask(measure="TIER")

    assert found["differenceLow"] < found["difference"] == pytest.approx(5 / 6 - 1 / 4)
    names = ("modelId", "wins", "runCount", "failureCount", "cost", "runTimeSeconds")
    assert [[found[side][name] for name in names] for side in "ab"] == [
        ["a", 1, 3, 0, 2, 20],
        ["b", 0, 1, 1, 5, 50],
    ]
    [best] = found["bestRuns"]
    assert [best[side]["id"] for side in "ab"] == ["best", "only"]
    rates = [(p["verdictId"], p["a"]["passRate"], p["b"]["passRate"]) for p in found["points"]]
    assert rates == [("serve", 1, 0), ("tally", 2 / 3, 0)]
    assert (by_tier["difference"], by_tier["cases"][0]["winner"]) == (-3, "b")
    assert ask(zero=True)["b"]["score"] == 1 / 8


@on_sqlite
def test_what_cannot_be_compared_is_refused(local_api, factory):
    factory.report(model="a"), factory.report(model="b")

    def refusal(b, measure="SCORE"):
        answer = local_api.answer(QUERY, {"a": "a", "b": b, "measure": measure})
        return [error["extensions"]["code"] for error in answer.get("errors", ())]

    assert (refusal("b"), refusal("B")) == ([], ["NOT_FOUND"])
    assert refusal("a ") == refusal("b", "FUEL") == refusal("\0") == ["INVALID_INPUT"]
