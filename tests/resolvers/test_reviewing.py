from fractions import Fraction
from functools import partial

import pytest

from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from models.tables.reviews import Review, ReviewRevision
from tests.support.catalog import GAME, VERDICT_IDS, write_version
from tests.support.operations import BOARD, REVIEW, review_input, run_field
from tests.support.together import together

RETRACT = 'mutation ($id: ID!) { retractReview(runId: $id, reason: "Wrong run.") { standing } }'
EXCLUDE = """mutation ($id: ID!, $of: String!) {
  excludeReview(runId: $id, reviewer: $of, reason: "Did not play it.") { standing } }"""
RESTORE = """mutation ($id: ID!, $of: String) {
  restoreReview(runId: $id, reviewer: $of) { standing } }"""


def test_a_run_has_the_mean_score_and_the_worst_rating(api_as, factory):
    run_id = factory.report()

    first = api_as("reviewer-1").one(
        REVIEW, id=run_id, review=review_input(fail=["bounce.top"], rating="SCUFFED")
    )
    second = api_as("reviewer-2").one(
        REVIEW, id=run_id, review=review_input(fail=["tally"], rating="FLAWLESS")
    )

    assert first["reviewer"] == {"username": "reviewer-1"}
    assert (first["earnedWeight"], first["score"]) == (11 / 3, 11 / 12)
    assert second["run"] == {"reviewCount": 2, "score": 17 / 24, "rating": "SCUFFED"}


def test_a_variant_adds_its_domains_and_items(api_as, factory):
    run_id, reviewer = factory.report(variant="duel"), api_as("reviewer")
    whole = review_input(
        ids=(*VERDICT_IDS, "second-paddle"),
        fail=["second-paddle"],
        more=[{"domain": "versus", "rating": "BROKEN"}],
    )

    assert reviewer.refusal(REVIEW, id=run_id, review=review_input())["details"] == [
        "missing rating for domain: versus",
        "missing verdict: second-paddle",
    ]
    review = reviewer.one(REVIEW, id=run_id, review=whole)
    assert (review["score"], review["rating"]) == (4 / 6, "BROKEN")


def test_resubmitting_replaces_the_review_and_keeps_a_revision(api_as, factory):
    run_id, reviewer = factory.report(), api_as("reviewer")
    reviewer.one(REVIEW, id=run_id, review=review_input(rating="BROKEN", writeup="First."))

    for _ in range(2):
        review = reviewer.one(REVIEW, id=run_id, review=review_input(fail=["tally"]))

    assert review["run"] == {"reviewCount": 1, "score": 0.5, "rating": "GREAT"}
    assert run_field(reviewer, run_id, "myReview { revision revisions { revision writeup } }") == {
        "myReview": {"revision": 2, "revisions": [{"revision": 1, "writeup": "First."}]}
    }


def test_a_stale_edit_does_not_overwrite_a_newer_review(api_as, factory):
    run_id, reviewer = factory.report(), api_as("reviewer")
    reviewer.one(REVIEW, id=run_id, review=review_input(writeup="Newer."), base=0)

    stale = reviewer.refusal(REVIEW, id=run_id, review=review_input(writeup="Stale."), base=0)

    assert stale["code"] == "CONFLICT"
    assert [review.writeup for review in factory.rows(Review)] == ["Newer."]
    assert reviewer.one(REVIEW, id=run_id, review=review_input(), base=1)["revision"] == 2


def test_an_incomplete_review_names_every_fault(api_as, factory):
    review = review_input(ids=("serve", "serve", "bounce", "bounce.top", "bounce.side", "taly"))
    review["ratings"] = [{"domain": "single", "rating": "GREAT"}]

    refusal = api_as("reviewer").refusal(REVIEW, id=factory.report(), review=review)

    assert (refusal["code"], refusal["status"]) == ("REVIEW_INCOMPLETE", 422)
    assert [line.partition(" (")[0] for line in refusal["details"]] == [
        "missing rating for domain: solo",
        "unknown rating for domain: single",
        "missing verdict: bounce.bottom",
        "missing verdict: tally",
        "unknown verdict: bounce",
        "unknown verdict: taly",
        "repeated verdict: serve",
    ]
    assert "unknown verdict: taly (did you mean tally?)" in refusal["details"]
    assert factory.rows(Review) == []


def with_note(note):
    review = review_input()
    review["verdicts"][0]["note"] = note
    return review


REFUSED_REVIEWS = {
    "blank writeup": ("game", review_input(writeup=" \n"), "INVALID_INPUT", "writeup"),
    "NUL in the writeup": ("game", review_input(writeup="a\0"), "INVALID_INPUT", "writeup"),
    "lone surrogate": ("game", review_input(writeup="a\ud800"), "INVALID_INPUT", "writeup"),
    "NUL in a note": ("game", with_note("\0"), "INVALID_INPUT", "note"),
    "unknown rating": ("game", review_input(rating="GRATE"), "INVALID_INPUT", "rating"),
    "long writeup": ("game", review_input(writeup="a" * 100_001), "TOO_LARGE", "writeup"),
    "performance run": ("sieve", review_input(), "NOT_REVIEWABLE", "performance"),
    "unknown run": ("nothing", review_input(), "NOT_FOUND", "nothing"),
    "NUL in the id": ("a\0", review_input(), "INVALID_INPUT", "U+0000"),
}


@pytest.fixture(scope="module")
def unreviewed(serve_shared):
    shared = serve_shared()
    shared.factory.report("game")
    shared.factory.report("sieve", case="sieve")
    return shared


