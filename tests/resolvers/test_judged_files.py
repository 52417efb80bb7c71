"""A review, a draft and a preview are about one upload, and a review has one author."""

import httpx
import pytest

from models.publishing import progress
from tests.support.operations import PUBLISH, review_input, run_field, run_ids
from tests.support.runs import GAME_FILES

OTHER_FILES = GAME_FILES | {"implementation/dist/assets/game.js": "crash();\n"}
SUBMIT = """mutation ($id: ID!, $review: ReviewInput!, $digest: String) {
  submitReview(runId: $id, review: $review, treeDigest: $digest) { treeDigest } }"""
SAVE = """mutation ($id: ID!, $digest: String) {
  saveDraft(runId: $id, draft: "Half", treeDigest: $digest) { myDraftTreeDigest } }"""
PREVIEW = """mutation ($id: ID!, $digest: String) {
  previewRun(runId: $id, treeDigest: $digest) { id } }"""


@pytest.fixture(scope="module")
def shared(serve_shared):
    return serve_shared()


def digest_of(api, run_id):
    return run_field(api, run_id, "artifacts { digest }")["artifacts"]["digest"]


def open_build(url):
    build = httpx.URL(url)
    return httpx.get(build.copy_with(host="127.0.0.1"), headers={"host": build.host})


def play(api, run_id):
    open_build(run_field(api, run_id, "reviewBuild")["reviewBuild"]).raise_for_status()


def download(api, run_id):
    url = run_field(api, run_id, "artifacts { archiveUrl }")["artifacts"]["archiveUrl"]
    httpx.get(url).raise_for_status()


def draft(api, run_id):
    assert api.one(SAVE, id=run_id) == {"myDraftTreeDigest": digest_of(api, run_id)}


@pytest.mark.parametrize("begin", [play, download, draft])
def test_work_on_replaced_files_is_refused_whether_or_not_it_names_them(shared, begin):
    reviewer, run_id = shared.api_as("reviewer"), shared.factory.report()
    played = digest_of(reviewer, run_id)
    begin(reviewer, run_id)
    shared.factory.upload(run_id, OTHER_FILES | {"implementation/notes.txt": "In between."})
    shared.factory.upload(run_id, OTHER_FILES)
    current = digest_of(reviewer, run_id)

    for named in (played, "", None):
        for refusal in (
            reviewer.refusal(SUBMIT, id=run_id, review=review_input(), digest=named),
            reviewer.refusal(SAVE, id=run_id, digest=named),
        ):
            assert (refusal["code"], current in refusal["message"]) == ("CONFLICT", True), named

    assert shared.factory.run(run_id).review_count == 0
    stored = reviewer.one(SUBMIT, id=run_id, review=review_input(), digest=current)
    assert stored == {"treeDigest": current}


def test_other_files_are_played_on_another_origin_and_the_earlier_one_ends(shared):
    run_id = shared.factory.report()

    def upload(files):
        shared.factory.upload(run_id, files)
        return run_field(shared.api, run_id, "reviewBuild")["reviewBuild"]

    first, again, second, back = map(upload, (GAME_FILES, GAME_FILES, OTHER_FILES, GAME_FILES))

    assert (first == again, len({first, second, back})) == (True, 3)
    assert [open_build(url).status_code for url in (first, second, back)] == [404, 404, 200]


def test_a_review_need_not_name_files_that_replaced_unopened_ones(shared):
    reviewer, run_id = shared.api_as("reviewer"), shared.factory.report()
    shared.factory.upload(run_id, OTHER_FILES)
    play(reviewer, run_id)

    stored = reviewer.one(SUBMIT, id=run_id, review=review_input())

    assert stored == {"treeDigest": digest_of(reviewer, run_id)}


def test_a_review_from_before_the_upload_counts_only_once_it_is_submitted_again(shared):
    reviewer, operator, factory = shared.api_as("reviewer"), shared.api_as(), shared.factory
    run_id = factory.report(files=None)
    restore = """mutation ($id: ID!, $name: String) {
      restoreReview(runId: $id, reviewer: $name) { standing } }"""
    exclude = """mutation ($id: ID!) {
      excludeReview(runId: $id, reviewer: "reviewer-2", reason: "Too early.") { standing } }"""
    factory.review(run_id)
    factory.review(run_id, by="reviewer-2")
    operator.one(exclude, id=run_id)
    assert "files are not uploaded" in shared.get(f"/runs/{run_id}/review").text

    factory.upload(run_id, GAME_FILES)

    assert run_field(reviewer, run_id, "score myReview { standing writeup }") == {
        "score": None,
        "myReview": {"standing": "RETRACTED", "writeup": "It plays."},
    }
    assert operator.refusal(PUBLISH, id=run_id)["code"] == "REVIEW_REQUIRED"
    assert run_id in run_ids(reviewer, needsMyReview=True)
    for api, name in ((reviewer, None), (operator, "reviewer-2")):
        assert "submit it again" in api.refusal(restore, id=run_id, name=name)["message"]

    factory.review(run_id)
    assert run_id not in run_ids(reviewer, needsMyReview=True)
    assert (factory.run(run_id).review_count, factory.run(run_id).ready) == (1, True)


def test_a_run_is_not_published_on_a_preview_of_other_files(shared):
    operator, factory = shared.api_as(), shared.factory
    run_id = factory.report(state="timed_out")
    first = digest_of(operator, run_id)

    def begin_preview():
        lease = factory.claim(int(operator.one(PREVIEW, id=run_id)["id"]))
        progress.begin_task(factory.db, lease)
        return lease

    lease = begin_preview()
    factory.upload(run_id, OTHER_FILES)
    assert "earlier files is under way" in operator.refusal(PREVIEW, id=run_id)["message"]
    progress.complete_task(factory.db, lease)

    assert run_field(operator, run_id, "preview { treeDigest } publishBlocker { code }") == {
        "preview": {"treeDigest": first},
        "publishBlocker": {"code": "CONFLICT"},
    }
    assert "replaced after its preview" in operator.refusal(PUBLISH, id=run_id)["message"]
    assert operator.refusal(PREVIEW, id=run_id, digest=first)["code"] == "CONFLICT"
    assert run_id not in run_ids(operator, ready=True)

    progress.complete_task(factory.db, begin_preview())
    assert run_id in run_ids(operator, ready=True)
    assert operator.one(PUBLISH, id=run_id)["status"] == "QUEUED"


@pytest.mark.parametrize(
    "call",
    [
        'submitReview(review: {writeup: "Fine.", ratings: []}',
        'saveDraft(draft: "Half"',
        'retractReview(reason: "Too hasty."',
        "skipRun(",
    ],
)
def test_work_that_was_begun_as_another_account_is_refused(shared, call):
    mutation = f'mutation ($id: ID!) {{ {call} runId: $id author: "reviewer-1") {{ __typename }} }}'

    refusal = shared.api_as("reviewer-2").refusal(mutation, id=shared.factory.report())

    assert refusal["code"] == "CONFLICT"
    assert "begun as reviewer-1, but you are now signed in as reviewer-2" in refusal["message"]
