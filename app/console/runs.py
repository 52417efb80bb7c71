"""A run's page and its tabs, and two runs side by side."""

from starlette.responses import Response

from app.console import shapes
from app.console.run_list import list_runs
from app.console.team import read_audit_log
from app.console.visit import Visit
from models.refusals import InvalidInput

PAGE_EVENTS = 200

_RUN = f"""{shapes.RUN} {shapes.STANDING}
  reviewable reviewBuild myReview {{ revision }}
  publication {{ {shapes.ERRAND} onlyRemoves }}
  withdrawal {{ {shapes.ERRAND} reason }}
"""
_REVIEW = f"""
  {shapes.REVIEW} revision standing standingReason
  revisions {{ revision {shapes.ASSESSMENT} }}
"""
_REVIEWS = f"reviews {{ {_REVIEW} }} setAsideReviews {{ {_REVIEW} }}"
_DISAGREEMENTS = "disagreements { subject id title opinions { reviewer value } }"
_FILES = "artifacts { uploadedAt digest fileCount size archiveUrl dropped { path reason } }"
_RELEASE = f"""{shapes.PUBLICATION}
  preview {{ {shapes.ERRAND} report {{ {shapes.REPORT} files {{ exit path size }} }} }}
"""
_EVENTS = """query ($id: ID!, $first: Int!, $offset: Int!) {
  run(id: $id) { artifacts { events(first: $first, offset: $offset) { events hasMore } } }
}"""


async def show_run(visit: Visit) -> Response:
    run = await visit.require_run(_RUN)
    return await visit.page(
        "console/run.html",
        run=run,
        tab=None,
        build=run["reviewBuild"] or run["playableBuild"],
        from_queue=visit.parameter("from") == "queue",
        queue_case=visit.parameter("case"),
    )


async def show_reviews(visit: Visit) -> Response:
    run = await visit.require_run(_RUN + _REVIEWS) | await visit.require_run(_DISAGREEMENTS)
    return await visit.page("console/run_reviews.html", run=run, tab="reviews")


async def show_events(visit: Visit) -> Response:
    run = await visit.require_run(_RUN)
    try:
        offset = int(visit.parameter("offset") or 0)
    except ValueError:
        raise InvalidInput("In the address, offset must be a whole number.") from None
    answer = await visit.ask(_EVENTS, id=run["id"], first=PAGE_EVENTS, offset=offset)
    artifacts = answer["run"]["artifacts"]
    return await visit.page(
        "console/run_events.html",
        run=run,
        tab="events",
        stretch=artifacts and artifacts["events"],
        offset=offset,
        step=PAGE_EVENTS,
    )


async def show_record(visit: Visit) -> Response:
    run = await visit.require_run(_RUN + _FILES)
    return await visit.page("console/run_record.html", run=run, tab="record")


async def show_release(visit: Visit) -> Response:
    run = await visit.require_run(_RUN + _RELEASE)
    return await visit.page("console/run_release.html", run=run, tab="release")


async def show_history(visit: Visit) -> Response:
    run = await visit.require_run(_RUN)
    log = await read_audit_log(visit, run["id"])
    return await visit.page("console/run_history.html", run=run, tab="history", log=log)


async def show_comparison(visit: Visit) -> Response:
    """With one run named, this offers the other runs of its variant."""
    ids = visit.request.query_params.getlist("run")
    if len(ids) not in (1, 2) or not all(ids):
        raise InvalidInput("Choose two runs to compare: tick them in the list of runs.")
    runs = [await visit.require_run(f"{shapes.RUN} reviewBuild", run_id) for run_id in ids]
    others = None
    if len(runs) == 1:
        where = {field: runs[0][field] for field in ("caseSlug", "caseVersion", "variantSlug")}
        others = await list_runs(visit, shapes.RUN_ROW, where, order="BEST_SCORE")
    return await visit.page("console/compare.html", runs=runs, others=others)
