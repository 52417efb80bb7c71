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


def test_a_refused_selection_names_the_review_that_was_stored(factory, local_api):
    query = REVIEW.replace("username", "tokens { id }")
    variables = {"id": factory.report(), "review": review_input()}

    answer = local_api.answer(query, variables, factory.token("reviewer"))

    assert extensions_of(answer) == ("FORBIDDEN", ["submitReview"])
    assert "carried out: submitReview" in answer["errors"][0]["message"]
    assert len(factory.rows(Review)) == 1


def test_a_refused_mutation_names_only_those_before_it(factory, local_api):
    factory.report("a")
    second = 'second: dismissRun(runId: "nothing") { id }'
    first = '__typename first: dismissRun(runId: "a") { id }'

    alone, after = (
        local_api.answer(f"mutation {{ {fields} }}", token=factory.token())
        for fields in (second, f"{first} {second}")
    )

    assert extensions_of(alone) == ("NOT_FOUND", None)
    assert extensions_of(after) == ("NOT_FOUND", ["first"])
    assert factory.run("a").dismissed


@pytest.mark.parametrize("path", ["answer", "execute"])
def test_an_answer_that_is_too_large_names_its_mutation(factory, local_api, monkeypatch, path):
    variables = {"id": factory.report(), "review": review_input()}
    monkeypatch.setattr(limits, "ANSWER_BYTES", 10)

    answer = getattr(local_api, path)(REVIEW, variables, factory.token("reviewer"))

    assert extensions_of(answer) == ("TOO_LARGE", ["submitReview"])
    assert len(factory.rows(Review)) == 1


def test_a_review_is_not_sent_again_after_its_commit(factory, local_api, monkeypatch):
    run_id, token = factory.report(), factory.token("reviewer")

    def refuse_after_a_newer_review(*_):
        factory.review(run_id, writeup="Newer.")
        raise AnswerTooLarge

    monkeypatch.setattr(Plan, "finish", refuse_after_a_newer_review)

    answer = local_api.answer(REVIEW, {"id": run_id, "review": review_input()}, token)

    assert extensions_of(answer) == ("TOO_LARGE", ["submitReview"])
    assert [each.writeup for each in factory.rows(Review)] == ["Newer."]
    assert len(factory.rows(ReviewRevision)) == 1
