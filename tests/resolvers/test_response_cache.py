"""A kept answer is never stale, and never another viewer's."""

import pytest
import sqlalchemy as sa

from models.accounts import accounts
from tests.support.local_api import LocalApi

SCORE = '{ run(id: "a") { reviewCount myReview { score } } }'


@pytest.fixture
def overrides():
    return {"response_cache_mb": 1}


def test_an_answer_is_kept_until_any_connection_commits(factory, local_api, monkeypatch):
    factory.report("a")
    reads, fetch = [], local_api.api._runner.fetch_with_state
    monkeypatch.setattr(
        local_api.api._runner, "fetch_with_state", lambda *a: reads.append(a) or fetch(*a)
    )
    # PostgreSQL's state also moves with commits in other databases, such as autovacuum's.
    answers = [local_api.answer(SCORE) for _ in range(10)]
    assert answers == [answers[0]] * 10
    assert len(reads) < 10

    for count in range(1, 4):
        with factory.db.write() as session:
            session.exec(sa.text(f"UPDATE run SET review_count = {count}"))

        assert local_api.answer(SCORE)["data"]["run"]["reviewCount"] == count


def test_a_write_that_began_earlier_and_commits_later_is_seen(factory, local_api):
    factory.report("a")

    with factory.db.write() as session:
        session.exec(sa.text("UPDATE run SET review_count = 7"))
        during = [local_api.answer(SCORE)["data"]["run"]["reviewCount"] for _ in range(2)]

    assert (during, local_api.answer(SCORE)["data"]["run"]["reviewCount"]) == ([0, 0], 7)


def test_a_client_reads_its_write_from_another_api(factory, local_api):
    factory.report("a")
    other, token = LocalApi(factory.cabinet), factory.token("reviewer")
    dismiss = 'mutation {{ {}Run(runId: "a") {{ id }} }}'
    for verb, dismissed in [("dismiss", True), ("restore", False)] * 2:
        local_api.answer(dismiss.format(verb), token=factory.token())

        for _ in range(2):
            answer = other.answer('{ run(id: "a") { dismissed } }', token=token)
            assert answer["data"]["run"]["dismissed"] is dismissed
    other.close()


def test_an_answer_does_not_cross_viewers(factory, local_api):
    factory.review(factory.report("a"))
    tokens = [factory.token("reviewer"), factory.token("reviewer-2"), None] * 2

    own = [local_api.answer(SCORE, token=token)["data"]["run"]["myReview"] for token in tokens]

    assert own == [{"score": 1}, None, None] * 2
    accounts.close_account(factory.db, "reviewer", by=None)
    assert local_api.answer(SCORE, token=tokens[0])["data"]["run"]["myReview"] is None


def test_the_cache_is_bounded(local_api):
    for n in range(100):
        local_api.answer("query ($id: ID!) { run(id: $id) { id } }", {"id": str(n) * 20_000})

    assert 0 < len(local_api.api._responses._kept) < 50
