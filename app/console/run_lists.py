"""The pages that list runs: filters, worklists, unsettled surfaces, and their downloads."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

from starlette.responses import RedirectResponse, Response, StreamingResponse

from app import exports
from app.console.requests import URLS, Data, PageRequest
from app.pages import views
from app.pages.formatting import label, visibility_label
from models.common.enums import Role, RunOrder, RunState, Visibility
from models.common.refusals import InvalidInput, NotFound
from models.rules.publishing import PUBLISHABLE_FAILURES

WORKLISTS: dict[str, Data] = {
    "review": {"needsMyReview": True},
    # Failures have a page of their own, where nobody publishes one without seeing its cause.
    "ready": {"ready": True, "states": [RunState.COMPLETED.name]},
    "failed": {"publishFailed": True, "dismissed": False, "withdrawalRequested": False},
    "dismissed": {"dismissed": True},
}
FAILURES: Data = {
    "states": [state.name for state in PUBLISHABLE_FAILURES],
    "published": False,
    "dismissed": False,
    "withdrawalRequested": False,
}
STATUSES: dict[str, Data] = {
    "published": {"published": True},
    "unpublished": {"published": False},
    "reviewed": {"reviewed": True},
    "unreviewed": {"reviewed": False},
    "lacks_review": {"lacksReview": True},
}
# A later choice overrides an earlier one, so `state` replaces a worklist's own.
_CHOICES: dict[str, Mapping[str, Data]] = {
    "list": WORKLISTS,
    "state": {state.value: {"states": [state.name]} for state in RunState},
    "visibility": {each.value: {"visibility": each.name} for each in Visibility},
    "status": STATUSES,
    "sort": {order.value: {} for order in RunOrder},
}
_NAMES = {
    "case": "caseSlug",
    "version": "caseVersion",
    "variant": "variantSlug",
    "model": "modelId",
    "harness": "harness",
}

PAGE_RUNS = 50
# A worklist is counted only so far, since counting all of a million runs is slow.
COUNTED_RUNS = 99

_KNOWN_VALUES = """{
  testCases { slug name versions { version variants { slug name } } }
  models { id }
}"""

# Each row needs its whole record, for the error's detail.
PAGE_FAILURES = 25

# What the console shows of a run's release, beyond the view models that the gallery shares.
RELEASE_STATUS = """
  visibility published withdrawalRequested dismissed dismissalReason publishBlocker { code message }
"""
SURFACE = "runId kind state name changedAt error stuck"
TASK = "status step attempts error requestedAt finishedAt requestedBy { username }"
REPORT = """
  repository sourceFileCount buildFileCount breaches notes keysToRotate { kind places }
  redacted { exit path kinds count }
  withheld { exit path kinds reason }
"""
PUBLICATION = f" publication {{ {TASK} onlyRemoves report {{ {REPORT} }} }}"

_PUBLICATIONS = f"{PUBLICATION} sourceRepo playableBuild"
_UNSETTLED = f"""query ($id: ID!) {{
  reconciliation(id: $id) {{ status error }}
  unsettledSurfaces {{
    {SURFACE}
    run {{
      id caseSlug modelId visibility withdrawalRequested
      withdrawal {{ reason }} variant {{ caseVersion {{ name }} }}
    }}
  }}
}}"""

_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json"}


def _read_filters(request: PageRequest) -> tuple[dict[str, str], Data, str]:
    """Return the filters that the address sets, and the API's `RunFilter` and order for them."""
    given = {name: value for name in (*_NAMES, *_CHOICES) if (value := request.parameter(name))}
    where: Data = {field: given[name] for name, field in _NAMES.items() if name in given}
    for name, choices in _CHOICES.items():
        if name in given:
            if given[name] not in choices:
                raise InvalidInput(f"In the address, {name} must be one of: {', '.join(choices)}.")
            where |= choices[given[name]]
    return given, where, RunOrder(given.get("sort", RunOrder.NEWEST)).name


async def show_runs(request: PageRequest) -> Response:
    given, where, order = _read_filters(request)
    worklist = given.get("list")
    runs = await list_runs(
        request, where, _PUBLICATIONS if worklist == "failed" else "", order=order
    )
    if _is_past_the_end(runs):
        return RedirectResponse(URLS.runs(**given), 303)
    return await request.render(
        "console/runs.html",
        runs=runs,
        given=given,
        worklist=worklist,
        counts=await _count_worklists(request),
        choices=await _list_choices(request, given.get("case")),
    )


async def list_runs(
    request: PageRequest,
    where: Data,
    more: str = "",
    *,
    order: str = "NEWEST",
    first: int = PAGE_RUNS,
) -> Data:
    """Read the page of runs that follows the address's `after`, with `more` fields of the API."""
    query = f"""query ($filter: RunFilter, $order: RunOrder!, $first: Int!, $after: String) {{
      runs(filter: $filter, orderBy: $order, first: $first, after: $after) {{
        pageInfo {{ hasNextPage endCursor }}
        nodes {{ {views.selection(views.RunRow)} {RELEASE_STATUS} publication {{ status }} {more} }}
      }}
    }}"""
    after = request.parameter("after")
    answer = await request.query(query, filter=where, order=order, first=first, after=after)
    rows = [views.RunRow.model_validate(run) for run in answer["runs"]["nodes"]]
    return {**answer["runs"], "nodes": rows, "isFirst": after is None}


def _is_past_the_end(runs: Data) -> bool:
    """Tell whether a later page has been emptied, which says nothing of the pages before it."""
    return not (runs["nodes"] or runs["isFirst"])


