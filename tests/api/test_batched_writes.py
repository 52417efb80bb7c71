"""A review sent as variables skips the executor, and shares its commit with its neighbours."""

import sqlalchemy as sa

from models.tables.reviews import Review
from tests.api.operations import REVIEW, review_input


def test_the_quick_path_takes_only_what_the_executor_takes(staff, both):
    run_id, token, good = staff.report(), staff.token("reviewer"), review_input()
    [rating], [verdict, *verdicts] = good["ratings"], good["verdicts"]
    odd_verdicts = [{"id": "serve"}, None, "serve", {**verdict, "extra": 1}]
    odd_verdicts += [{**verdict, "outcome": each} for each in ("pass", None, 1, ["PASS"])]
    odd_verdicts += [{**verdict, "note": each} for each in (None, 1, " ", "Fine.")]
    reviews = [good, None, [], "text", {**good, "writeup": 1}, {**good, "ratings": rating}]
    reviews += [{**good, "verdicts": None}, {"writeup": "a", "ratings": [rating]}, {"ratings": []}]
    reviews += [{**good, "verdicts": [each, *verdicts]} for each in odd_verdicts]
    requests = [{"id": run_id, "review": each} for each in reviews]
    requests += [{"id": each, "review": good} for each in (None, 1, True, "nothing", [run_id])]
    requests += [{"id": run_id, "review": good, "base": each} for each in (None, "1", 2**40, 1.5)]

    # Each is sent twice, and a review that is repeated changes nothing.
    answers = [both.compare(REVIEW, variables, token) for variables in requests]

    assert (both.planned, sum("errors" not in each for each in answers)) == (5, 6)


def test_simultaneous_reviews_share_commits_and_not_refusals(staff, both):
    token = staff.token("reviewer")
    requests = [
        (REVIEW, {"id": staff.report(), "review": review_input()}, token) for _ in range(20)
    ]
    both.answer(*requests.pop())
    commits = []
    sa.event.listen(staff.db.engine, "commit", commits.append)

    assert all("errors" not in each for each in both.answer_all(requests[:15]))
    assert len(commits) < 15

    requests[17][1]["review"] = review_input(ids=["serve"])
    refused = ["errors" in each for each in both.answer_all(requests[15:])]
    assert refused == [False, False, True, False]
    assert len(staff.rows(Review)) == 19
