"""The page of models against cases, and its downloads."""

from starlette.responses import Response

from app import exports
from app.console.requests import Data, PageRequest
from app.console.run_lists import send_table


async def show_coverage(request: PageRequest) -> Response:
    table = await _read_table(request)
    case = table["rows"][0]["caseSlug"] if request.parameter("case") else None
    return await request.render("console/coverage.html", table=table, case=case)


async def send_coverage(request: PageRequest) -> Response:
    rows = exports.coverage_rows(await _read_table(request))
    return send_table(request, "coverage", exports.COVERAGE_COLUMNS, rows)


async def _read_table(request: PageRequest) -> Data:
    answer = await request.query(exports.COVERAGE_QUERY, case=request.parameter("case"))
    return dict(answer["coverage"])
