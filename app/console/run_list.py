"""The list of runs, with its filters and worklists."""

from starlette.responses import Response

from app.console import shapes
from app.console.run_filters import FAILURES, STATUSES, WORKLISTS, RunFilters
from app.console.visit import Data, Visit
from app.pages.wording import label
from models.vocabulary import Role, RunState

PAGE_RUNS = 50
# A worklist is counted only so far, since counting all of a million runs is slow.
COUNTED_RUNS = 99

_CHOICES = """{
  testCases { slug name versions { version variants { slug name } } }
  models { id }
}"""


async def show_runs(visit: Visit) -> Response:
    filters = RunFilters.read(visit.request.query_params)
    worklist = filters.given.get("list")
    selection = shapes.LISTED_RUN + (shapes.PUBLICATION if worklist == "failed" else "")
    return await visit.page(
        "console/runs.html",
        runs=await list_runs(visit, selection, filters.filter, order=filters.order),
        given=filters.given,
        worklist=worklist,
        counts=await _count_worklists(visit),
        choices=await _list_choices(visit, filters.given.get("case")),
    )


async def list_runs(
    visit: Visit, selection: str, where: Data, *, order: str = "NEWEST", first: int = PAGE_RUNS
) -> Data:
    """The page of runs that follows the address's `after`."""
    query = f"""query ($filter: RunFilter, $order: RunOrder!, $first: Int!, $after: String) {{
      runs(filter: $filter, orderBy: $order, first: $first, after: $after) {{
        pageInfo {{ hasNextPage endCursor }}
        nodes {{ {selection} }}
      }}
    }}"""
    after = visit.parameter("after")
    answer = await visit.ask(query, filter=where, order=order, first=first, after=after)
    return {**answer["runs"], "isFirst": after is None}


async def count_runs(visit: Visit, where: Data) -> int | str:
    query = """query ($filter: RunFilter, $first: Int!) {
      runs(filter: $filter, first: $first) { pageInfo { hasNextPage } nodes { id } }
    }"""
    runs = (await visit.ask(query, filter=where, first=COUNTED_RUNS))["runs"]
    return f"{COUNTED_RUNS}+" if runs["pageInfo"]["hasNextPage"] else len(runs["nodes"])


async def _list_choices(visit: Visit, slug: str | None) -> dict[str, dict[str, str]]:
    """For each filter, its values with their words."""
    known = await visit.ask(_CHOICES)
    cases = known["testCases"]
    versions = [version for case in cases if case["slug"] == slug for version in case["versions"]]
    return {
        "case": {case["slug"]: case["name"] for case in cases},
        "version": {each["version"]: each["version"] for each in versions},
        "variant": {one["slug"]: one["name"] for each in versions for one in each["variants"]},
        "model": {model["id"]: model["id"] for model in known["models"]},
        "state": {state.value: label(state) for state in RunState},
        "status": {status: label(status) for status in STATUSES},
    }


async def _count_worklists(visit: Visit) -> dict[str, int | str]:
    counted = {"ready": WORKLISTS["ready"], "failed": WORKLISTS["failed"]}
    if visit.may(Role.REVIEWER):
        counted["review"] = WORKLISTS["review"]
    if visit.may(Role.OPERATOR):
        counted["failures"] = FAILURES
    return {name: await count_runs(visit, where) for name, where in counted.items()}
