"""The p99 of a review and of a list on a quiet server, and beside each kind of heavy neighbour."""

import itertools
import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
from graphql import get_introspection_query

from app.exports import STANDINGS_QUERY, switch_variables
from models.cabinet import Cabinet
from models.common import limits
from models.config.settings import Settings
from models.database.connection import Database
from models.database.locks import lock_run
from models.rules.statistics.cells import DEFAULT_SWITCHES
from scripts.benchmarks.api import Seeded, seeded
from scripts.benchmarks.seeding import CASES
from scripts.benchmarks.workloads import Request
from tests.support.capped_server import begin_post
from tests.support.factory import Factory
from tests.support.processes import Process
from tests.support.runs import GAME_FILES, make_record, make_tar

LARGE_RUNS = [f"large-{n}" for n in range(12)]
EVENTS = 100_000
# Long enough for children to start, and for the reserve of planning time to be spent.
SETTLING_SECONDS = 3
_CHECK = {"view": "title", "name": "The title screen", "reached": True, "similarity": 0.5}
_OF_LARGE_RUNS = f"{{ runs(filter: {{ids: {json.dumps(LARGE_RUNS)}}}) {{ nodes {{ %s }} }} }}"
_SLOW_FLAG = "the-bucket-is-slow"
_SLOW_BUCKET = f"""
import os, time
from models.stores.buckets import Bucket
from models.stores.folder_bucket import FolderBucket
def slowed(method):
    def call(*arguments, **options):
        time.sleep(4 * os.path.exists("{_SLOW_FLAG}"))
        return method(*arguments, **options)
    return call
for name in (each for each in vars(Bucket) if not each.startswith("_")):
    setattr(FolderBucket, name, slowed(getattr(FolderBucket, name)))
"""


class Neighbours:
    """Each public method is what one client does, over and over, with a new `number` each time."""

    def __init__(self, server: Process, cabinet: Seeded, token: str) -> None:
        self._url, self._artifacts_url = f"{server.url}/graphql", server.artifacts_url
        self._cabinet, self._token = cabinet, token

    def quiet(self, number: int) -> None:
        time.sleep(1)

    def busy_machine(self, number: int) -> None:
        """It sends nothing. This is what any other program on the machine costs."""
        sum(range(1_000_000))

    def computed_from_large_records(self, number: int) -> None:
        self._send(_OF_LARGE_RUNS % "automatedVerdicts { outcome }", number=number)

    def large_answers(self, number: int) -> None:
        self._send(_OF_LARGE_RUNS % "record", number=number)

    def oversized_answers(self, number: int) -> None:
        self._send(_OF_LARGE_RUNS % "a: record b: record c: record", number=number)

    def abandoned_event_pages(self, number: int) -> None:
        page = f"events(offset: {EVENTS - 100}) {{ events }}"
        query = f'{{ run(id: "{LARGE_RUNS[0]}") {{ artifacts {{ {page} }} }} }}'
        body = json.dumps({"query": query, "variables": {"number": number}}).encode()
        with begin_post(self._url, len(body), body):
            time.sleep(0.5)

    def standings(self, number: int) -> None:
        self._send(STANDINGS_QUERY, measure="SCORE", **switch_variables(DEFAULT_SWITCHES))

    def stalled_bodies(self, number: int) -> None:
        start = bytes(limits.ANONYMOUS_REQUEST_BYTES + 1)
        with begin_post(self._url, limits.MIB, start, token=self._token * (number % 2)):
            time.sleep(2)

    def large_reports(self, number: int) -> None:
        record = make_record(validation={"checks": [_CHECK] * 40_000})
        record["id"] = f"reported-{os.getpid()}-{number}"
        report = "mutation ($record: JSON!) { reportRun(record: $record) { id } }"
        self._send(report, record=record)
        time.sleep(0.5)

    def new_documents(self, number: int) -> None:
        fields = " ".join(f"a{number}_{n}: metrics {{ cost outputTokens }}" for n in range(90))
        self._send(f"{{ runs(first: 1) {{ nodes {{ {fields} }} }} }}")

    def introspection(self, number: int) -> None:
        self._send(get_introspection_query())

    def a_locked_run(self, number: int) -> None:
        """It holds the lock of a run for which a review waits. SQLite has no such lock."""
        review = self._cabinet.workloads.review_of_published()
        with closing(Database(self._cabinet.database_url)) as db, ThreadPoolExecutor() as pool:
            if db.is_sqlite:
                time.sleep(1)
                return
            with db.write() as session:
                lock_run(session, review.ours["variables"]["id"])
                pool.submit(self._send, review.ours["query"], **review.ours["variables"])
                time.sleep(2)

    def a_slow_bucket(self, number: int) -> None:
        """It replaces a run's files, while every call to the bucket takes 4 seconds."""
        (self._cabinet.folder / _SLOW_FLAG).touch()
        archive = make_tar(GAME_FILES | {"implementation/number.txt": str(number)})
        url = f"{self._artifacts_url}/runs/{LARGE_RUNS[1]}/artifacts"
        bearer = {"authorization": f"Bearer {self._token}"}
        httpx.post(url, content=archive, headers=bearer, timeout=120).raise_for_status()

    def _send(self, query: str, **variables: object) -> None:
        body = json.dumps({"query": query, "variables": variables}).encode()
        with begin_post(self._url, len(body), body, token=self._token) as connection:
            while connection.recv(limits.MIB):
                pass


