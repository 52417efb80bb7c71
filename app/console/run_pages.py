"""The pages about one run: its tabs, and its comparison with another."""

from starlette.responses import Response

from app.console import run_lists
from app.console.accounts import read_audit_log
from app.console.requests import Data, PageRequest
from app.console.run_lists import PUBLICATION, RELEASE_STATUS, REPORT, SURFACE, TASK
from app.pages.views import Assessment, Review, RunPage, View, selection
from models.common.refusals import InvalidInput

PAGE_EVENTS = 200

_RUN = f"""{RELEASE_STATUS}
  reviewable reviewBuild previewOutdated myReview {{ revision }}
  publication {{ {TASK} onlyRemoves }}
  withdrawal {{ {TASK} reason }}
  surfaces {{ {SURFACE} }}
  origin {{ importedAt links }}
"""
_REVIEW = f"""
  {selection(Review)} revision standing standingReason treeDigest
  revisions {{ revision {selection(Assessment)} }}
"""
_REVIEWS = f"reviews {{ {_REVIEW} }} setAsideReviews {{ {_REVIEW} }}"
_DISAGREEMENTS = "disagreements { subject subjectId title opinions { reviewer value } }"
_FILES = """
  artifacts { imported uploadedAt digest fileCount size archiveUrl notes dropped { path reason } }
  amendments { amendedBy { username } earlierRecord }
"""
_RELEASE = f"""{PUBLICATION}
  preview {{ {TASK} report {{ {REPORT} files {{ exit path size }} }} }}
"""
TABS = {"reviews": _REVIEWS, "events": "", "record": _FILES, "release": _RELEASE, "history": ""}
_EVENTS = """query ($id: ID!, $first: Int!, $offset: Int!) {
  run(id: $id) { artifacts { events(first: $first, offset: $offset) { events hasMore } } }
}"""


async def show_run(request: PageRequest) -> Response:
    run = await request.require_run(RunPage, _RUN)
    from_queue, case = request.parameter("from") == "queue", request.parameter("case")
    return await request.render(
        "console/run.html", run=run, tab=None, from_queue=from_queue, queue_case=case
    )


async def show_tab(request: PageRequest, tab: str) -> Response:
    run = await request.require_run(RunPage, _RUN + TABS[tab])
    context: Data = {}
    if tab == "reviews":
        # A query of its own, since this field would keep the whole query from being planned.
        context = dict(await request.require_run(View, _DISAGREEMENTS))
    elif tab == "events":
        context = await _read_events(request, run.id)
    elif tab == "history":
        context = {"log": await read_audit_log(request, run.id)}
    return await request.render(f"console/run_{tab}.html", run=run, tab=tab, **context)


async def _read_events(request: PageRequest, run_id: str) -> Data:
    try:
        offset = int(request.parameter("offset") or 0)
    except ValueError:
        raise InvalidInput("In the address, offset must be a whole number.") from None
    answer = await request.query(_EVENTS, id=run_id, first=PAGE_EVENTS, offset=offset)
    artifacts = answer["run"]["artifacts"]
    return {"stretch": artifacts and artifacts["events"], "offset": offset, "step": PAGE_EVENTS}


async def show_comparison(request: PageRequest) -> Response:
    """Show two runs side by side, or one beside a choice of the other runs of its variant."""
    ids = request.http.query_params.getlist("run")
    if len(ids) not in (1, 2) or not all(ids):
        raise InvalidInput("Choose two runs to compare: tick them in the list of runs.")
    runs = [await request.require_run(RunPage, "reviewBuild", run_id) for run_id in ids]
    others = None
    if len(runs) == 1:
        where = runs[0].model_dump(include={"case_slug", "case_version", "variant_slug"})
        others = await run_lists.list_runs(request, where, order="BEST_SCORE")
    return await request.render("console/compare.html", runs=runs, others=others)
