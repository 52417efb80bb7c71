"""The pages for reviewers: the queue with their drafts, and the review screen."""

from starlette.responses import RedirectResponse, Response

from app.console import run_lists
from app.console.requests import URLS, Data, PageRequest
from app.pages.views import Assessment, RunWork, VariantLink, selection
from models.common import limits
from models.common.enums import CaseType, Rating, Role
from models.rules.reviewing import check_reviewable, is_reviewed_by_people

_REVIEW_FORM = f"""
  reviewBuild myDraft myDraftRevision myDraftTreeDigest
  artifacts {{ digest buildNotes media {{ proofId verdictId }} }}
  automatedVerdicts {{ id: verdictId outcome note }}
  myReview {{ revision standing standingReason {selection(Assessment)} }}
"""
# Like the blind review, it reads nothing that tells who made a run.
_QUEUE = f"""query ($after: String) {{
  testCases {{ slug name versions {{ testType }} }}
  drafts: runs(filter: {{ hasMyDraft: true }}, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{ id myDraftSavedAt myReview {{ revision }} variant {{ {selection(VariantLink)} }} }}
  }}
}}"""
_LENGTH = "query ($case: String) { queueLength(caseSlug: $case) }"


async def show_queue(request: PageRequest) -> Response:
    request.require(Role.REVIEWER)
    case, after = request.parameter("case"), request.parameter("after")
    answer = await request.query(_QUEUE, after=after)
    unreviewed = run_lists.WORKLISTS["review"] | {"caseSlug": case}
    return await request.render(
        "console/queue.html",
        waiting=(await request.query(_LENGTH, case=case))["queueLength"],
        counted_up_to=limits.COUNTED_IN_QUEUE,
        unreviewed=await run_lists.count_runs(request, unreviewed),
        cases=[each for each in answer["testCases"] if _takes_reviews(each)],
        queue_case=case,
        drafts=answer["drafts"],
        is_first_page=after is None,
    )


def _takes_reviews(case: Data) -> bool:
    return any(is_reviewed_by_people(CaseType(each["testType"])) for each in case["versions"])


async def show_review(request: PageRequest, *, blind: bool = False) -> Response:
    """Show the review form. A blind one reads no model, harness or review of anybody else."""
    request.require(Role.REVIEWER)
    run = await request.require_run(RunWork, _REVIEW_FORM + ("" if blind else "modelId harness"))
    check_reviewable(CaseType(run.variant.case_version.test_type) if run.variant else None)
    afterwards, queue_case = URLS.run(run.id), request.parameter("case")
    if blind:
        afterwards = URLS.to(afterwards, **{"from": "queue", "case": queue_case})
        if (mine := dict(run)["myReview"]) and mine["standing"] != "RETRACTED":
            return RedirectResponse(afterwards, 303)
        record = {key: run.record.get(key) for key in ("validation", "sampleData")}
        run = run.model_copy(update={"record": record})
    return await request.render(
        "console/review.html",
        run=run,
        blind=blind,
        queue_case=queue_case,
        afterwards=afterwards,
        tiers=[rating.name for rating in Rating],
        limits=limits,
    )
