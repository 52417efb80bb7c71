from functools import partial

import pytest
from sqlmodel import select

from models.database.locks import lock_run
from models.reviews.queue import claim_next_run
from models.tables.runs import Run
from tests.support.operations import PUBLISH, review_input, run_field, run_ids
from tests.support.runs import GAME_FILES
from tests.support.together import together

pytestmark = pytest.mark.slow

NEXT = "mutation ($case: String) { nextRunToReview(caseSlug: $case) { id } }"
SKIP = "mutation ($id: ID!) { skipRun(runId: $id) { id } }"
SAVE = "mutation ($id: ID!, $draft: JSON) { saveDraft(runId: $id, draft: $draft) { myDraft } }"
DISMISS = 'mutation ($id: ID!) { dismissRun(runId: $id, reason: "Token refresh.") { dismissed } }'
RESTORE = "mutation ($id: ID!) { restoreRun(runId: $id) { dismissed } }"
PRUNE = "mutation ($ids: [ID!]!) { pruneRuns(runIds: $ids) { artifacts { size } } }"


def next_id(client, **variables):
    return (client.one(NEXT, **variables) or {}).get("id")


def test_the_queue_gives_the_least_reviewed_then_the_oldest(api_as, factory):
    factory.review(factory.report("once", finished="2026-01-02T00:00:00Z"), by="reviewer-2")
    factory.report("newer", finished="2026-03-01T00:00:00Z")
    factory.report("older", finished="2026-02-01T00:00:00Z")
    factory.report(state="hung")
    factory.report(case="sieve")
    factory.report(files=None)
    reviewer, order = api_as("reviewer"), []
    assert run_ids(reviewer, needsMyReview=True) == {"once", "newer", "older"}
    assert next_id(reviewer, case="gem") is None

    while run_id := next_id(reviewer):
        assert next_id(reviewer) == run_id
        order.append(run_id)
        factory.review(run_id)

    assert order == ["older", "newer", "once"]
    assert run_ids(reviewer, needsMyReview=True) == set()


def test_ten_people_get_ten_runs(api_as, factory):
    runs = {factory.report() for _ in range(10)}

    claimed = together([partial(next_id, api_as(f"reviewer-{n}")) for n in range(10)])

    assert set(claimed) == runs


def test_a_claim_ends_when_it_is_skipped_or_lapses_and_a_draft_renews_it(api_as, factory):
    run_id = factory.report()
    first, second, third = reviewers = [api_as(f"reviewer-{n}") for n in range(3)]

    def lengths():
        return [each.one("{ queueLength }") for each in reviewers]

    assert lengths() == [1, 1, 1]
    assert (next_id(first), next_id(second), lengths()) == (run_id, None, [1, 0, 0])

    first.one(SKIP, id=run_id)
    assert (next_id(first), next_id(second), next_id(third)) == (None, run_id, None)

    factory.lapse_claim(run_id, by="reviewer-1")
    assert lengths() == [0, 1, 1]
    second.one(SAVE, id=run_id, draft="Back again")
    assert next_id(third) is None

    factory.lapse_claim(run_id, by="reviewer-1")
    assert next_id(third) == run_id
    second.one(SAVE, id=run_id, draft="Too late to hold it")
    assert (lengths(), run_ids(second, hasMyDraft=True)) == ([0, 0, 1], {run_id})
    assert run_ids(third, hasMyDraft=True) == set()


