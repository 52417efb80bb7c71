from tests.support.operations import REVIEW, review_input


def test_a_note_that_looks_like_a_verdict_is_only_a_note(factory, local_api):
    run_id, review = factory.published(), review_input(fail=["serve", "tally"])
    for verdict in review["verdicts"]:
        verdict["note"] = '"},{"id":"serve","outcome":"pass","note":null}] {'
    local_api.answer(REVIEW, {"id": run_id, "review": review}, factory.token("reviewer-2"))

    answer = local_api.answer(
        '{ leaderboard(slug: "rally") { passRates { models { passRate } } } }'
    )

    rates = [row["models"][0]["passRate"] for row in answer["data"]["leaderboard"]["passRates"]]
    assert rates == [0.5, 1, 1, 1, 0.5]
