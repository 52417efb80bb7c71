"""Publishing failures, and watching several publications at once."""

from starlette.responses import Response

from app.console import shapes
from app.console.run_filters import FAILURES
from app.console.run_list import list_runs
from app.console.visit import Visit
from models.vocabulary import Role

# Each row needs its whole record, for the error's detail.
PAGE_FAILURES = 25


async def show_failures(visit: Visit) -> Response:
    visit.require(Role.OPERATOR)
    ids = visit.request.query_params.getlist("run")
    where = FAILURES | ({"ids": ids, "dismissed": None} if ids else {})
    runs = await list_runs(visit, f"{shapes.LISTED_RUN} record", where, first=PAGE_FAILURES)
    return await visit.page("console/failures.html", runs=runs, ids=ids)


async def show_publications(visit: Visit) -> Response:
    ids = visit.request.query_params.getlist("run")
    runs = await list_runs(visit, shapes.LISTED_RUN + shapes.PUBLICATION, {"ids": ids})
    return await visit.page("console/publications.html", runs=runs, ids=ids)
