"""Whether a page takes as long at 1,000,000 runs as at 100,000, with no response cache."""

import statistics
import time
from contextlib import ExitStack, closing
from uuid import uuid4

import httpx

from models.accounts.accounts import create_account
from models.common.enums import Role
from models.database.connection import Database
from scripts.benchmarks.api import Seeded, seeded
from scripts.benchmarks.seeding import CASES, MODELS

ROUNDS = 15
ORDERS = ("NEWEST", "BEST_SCORE", "LOWEST_COST")
PAGE = """query ($filter: RunFilter, $order: RunOrder!, $after: String) {
  runs(filter: $filter, orderBy: $order, after: $after) {
    nodes { id modelId score rating metrics { cost } } pageInfo { hasNextPage endCursor } } }"""
COUNT = "query ($filter: RunFilter) { runs(filter: $filter) { totalCount } }"
FILTERS = {
    "none": {},
    "case": {"caseSlug": CASES[3]},
    "variant": {"caseSlug": CASES[3], "caseVersion": "v1.0.0", "variantSlug": "base"},
    "model": {"modelId": MODELS[5]},
    "case and model": {"caseSlug": CASES[3], "modelId": MODELS[5]},
    "harness": {"harness": "pi"},
    "state": {"states": ["HUNG"]},
    "published": {"published": True},
    "unreviewed": {"reviewed": False},
    "ready": {"ready": True},
    "needs my review": {"needsMyReview": True},
    "publish failed (no match)": {"publishFailed": True},
    "dismissed (no match)": {"dismissed": True},
    "state (no match)": {"states": ["UNRECOGNIZED"]},
    "model (no match)": {"modelId": "nobody"},
    "harness (no match)": {"harness": "nothing"},
}
TALLIES = {
    "passRates": "leaderboard(slug: $slug) { passRates { verdictId models { modelId passRate } } }",
    "agreement": "testCase(slug: $slug) { versions { variants { agreement { agreement } } } }",
}
CONSOLE = [
    *("/", "/runs/{run}", "/runs/{run}/review", "/runs/{run}/reviews", "/queue", "/failures"),
    *("/publications", "/cases", "/models", f"/models/{MODELS[5]}", f"/cases/{CASES[3]}"),
    *(f"/cases/{CASES[3]}?tab={tab}" for tab in ("items", "agreement")),
    f"/compare/models?a={MODELS[5]}&b={MODELS[6]}",
]


def measure(runs: int = 1_000_000, database: str = "postgresql") -> dict:
    """Median milliseconds at a tenth of `runs` and at `runs`. The two servers take turns."""
    with ExitStack() as stack:
        sizes = [runs // 10, runs]
        cabinets = [stack.enter_context(seeded(n, on_sqlite=database == "sqlite")) for n in sizes]
        return compare(stack, cabinets)


def compare(stack: ExitStack, cabinets: list[Seeded]) -> dict:
    timers = []
    for cabinet in cabinets:
        url = stack.enter_context(cabinet.serving(cached=False)).url
        with closing(Database(cabinet.database_url)) as db:
            operator = create_account(db, f"operator-{uuid4().hex}", Role.OPERATOR, by=None)
        bearer = {"authorization": f"Bearer {operator.secret}"}
        http = stack.enter_context(httpx.Client(base_url=url, headers=bearer, timeout=120))
        timers.append(_requests(http, cabinet.workloads.unpublished[0]))
    figures = {}
    for name in timers[0]:
        times = [[], []]
        while len(times[1]) <= ROUNDS and (len(times[1]) < 3 or sum(times[1]) < 2):
            for requests, taken in zip(timers, times, strict=True):
                started = time.perf_counter()
                requests[name]()
                taken.append(time.perf_counter() - started)
        small, large = (statistics.median(each[1:]) * 1000 for each in times)
        figures[name] = {
            "small_ms": round(small, 1),
            "large_ms": round(large, 1),
            "ratio": round(large / small, 1),
        }
    return figures


def _requests(http: httpx.Client, run_id: str) -> dict:
    def ask(query: str, **variables: object):
        def send() -> dict:
            answer = http.post("/graphql", json={"query": query, "variables": variables}).json()
            assert "errors" not in answer, answer
            return answer["data"].get("runs")

        return send

    requests = {}
    for order in ORDERS:
        for name, conditions in FILTERS.items():
            requests[f"{name}, {order}"] = ask(PAGE, filter=conditions, order=order)
        cursor = None
        for _ in range(40):
            cursor = ask(PAGE, order=order, after=cursor)()["pageInfo"]["endCursor"]
        requests[f"page 41, {order}"] = ask(PAGE, order=order, after=cursor)
    for name in ("none", "case", "model", "published"):
        requests[f"totalCount, {name}"] = ask(COUNT, filter=FILTERS[name])
    for name, selection in TALLIES.items():
        requests[name] = ask(f"query ($slug: String!) {{ {selection} }}", slug=CASES[3])
    for path in CONSOLE:
        address = path.format(run=run_id)
        requests[f"console {path}"] = lambda address=address: http.get(address).raise_for_status()
    return requests
