"""Runs and leaderboards as CSV and JSON files."""

from collections.abc import AsyncIterator, Iterable, Sequence

from starlette.responses import Response, StreamingResponse

from app import exports
from app.console.run_filters import RunFilters
from app.console.visit import Data, Visit
from models.refusals import NotFound

_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json"}


async def send_runs(visit: Visit) -> Response:
    """Every run that the list's filters match, a page at a time, so that memory stays flat."""
    file_format = _require_format(visit)
    filters = RunFilters.read(visit.request.query_params)

    async def read_page(after: str | None) -> Data:
        variables = {"filter": filters.filter, "orderBy": filters.order, "after": after}
        return dict((await visit.ask(exports.RUNS_QUERY, **variables))["runs"])

    async def write(page: Data) -> AsyncIterator[str]:
        opening, between, closing = _frame(file_format)
        lead = opening
        while True:
            text = _write(file_format, exports.RUN_COLUMNS, map(exports.run_row, page["nodes"]))
            yield lead + text.removeprefix(opening).removesuffix(closing)
            if not page["pageInfo"]["hasNextPage"]:
                break
            page = await read_page(page["pageInfo"]["endCursor"])
            lead = between if page["nodes"] else ""
        yield closing

    # The first page is read here, where a refusal can still become a page of its own.
    body = write(await read_page(None))
    return StreamingResponse(body, headers=_headers("runs", file_format))


async def send_leaderboard(visit: Visit) -> Response:
    file_format = _require_format(visit)
    named = {name: visit.parameter(name) for name in ("version", "variant")}
    answer = await visit.ask(exports.BOARD_QUERY, slug=visit.parameter("case") or "", **named)
    if (board := answer["leaderboard"]) is None:
        raise NotFound("The catalog has no such case, version or variant.")
    text = _write(file_format, exports.BOARD_COLUMNS, exports.board_rows(board))
    return Response(text, headers=_headers(f"{board['slug']}-leaderboard", file_format))


def _require_format(visit: Visit) -> str:
    file_format: str = visit.request.path_params["format"]
    if file_format not in _MEDIA_TYPES:
        raise NotFound("A download is a .csv or a .json file.")
    return file_format


def _write(file_format: str, columns: Sequence[str], rows: Iterable[exports.Row]) -> str:
    return exports.to_csv(columns, rows) if file_format == "csv" else exports.to_json(rows)


def _frame(file_format: str) -> tuple[str, str, str]:
    """What a file of runs has before its rows, between two pages of them, and after them."""
    empty = _write(file_format, exports.RUN_COLUMNS, [])
    return (empty, "", "") if file_format == "csv" else (empty[0], ",", empty[1:])


def _headers(name: str, file_format: str) -> dict[str, str]:
    return {
        "Content-Type": f"{_MEDIA_TYPES[file_format]}; charset=utf-8",
        "Content-Disposition": f'attachment; filename="{name}.{file_format}"',
    }
