"""Documents that several test modules send."""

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