def test_nothing_replaces_a_newer_draft_or_brings_back_a_cleared_one(api_as, factory):
    run_id, author = factory.report(), api_as("reviewer")
    save = """mutation ($id: ID!, $draft: JSON, $base: Int) {
      saveDraft(runId: $id, draft: $draft, baseRevision: $base) { myDraft myDraftRevision } }"""
    submit = """mutation ($id: ID!, $review: ReviewInput!, $base: Int) {
      submitReview(runId: $id, review: $review, draftRevision: $base) { run { myDraft } } }"""
    saved = author.one(save, id=run_id, draft="Finished", base=0)
    assert saved == {"myDraft": "Finished", "myDraftRevision": 1}

    for stale in ("One click", None):
        assert author.refusal(save, id=run_id, draft=stale, base=0)["code"] == "CONFLICT"
        assert "its revision, 1," in author.refusal(save, id=run_id, draft=stale)["message"]
    assert author.refusal(submit, id=run_id, review=review_input(), base=0)["code"] == "CONFLICT"
    author.one(submit, id=run_id, review=review_input())
    assert run_field(author, run_id, "myDraft myDraftRevision") == saved

    assert author.one(submit, id=run_id, review=review_input(), base=1)["run"]["myDraft"] is None
    for base in (0, 1):
        assert author.refusal(save, id=run_id, draft="Late", base=base)["code"] == "CONFLICT"


def test_a_draft_is_its_authors_own_until_they_submit(api, api_as, factory):
    run_id, author, draft = factory.report(), api_as("reviewer"), {"writeup": "Half \0", "n": [1]}

    assert author.one(SAVE, id=run_id, draft=draft) == {"myDraft": draft}

    assert author.refusal(SAVE, id=run_id, draft=float("nan"))["code"] == "INVALID_INPUT"
    assert author.refusal(SAVE, id=run_id, draft="a" * 2**21)["code"] == "TOO_LARGE"
    drafts = [run_field(each, run_id, "myDraft")["myDraft"] for each in (author, api_as(), api)]
    assert drafts == [draft, None, None]
    factory.review(run_id)
    assert run_field(author, run_id, "myDraft") == {"myDraft": None}


def test_a_dismissed_run_leaves_the_worklists_until_it_is_restored(api_as, factory):
    operator, run_id = api_as(), factory.report(state="harness_error")
    assert operator.refusal(DISMISS, id=factory.published())["code"] == "CONFLICT"

    operator.one(DISMISS, id=run_id)
    assert (run_ids(operator, ready=True), run_ids(operator, dismissed=True)) == (set(), {run_id})

    operator.one(RESTORE, id=run_id)
    assert run_ids(operator, ready=True) == {run_id}


def test_pruning_frees_the_files_of_dismissed_runs_alone(api_as, factory):
    operator, kept, dismissed = api_as(), factory.report(), factory.report()
    factory.review(dismissed)
    operator.one(DISMISS, id=dismissed)
    before = len(list(factory.cabinet.artifacts.list("")))
    assert operator.refusal(PRUNE, ids=[dismissed, kept])["details"] == [f"{kept}: not dismissed"]

    assert operator.one(PRUNE, ids=[dismissed]) == [{"artifacts": None}]

    assert len(list(factory.cabinet.artifacts.list(""))) == before / 2
    assert operator.refusal(PUBLISH, id=dismissed)["code"] == "ARTIFACTS_MISSING"
    factory.upload(dismissed, GAME_FILES)
    assert "was dismissed" in operator.refusal(PUBLISH, id=dismissed)["message"]
    operator.one(RESTORE, id=dismissed)
    assert operator.one(PUBLISH, id=dismissed)["status"] == "QUEUED"


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_claim_that_loses_a_run_does_not_deadlock_with_a_batch(factory, monkeypatch):
    factory.report("b", finished="2026-01-02T00:00:00Z")
    factory.report("a", finished="2026-02-01T00:00:00Z")
    reviewer, unlocked = factory.caller("reviewer"), []

    def lock_after_others(session, run_id):
        if run_id == "b":
            factory.review("b")
        else:
            # A batch that has locked "a" would now wait for "b".
            with factory.db.write() as batch:
                free = select(Run.id).where(Run.id == "b").with_for_update(skip_locked=True)
                unlocked.extend(batch.exec(free))
        return lock_run(session, run_id)

    monkeypatch.setattr("models.reviews.queue.lock_run", lock_after_others)

    assert claim_next_run(factory.db, by=reviewer) == "a"
    assert unlocked == ["b"]
