"""An error that follows a commit says so, since any other error means that nothing changed."""

import pytest

from models.common import limits
from models.tables.reviews import Review, ReviewRevision
from resolvers.engine.errors import AnswerTooLarge
from resolvers.engine.planner import Plan
from tests.support.operations import REVIEW, review_input


def extensions_of(answer):
    [error] = answer["errors"]
    return error["extensions"]["code"], error["extensions"].get("committed")


def test_a_refused_selection_names_the_review_that_was_stored(staff, both):
    query = REVIEW.replace("username", "tokens { id }")
    variables = {"id": staff.report(), "review": review_input()}

    answer = both.answer(query, variables, staff.token("reviewer"))

    assert extensions_of(answer) == ("FORBIDDEN", ["submitReview"])
    assert "carried out: submitReview" in answer["errors"][0]["message"]
    assert len(staff.rows(Review)) == 1


def test_a_refused_mutation_names_only_those_before_it(staff, both):
    staff.report("a")
    second = 'second: dismissRun(runId: "nothing") { id }'
    first = '__typename first: dismissRun(runId: "a") { id }'

    alone, after = (
        both.answer(f"mutation {{ {fields} }}", token=staff.token())
        for fields in (second, f"{first} {second}")
    )

    assert extensions_of(alone) == ("NOT_FOUND", None)
    assert extensions_of(after) == ("NOT_FOUND", ["first"])
    assert staff.run("a").dismissed


@pytest.mark.parametrize("path", ["answer", "execute"])
def test_an_answer_that_is_too_large_names_its_mutation(staff, both, monkeypatch, path):
    variables = {"id": staff.report(), "review": review_input()}
    monkeypatch.setattr(limits, "ANSWER_BYTES", 10)

    answer = getattr(both, path)(REVIEW, variables, staff.token("reviewer"))

    assert extensions_of(answer) == ("TOO_LARGE", ["submitReview"])
    assert len(staff.rows(Review)) == 1


def test_a_review_is_not_sent_again_after_its_commit(staff, both, monkeypatch):
    run_id, token = staff.report(), staff.token("reviewer")

    def refuse_after_a_newer_review(*_):
        staff.review(run_id, writeup="Newer.")
        raise AnswerTooLarge

    monkeypatch.setattr(Plan, "finish", refuse_after_a_newer_review)

    answer = both.answer(REVIEW, {"id": run_id, "review": review_input()}, token)

    assert extensions_of(answer) == ("TOO_LARGE", ["submitReview"])
    assert [each.writeup for each in staff.rows(Review)] == ["Newer."]
    assert len(staff.rows(ReviewRevision)) == 1