async def count_runs(request: PageRequest, where: Data) -> int | str:
    query = """query ($filter: RunFilter, $first: Int!) {
      runs(filter: $filter, first: $first) { pageInfo { hasNextPage } nodes { id } }
    }"""
    runs = (await request.query(query, filter=where, first=COUNTED_RUNS))["runs"]
    return f"{COUNTED_RUNS}+" if runs["pageInfo"]["hasNextPage"] else len(runs["nodes"])


async def _list_choices(request: PageRequest, slug: str | None) -> dict[str, dict[str, str]]:
    """Return, for each filter, the values that it offers with their labels."""
    known = await request.query(_KNOWN_VALUES)
    # A query of its own, since this field would keep the other from being planned and cached.
    harnesses = (await request.query("{ harnesses }"))["harnesses"]
    cases = known["testCases"]
    versions = [version for case in cases if case["slug"] == slug for version in case["versions"]]
    return {
        "case": {case["slug"]: case["name"] for case in cases},
        "version": {each["version"]: each["version"] for each in versions},
        "variant": {one["slug"]: one["name"] for each in versions for one in each["variants"]},
        "model": {model["id"]: model["id"] for model in known["models"]},
        "harness": {name: name for name in harnesses},
        "state": {state.value: label(state) for state in RunState},
        "visibility": {each.value: visibility_label(each) for each in Visibility},
        "status": {status: label(status) for status in STATUSES},
    }


async def _count_worklists(request: PageRequest) -> dict[str, int | str]:
    counted = {"ready": WORKLISTS["ready"], "failed": WORKLISTS["failed"]}
    if request.may(Role.REVIEWER):
        counted["review"] = WORKLISTS["review"]
    if request.may(Role.OPERATOR):
        counted["failures"] = FAILURES
    counts = {name: await count_runs(request, where) for name, where in counted.items()}
    if request.may(Role.OPERATOR):
        unsettled = await request.query("{ unsettledSurfaces { id } }")
        counts["surfaces"] = len(unsettled["unsettledSurfaces"])
    return counts


async def show_surfaces(request: PageRequest) -> Response:
    """List the unsettled surfaces, and follow the reconciliation that the address names."""
    request.require(Role.OPERATOR)
    answer = await request.query(_UNSETTLED, id=request.parameter("reconciliation") or "")
    return await request.render(
        "console/surfaces.html",
        surfaces=answer["unsettledSurfaces"],
        reconciliation=answer["reconciliation"],
        counts=await _count_worklists(request),
    )


async def show_failures(request: PageRequest) -> Response:
    request.require(Role.OPERATOR)
    ids = request.http.query_params.getlist("run")
    where = FAILURES | ({"ids": ids, "dismissed": None, "withdrawalRequested": None} if ids else {})
    runs = await list_runs(request, where, "record", first=PAGE_FAILURES)
    if _is_past_the_end(runs):
        return RedirectResponse(URLS.to("/failures", run=ids), 303)
    return await request.render("console/failures.html", runs=runs, ids=ids)


async def show_publications(request: PageRequest) -> Response:
    ids = request.http.query_params.getlist("run")
    runs = await list_runs(request, {"ids": ids}, _PUBLICATIONS)
    return await request.render("console/publications.html", runs=runs, ids=ids)


async def send_runs(request: PageRequest) -> Response:
    """Stream every run that the filters match, a page at a time, so that memory stays flat."""
    file_format = _require_format(request)
    _, where, order = _read_filters(request)

    async def read_page(after: str | None) -> Data:
        variables = {"filter": where, "orderBy": order, "after": after}
        return dict((await request.query(exports.RUNS_QUERY, **variables))["runs"])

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


async def send_leaderboard(request: PageRequest) -> Response:
    named = {name: request.parameter(name) for name in ("version", "variant")}
    query, switches, columns = exports.board_request(request.switches)
    answer = await request.query(query, slug=request.parameter("case") or "", **named, **switches)
    if (board := answer["leaderboard"]) is None:
        raise NotFound("The catalog has no such case, version or variant.")
    name = f"{board['slug']}-leaderboard"
    return send_table(request, name, columns, exports.board_rows(board))


def send_table(
    request: PageRequest, name: str, columns: Sequence[str], rows: Iterable[exports.Row]
) -> Response:
    """Send the rows as a download, in the format that the address names."""
    file_format = _require_format(request)
    return Response(_write(file_format, columns, rows), headers=_headers(name, file_format))


def _require_format(request: PageRequest) -> str:
    file_format: str = request.http.path_params["format"]
    if file_format not in _MEDIA_TYPES:
        raise NotFound("A download is a .csv or a .json file.")
    return file_format


def _write(file_format: str, columns: Sequence[str], rows: Iterable[exports.Row]) -> str:
    return exports.to_csv(columns, rows) if file_format == "csv" else exports.to_json(rows)


def _frame(file_format: str) -> tuple[str, str, str]:
    """Return what a file of runs has before its rows, between two pages of them, and after them."""
    empty = _write(file_format, exports.RUN_COLUMNS, [])
    return (empty, "", "") if file_format == "csv" else (empty[0], ",", empty[1:])


def _headers(name: str, file_format: str) -> dict[str, str]:
    return {
        "Content-Type": f"{_MEDIA_TYPES[file_format]}; charset=utf-8",
        "Content-Disposition": f'attachment; filename="{name}.{file_format}"',
    }