CLIENTS = {
    "quiet": 1,
    "busy_machine": 1,
    "computed_from_large_records": 2,
    "large_answers": 2,
    "oversized_answers": 2,
    "abandoned_event_pages": 12,
    "standings": 2,
    "stalled_bodies": 8,
    "a_locked_run": 1,
    "a_slow_bucket": 1,
    "large_reports": 1,
    "new_documents": 1,
    "introspection": 1,
}


def measure(runs: int = 20_000, seconds: int = 15, database: str = "postgresql", only: str = ""):
    """Milliseconds. One client sends a list and a review in turns, with no response cache."""
    with seeded(runs, on_sqlite=database == "sqlite") as cabinet:
        token = _add_large_runs(cabinet)
        with (
            cabinet.serving(cached=False, prelude=_SLOW_BUCKET) as server,
            httpx.Client(timeout=120) as http,
        ):
            neighbours = Neighbours(server, cabinet, token)
            _probe(http, server.url, cabinet, 2)
            figures = {}
            for name in ["quiet", *only.split(",")] if only else CLIENTS:
                with _beside(getattr(neighbours, name), CLIENTS[name]):
                    figures[name] = _probe(http, server.url, cabinet, seconds)
                (cabinet.folder / _SLOW_FLAG).unlink(missing_ok=True)
    for measured in figures.values():
        for kind, times in measured.items():
            times["times_quiet"] = round(times["p99"] / figures["quiet"][kind]["p99"], 1)
    return figures


def _add_large_runs(seeded: Seeded) -> str:
    """Add twelve records of 3 MB, one with 20 MB of events, and return an operator's token."""
    settings = Settings(data_dir=seeded.folder / "data", backend_database_url=seeded.database_url)
    events = json.dumps({"type": "output", "text": "a" * 170}) + "\n"
    with closing(Cabinet.open(settings)) as cabinet:
        factory = Factory(cabinet)
        for run_id in LARGE_RUNS:
            checks = {"checks": [_CHECK] * 40_000}
            factory.report(run_id, case=CASES[0], validation=checks, files=None)
        factory.upload(LARGE_RUNS[0], GAME_FILES | {"events.jsonl": events * EVENTS})
        return factory.token()


@contextmanager
def _beside(act: Callable[[int], None], clients: int) -> Iterator[None]:
    """The clients stand for other machines, so they have the lowest priority."""

    def repeat(numbers: Iterator[int]) -> None:
        for number in numbers:
            with suppress(OSError):
                act(number)

    def run() -> None:
        os.nice(19)
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(repeat, [itertools.count()] * clients))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    try:
        time.sleep(SETTLING_SECONDS)
        yield
        assert process.is_alive(), "The neighbour has ended."
    finally:
        process.kill()
        process.join()


def _probe(http: httpx.Client, url: str, cabinet: Seeded, seconds: int) -> dict:
    def time_ms(request: Request) -> float:
        bearer = {"authorization": f"Bearer {request.token}"} if request.token else {}
        started = time.perf_counter()
        answer = http.post(f"{url}/graphql", json=request.ours, headers=bearer)
        taken = time.perf_counter() - started
        assert "errors" not in answer.json(), answer.text
        time.sleep(0.01)
        return taken * 1000

    times: dict[str, list[float]] = {"list": [], "review": []}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        times["list"].append(time_ms(cabinet.workloads.page()))
        times["review"].append(time_ms(cabinet.workloads.review()))
    return {
        kind: {
            "median": round(statistics.median(taken), 1),
            "p99": round(statistics.quantiles(taken, n=100, method="inclusive")[-1], 1),
        }
        for kind, taken in times.items()
    }
