"""The pages about one run: its tabs, its comparison with another, and reviewing it."""

from starlette.responses import RedirectResponse, Response

from app.console.accounts import read_audit_log
from app.console.requests import URLS, PageRequest
from app.console.run_lists import (
    ERRAND,
    PUBLICATION,
    RELEASE_STATUS,
    REPORT,
    WORKLISTS,
    count_runs,
    list_runs,
)
from app.pages.views import Assessment, Review, RunPage, RunWork, View, selection
from models import limits
from models.refusals import InvalidInput
from models.rules.reviewing import check_reviewable
from models.vocabulary import CaseType, Rating, Role

PAGE_EVENTS = 200

_RUN = f"""{RELEASE_STATUS}
  reviewable reviewBuild myReview {{ revision }}
  publication {{ {ERRAND} onlyRemoves }}
  withdrawal {{ {ERRAND} reason }}
"""
_REVIEW = f"""
  {selection(Review)} revision standing standingReason
  revisions {{ revision {selection(Assessment)} }}
"""
_REVIEWS = f"reviews {{ {_REVIEW} }} setAsideReviews {{ {_REVIEW} }}"
_DISAGREEMENTS = "disagreements { subject id title opinions { reviewer value } }"
_FILES = "artifacts { uploadedAt digest fileCount size archiveUrl dropped { path reason } }"
_RELEASE = f"""{PUBLICATION}
  preview {{ {ERRAND} report {{ {REPORT} files {{ exit path size }} }} }}
"""
_EVENTS = """query ($id: ID!, $first: Int!, $offset: Int!) {
  run(id: $id) { artifacts { events(first: $first, offset: $offset) { events hasMore } } }
}"""

_REVIEW_FORM = f"""
  reviewBuild myDraft artifacts {{ media {{ proofId verdictId }} }}
  automatedVerdicts {{ id outcome note }}
  myReview {{ revision standing standingReason {selection(Assessment)} }}
"""


async def show_run(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN)
    return await request.render(
        "console/run.html",
        run=run,
        tab=None,
        from_queue=request.parameter("from") == "queue",
        queue_case=request.parameter("case"),
    )


async def show_reviews(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN + _REVIEWS)
    # A query of its own, since this field would keep the whole query from being planned.
    more = await request.require_run(View, _DISAGREEMENTS)
    return await request.render("console/run_reviews.html", run=run, tab="reviews", **dict(more))


async def show_events(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN)
    try:
        offset = int(request.parameter("offset") or 0)
    except ValueError:
        raise InvalidInput("In the address, offset must be a whole number.") from None
    answer = await request.query(_EVENTS, id=run.id, first=PAGE_EVENTS, offset=offset)
    artifacts = answer["run"]["artifacts"]
    return await request.render(
        "console/run_events.html",
        run=run,
        tab="events",
        stretch=artifacts and artifacts["events"],
        offset=offset,
        step=PAGE_EVENTS,
    )


async def show_record(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN + _FILES)
    return await request.render("console/run_record.html", run=run, tab="record")


async def show_release(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN + _RELEASE)
    return await request.render("console/run_release.html", run=run, tab="release")


async def show_history(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN)
    log = await read_audit_log(request, run.id)
    return await request.render("console/run_history.html", run=run, tab="history", log=log)


async def show_comparison(request: PageRequest) -> Response:
    """Show two runs side by side, or one beside a choice of the other runs of its variant."""
    ids = request.http.query_params.getlist("run")
    if len(ids) not in (1, 2) or not all(ids):
        raise InvalidInput("Choose two runs to compare: tick them in the list of runs.")
    runs = [await request.require_run(RunPage, "reviewBuild", run_id) for run_id in ids]
    others = None
    if len(runs) == 1:
        where = runs[0].model_dump(include={"case_slug", "case_version", "variant_slug"})
        others = await list_runs(request, where, order="BEST_SCORE")
    return await request.render("console/compare.html", runs=runs, others=others)


async def show_queue(request: PageRequest) -> Response:
    request.require(Role.REVIEWER)
    return await request.render(
        "console/queue.html",
        waiting=await count_runs(request, WORKLISTS["review"]),
        cases=(await request.query("{ testCases { slug name } }"))["testCases"],
        queue_case=request.parameter("case"),
        is_done=request.parameter("done") is not None,
    )


async def show_review(request: PageRequest) -> Response:
    return await _show_screen(request, await _require_work(request, "modelId harness"), blind=False)


async def show_blind_review(request: PageRequest) -> Response:
    """Show the review form without reading the model, the harness or anybody else's review."""
    run = await _require_work(request, "")
    if dict(run)["myReview"]:
        return RedirectResponse(_revealed_run_url(request, run), 303)
    record = {key: run.record.get(key) for key in ("validation", "sampleData")}
    return await _show_screen(request, run.model_copy(update={"record": record}), blind=True)


async def _require_work(request: PageRequest, more: str) -> RunWork:
    request.require(Role.REVIEWER)
    run = await request.require_run(RunWork, _REVIEW_FORM + more)
    check_reviewable(CaseType(run.variant.case_version.test_type) if run.variant else None)
    return run


async def _show_screen(request: PageRequest, run: RunWork, *, blind: bool) -> Response:
    return await request.render(
        "console/review.html",
        run=run,
        blind=blind,
        queue_case=request.parameter("case"),
        afterwards=_revealed_run_url(request, run) if blind else URLS.run(run.id),
        tiers=[rating.name for rating in Rating],
        limits=limits,
    )


def _revealed_run_url(request: PageRequest, run: RunWork) -> str:
    return URLS.to(URLS.run(run.id), **{"from": "queue", "case": request.parameter("case")})
