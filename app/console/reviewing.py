"""The review screen, and the queue that leads to its blind form."""

from starlette.responses import RedirectResponse, Response

from app.cli.reviewing import find_case_type
from app.console import shapes
from app.console.run_filters import WORKLISTS
from app.console.run_list import count_runs
from app.console.urls import URLS
from app.console.visit import Data, Visit
from models import limits
from models.rules.reviewing import check_reviewable
from models.vocabulary import Rating, Role

_WORK = f"""
  id state record reviewBuild playableBuild myDraft
  variant {{ {shapes.VARIANT} caseVersion {{ {shapes.CASE} description }} }}
  artifacts {{ media {{ {shapes.MEDIA} }} }}
  automatedVerdicts {{ id outcome note }}
  myReview {{ revision standing standingReason {shapes.ASSESSMENT} }}
"""


async def show_queue(visit: Visit) -> Response:
    visit.require(Role.REVIEWER)
    return await visit.page(
        "console/queue.html",
        waiting=await count_runs(visit, WORKLISTS["review"]),
        cases=(await visit.ask("{ testCases { slug name } }"))["testCases"],
        queue_case=visit.parameter("case"),
        is_done=visit.parameter("done") is not None,
    )


async def show_review(visit: Visit) -> Response:
    return await _show_screen(visit, await _require_work(visit, "modelId harness"), blind=False)


async def show_blind_review(visit: Visit) -> Response:
    """Neither the model, the harness nor another review is asked for, so none can be shown."""
    run = await _require_work(visit, "")
    if run["myReview"]:
        return RedirectResponse(_revealing(visit, run), 303)
    run["record"] = {key: run["record"].get(key) for key in ("validation", "sampleData")}
    return await _show_screen(visit, run, blind=True)


async def _require_work(visit: Visit, more: str) -> Data:
    visit.require(Role.REVIEWER)
    run = await visit.require_run(_WORK + more)
    check_reviewable(find_case_type(run))
    return run


async def _show_screen(visit: Visit, run: Data, *, blind: bool) -> Response:
    return await visit.page(
        "console/review.html",
        run=run,
        blind=blind,
        queue_case=visit.parameter("case"),
        afterwards=_revealing(visit, run) if blind else URLS.run(run["id"]),
        tiers=[rating.name for rating in Rating],
        limits=limits,
    )


def _revealing(visit: Visit, run: Data) -> str:
    return URLS.to(URLS.run(run["id"]), **{"from": "queue", "case": visit.parameter("case")})