@pytest.mark.parametrize("name", REFUSED_REVIEWS)
def test_a_review_that_cannot_be_taken_is_refused_by_name(unreviewed, name):
    run_id, review, code, word = REFUSED_REVIEWS[name]

    refusal = unreviewed.api_as("reviewer").refusal(REVIEW, id=run_id, review=review)

    assert (refusal["code"], word in refusal["message"]) == (code, True), refusal
    assert unreviewed.factory.rows(Review) == []


def test_an_asset_review_has_a_rating_and_no_score(api_as, factory):
    review = {"writeup": "Shiny 😀", "ratings": [{"domain": "overall", "rating": "PASSABLE"}]}

    stored = api_as("reviewer").one(REVIEW, id=factory.report(case="gem"), review=review)

    assert (stored["score"], stored["earnedWeight"]) == (None, None)
    assert stored["run"] == {"reviewCount": 1, "score": None, "rating": "PASSABLE"}


def test_simultaneous_reviews_all_count(api_as, factory):
    runs = [factory.published(fail=["tally"]), factory.published(fail=["tally"])]
    reviewers = [api_as(f"reviewer-{n}") for n in range(6)]

    together(
        [
            partial(reviewer.one, REVIEW, id=run_id, review=review_input())
            for reviewer in reviewers
            for run_id in runs * 2
        ]
    )

    expected = (Fraction(1, 2) + 6) / 7
    assert [(factory.run(key).review_count, factory.run(key).exact_score) for key in runs] == [
        (7, expected)
    ] * 2
    assert reviewers[0].one(BOARD)["entries"][0]["score"] == float(expected)
    assert factory.rows(ReviewRevision) == []


def test_a_retracted_review_leaves_every_figure_until_it_is_restored(api_as, factory):
    run_id, author, operator = factory.published(), api_as("reviewer-2"), api_as()
    author.one(REVIEW, id=run_id, review=review_input(fail=VERDICT_IDS, rating="BROKEN"))

    author.one(RETRACT, id=run_id)

    assert run_field(author, run_id, "score rating setAsideReviews { standingReason }") == {
        "score": 1,
        "rating": "GREAT",
        "setAsideReviews": [{"standingReason": "Wrong run."}],
    }
    assert author.one(BOARD)["entries"][0]["score"] == 1
    assert operator.refusal(RESTORE, id=run_id, of="reviewer-2")["code"] == "CONFLICT"
    author.one(RESTORE, id=run_id)
    assert author.one(BOARD)["entries"][0]["score"] == 0.5


def test_only_an_operator_undoes_an_exclusion(api_as, factory):
    run_id, author, operator = factory.report(), api_as("reviewer"), api_as()
    factory.review(run_id)
    assert api_as("reviewer-2").refusal(EXCLUDE, id=run_id, of="reviewer")["code"] == "FORBIDDEN"

    operator.one(EXCLUDE, id=run_id, of="reviewer")

    assert author.refusal(RESTORE, id=run_id)["code"] == "FORBIDDEN"
    assert author.refusal(RETRACT, id=run_id)["code"] == "FORBIDDEN"
    again = author.one(REVIEW, id=run_id, review=review_input(writeup="Again."))
    assert (again["standing"], again["run"]["reviewCount"]) == ("EXCLUDED", 0)
    assert operator.one(RESTORE, id=run_id, of="reviewer") == {"standing": "COUNTED"}


@pytest.mark.parametrize("stage", ["request_publish", "mark_published"])
def test_a_published_run_keeps_its_last_review(api_as, factory, stage):
    run_id = factory.report()
    factory.review(run_id)
    getattr(factory, stage)(run_id)

    assert api_as("reviewer").refusal(RETRACT, id=run_id)["code"] == "CONFLICT"
    assert api_as().refusal(EXCLUDE, id=run_id, of="reviewer")["code"] == "CONFLICT"
    assert factory.run(run_id).review_count == 1


def test_a_published_failure_needs_no_review_and_may_lose_its_last(api_as, factory):
    run_id = factory.report(state="timed_out")
    factory.review(run_id)
    factory.mark_published(run_id)

    assert api_as().one(EXCLUDE, id=run_id, of="reviewer") == {"standing": "EXCLUDED"}

    run = factory.run(run_id)
    assert (run.published, run.review_count, run.score) == (True, 0, None)


def test_disagreements_and_agreement_show_where_reviewers_differ(api, factory):
    disputed, agreed = factory.report(), factory.report()
    factory.review(disputed, by="reviewer-1", fail=["serve"], rating=Rating.SCUFFED)
    for name in ("reviewer-2", "reviewer-3"):
        factory.review(disputed, by=name)
        factory.review(agreed, by=name, fail=["tally"])

    run = run_field(
        api,
        disputed,
        """disagreements { subject id: subjectId opinions { value } }
        variant { agreement { id: verdictId runCount disputedRunCount agreement } }""",
    )

    assert [(d["id"], [o["value"] for o in d["opinions"]]) for d in run["disagreements"]] == [
        ("solo", ["scuffed", "great", "great"]),
        ("serve", ["fail", "pass", "pass"]),
    ]
    serve, *others = run["variant"]["agreement"]
    assert serve == {"id": "serve", "runCount": 2, "disputedRunCount": 1, "agreement": 2 / 3}
    assert {item["agreement"] for item in others} == {1}


def test_the_agreement_of_a_whole_catalog_fits_the_cost_limit(api, factory, checkout):
    for minor in range(1, 12):
        write_version(checkout, "rally", GAME, f"v1.{minor}.0")
    ingest_catalog(factory.cabinet)

    cases = api.one("""{ testCases { slug versions { version variants { slug
        agreement { verdictId title runCount disputedRunCount agreement } } } } }""")

    assert [len(each["versions"]) for each in cases if each["slug"] == "rally"] == [12]
