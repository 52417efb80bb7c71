"""Documents that several test modules send."""

from models.common import limits
from tests.support.catalog import VERDICT_IDS

REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { id state } }"
REVIEW = """mutation ($id: ID!, $review: ReviewInput!, $base: Int) {
  submitReview(runId: $id, review: $review, baseRevision: $base) {
    reviewer { username } revision rating earnedWeight score standing
    run { reviewCount score rating }
  }
}"""
PUBLISH = "mutation ($id: ID!) { publishRun(runId: $id) { id status } }"
PUBLISH_ALL = "mutation ($ids: [ID!]!) { publishRuns(runIds: $ids) { id run { id } } }"
BOARD = """query ($slug: String! = "rally", $version: String, $variant: String) {
  leaderboard(slug: $slug, version: $version, variant: $variant) {
    version variant measure
    entries {
      rank modelId score scoreLow scoreHigh tier fuel runCount failureCount
      medianCost medianRunTimeSeconds
    }
  }
}"""


def review_input(*, fail=(), rating="GREAT", writeup="It plays.", ids=VERDICT_IDS, more=()):
    """A complete review of rally's base variant. `more` has further ratings."""
    return {
        "writeup": writeup,
        "ratings": [{"domain": "solo", "rating": rating}, *more],
        "verdicts": [{"id": each, "outcome": "FAIL" if each in fail else "PASS"} for each in ids],
    }


def run_field(api, run_id, selection):
    return api.one(f"query ($id: ID!) {{ run(id: $id) {{ {selection} }} }}", id=run_id)


def run_ids(api, **conditions):
    query = "query ($filter: RunFilter) { runs(filter: $filter) { nodes { id } } }"
    return {node["id"] for node in api.one(query, filter=conditions)["nodes"]}


def _nested(levels):
    return '{ run(id: "a") { ' + "reviews { run { " * levels + "id" + " } }" * levels + " } }"


FRAGMENT_BOMB = "{ viewer { username } run(id: 1) { ...f0 } } fragment f6 on Run { id }" + "".join(
    f" fragment f{n} on Run {{ "
    + " ".join(f"a{k}: myReview {{ run {{ ...f{n + 1} }} }}" for k in range(9))
    + " }"
    for n in range(6)
)
PAST_A_LIMIT = {
    "depth": '{ run(id: "a") { ' + "myReview { run { " * 8 + "id" + " } }" * 8 + " } }",
    "parser depth": "{a" * 5000 + "}" * 5000,
    "nested lists": _nested(6),
    "lists in a page": "{runs(first: 500) {nodes {reviews {run {reviews {run {record}}}}}}}",
    "aliases": "{" + " ".join(f"a{n}: __typename" for n in range(101)) + "}",
    "fields": "{" + "__typename " * 1001 + "}",
    "repeats": "{" + "__typename " * 1000 + "}",
    "fragments": FRAGMENT_BOMB,
    "introspections": "{" + " ".join(f"a{n}: __schema {{ description }}" for n in range(6)) + "}",
    "characters": "{ __typename } #" + "a" * limits.QUERY_CHARACTERS,
    "on the executor's path": _nested(6).replace("id }", "disagreements { title } }"),
    "in a mutation": "mutation { skipRun(runId: 1) { " + _nested(6)[17:],
}
