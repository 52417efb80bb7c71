import pytest

from models.tables.runs import Model, Run
from tests.support.operations import run_ids

PAGE = """query ($order: RunOrder!, $first: Int!, $after: String) {
  runs(orderBy: $order, first: $first, after: $after) {
    nodes { id } pageInfo { hasNextPage endCursor }
  }
}"""
ORDERS = ["NEWEST", "BEST_SCORE", "LOWEST_COST"]


def walk(api, order, first, between=lambda: None):
    seen, after = [], None
    while True:
        page = api.one(PAGE, order=order, first=first, after=after)
        seen += [node["id"] for node in page["nodes"]]
        if not page["pageInfo"]["hasNextPage"]:
            return seen
        after = page["pageInfo"]["endCursor"]
        between()


@pytest.mark.parametrize("order", ORDERS)
def test_tied_runs_come_once_each_while_more_arrive(api, factory, order):
    first = factory.report(cost=1 / 3, finished="2026-07-01T10:30:00.000001Z")
    factory.review(first, fail=["bounce.top"])
    twin = factory.run(first).model_dump(exclude={"id", "score_key", "cost_key"})
    twin["exact_score"] = None
    with factory.db.write() as session:
        assert session.get(Model, twin["model_id"])
        session.add_all(Run(id=f"{n * 83 % 256:02x}", **twin) for n in range(199))
    before = {run.id for run in factory.rows(Run)}

    def arrive():
        factory.report(cost=1 / 3, finished="2026-07-01T10:30:00.000001Z", files=None)

    seen = walk(api, order, 7, arrive)

    assert len(before) == 200
    assert len(seen) == len(set(seen))
    assert before <= set(seen)


def test_orders_follow_the_instant_and_put_the_unknown_last(api, factory):
    factory.report("unknown", cost=None, finished="2026-07-01T12:00:00+05:30")
    factory.review(factory.report("free", cost=0, finished="2026-07-01T07:00:00Z"), fail=["tally"])
    factory.review(factory.report("dear", cost=1e15, finished="2026-07-01T01:00:00-08:00"))
    zero = factory.report("zero", cost=0.1, finished="2026-07-01T07:00:00.5Z")
    factory.review(zero, fail=["serve", "tally", "bounce.top", "bounce.bottom", "bounce.side"])

    assert [walk(api, order, 1) for order in ORDERS] == [
        ["dear", "zero", "free", "unknown"],
        ["dear", "free", "zero", "unknown"],
        ["free", "zero", "dear", "unknown"],
    ]


@pytest.fixture(scope="module")
def four_runs(serve_shared):
    shared = serve_shared()
    factory = shared.factory
    factory.published("public")
    factory.review(factory.report("reviewed", variant="duel", harness="pi"))
    factory.report("hung", state="hung", model="other", case="gem")
    factory.report("old", version="v0.1.0")
    return shared.api


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"caseSlug": "gem"}, {"hung"}),
        ({"caseVersion": "v0.1.0"}, {"old"}),
        ({"variantSlug": "duel"}, {"reviewed"}),
        ({"modelId": "other"}, {"hung"}),
        ({"harness": "pi", "modelId": None}, {"reviewed"}),
        ({"states": ["HUNG", "TIMED_OUT"]}, {"hung"}),
        ({"states": []}, set()),
        ({"published": True}, {"public"}),
        ({"published": False, "reviewed": True}, {"reviewed"}),
        ({"reviewed": False}, {"hung", "old"}),
        ({"ready": True}, {"reviewed", "hung"}),
        ({"ids": ["old", "public", "nothing"]}, {"old", "public"}),
        ({"modelId": "' OR 1=1 --"}, set()),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_each_filter_selects_its_runs(four_runs, conditions, expected):
    count = "query ($filter: RunFilter) { runs(filter: $filter, first: 1) { totalCount } }"

    assert run_ids(four_runs, **conditions) == expected
    assert four_runs.one(count, filter=conditions) == {"totalCount": len(expected)}


@pytest.mark.parametrize("after", ["junk", "", "é", "of another order"])
def test_a_bad_cursor_is_refused(four_runs, after):
    if after == "of another order":
        after = four_runs.one(PAGE, order="BEST_SCORE", first=1)["pageInfo"]["endCursor"]

    refusal = four_runs.refusal(PAGE, order="LOWEST_COST", first=1, after=after)

    assert refusal["details"][0].startswith("after")


@pytest.mark.parametrize(("first", "code"), [(-1, "INVALID_INPUT"), (501, "TOO_LARGE")])
def test_a_bad_page_is_refused(four_runs, first, code):
    assert four_runs.refusal(PAGE, order="NEWEST", first=first)["code"] == code
