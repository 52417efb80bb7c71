"""Our API beside PostGraphile: the same database, one process each, durable commits."""

import json
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import httpx
from sqlmodel import select

from models.config.settings import Settings
from models.database.connection import Database
from models.tables.runs import Run
from scripts.benchmarks import peer
from scripts.benchmarks.seeding import seed
from scripts.benchmarks.workloads import Request, Workloads, comparable
from tests.support.processes import Process, Tcab
from tests.support.services.postgres import Postgres

CONNECTIONS = 16
READS = ("page", "run", "literal_run", "leaderboard")
POSTGRES_SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "8GB"}
_SERVE_WITHOUT_WORKERS = """
from app.logs import configure_logging
from app.server import running
from app.cli.local import stop_signal
from jobs.redaction.scrubber import Scrubber
from models.config.settings import load_settings
configure_logging(Scrubber())
with stop_signal() as stop, running(load_settings(), workers=False) as cabinet:
    print(cabinet.links.console, cabinet.links.artifacts, "Ready.", flush=True)
    stop.wait()
"""


@dataclass
class Seeded:
    folder: Path
    database_url: str
    workloads: Workloads

    @contextmanager
    def serving(self, *, cached: bool, prelude: str = "") -> Iterator[Process]:
        """An API process as in a deployment, with no workers. It first runs the code `prelude`."""
        tcab = Tcab(
            self.folder,
            TCAB_DATA_DIR=self.folder / ("data-cached" if cached else "data"),
            TCAB_BACKEND_DATABASE_URL=self.database_url,
            TCAB_BACKEND_CHECKOUT=self.folder / "checkout",
            TCAB_RESPONSE_CACHE_MB=None if cached else 0,
        )
        command = [tcab.program.with_name("python"), "-c", prelude + _SERVE_WITHOUT_WORKERS]
        process = Process(command, self.folder, tcab.environment())
        try:
            process.wait_for("Ready.")
            process.url, process.artifacts_url = process.stdout.split()[:2]
            yield process
        finally:
            process.close()


@contextmanager
def seeded(runs: int, *, on_sqlite: bool = False) -> Iterator[Seeded]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tcab-bench-")))
        url = f"sqlite:///{folder}/cabinet.sqlite3"
        if not on_sqlite:
            postgres = Postgres(durable=True, settings=POSTGRES_SETTINGS)
            url = stack.enter_context(postgres).create_database()
        settings = Settings(
            data_dir=folder / "data", backend_checkout=folder / "checkout", backend_database_url=url
        )
        yield open_seeded(folder, url, seed(settings, runs))


def open_seeded(folder: Path, url: str, tokens: list[str]) -> Seeded:
    db = Database(url)
    with db.read() as session:
        runs = session.exec(select(Run.id, Run.published).order_by(Run.id).limit(100_000)).all()
    db.close()
    unpublished = [run_id for run_id, published in runs if not published]
    return Seeded(folder, url, Workloads([run_id for run_id, _ in runs], unpublished, tokens))


def load(url: str, requests: list[Request], side: str, seconds: int, *, check=False) -> dict:
    """Run wrk. It raises if any request fails; `check` also reads each answer for errors."""
    if not shutil.which("wrk"):
        raise SystemExit("The benchmark needs wrk: install it with your package manager.")
    with tempfile.NamedTemporaryFile("w") as file:
        for each in requests:
            file.write(f"{each.token * (side == 'ours')}\t{json.dumps(getattr(each, side))}\n")
        file.flush()
        script = Path(__file__).with_name("load.lua")
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", "-s", script]
        arguments = [url, "--", file.name, *["check"] * check]
        output = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    result = json.loads(output.stdout.splitlines()[-1])
    if result["failed"]:
        raise SystemExit(f"{result['failed']} of {result['requests']} requests to {side} failed.")
    return result


def check_equal(ours: str, theirs: str, workloads: Workloads) -> None:
    with httpx.Client() as http:
        for name in (*READS, "review"):
            for request in workloads.make(name, 25):
                bearer = {"authorization": f"Bearer {request.token}"} if request.token else {}
                answers = [
                    http.post(f"{ours}/graphql", json=request.ours, headers=bearer).json(),
                    http.post(f"{theirs}/graphql", json=request.peer).json(),
                ]
                if "errors" in answers[0] or comparable(answers[0]) != comparable(answers[1]):
                    raise SystemExit(f"The answers to {name} differ:\n{answers[0]}\n{answers[1]}")


def race(targets: dict[str, tuple[str, str, Workloads]], name: str, rounds: int, seconds: int):
    """Each target's median rate and p99, over interleaved rounds after a checked warm-up."""
    results = {label: [] for label in targets}
    for round_number in range(rounds + 1):
        for label in Random(round_number).sample(list(targets), len(targets)):
            url, side, workloads = targets[label]
            # More than a round can send, so that no review is a repeat, which writes nothing.
            requests = workloads.make(name, seconds * (6_000 if "review" in name else 20_000))
            warming = round_number == 0
            # Node's compiler needs a while to reach its speed.
            length = 3 * seconds if warming and side == "peer" else seconds
            results[label].append(load(url, requests, side, length, check=warming))
    return {
        label: (
            round(statistics.median(each["rate"] for each in measured)),
            round(statistics.median(each["p99_ms"] for each in measured), 2),
        )
        for label, (_, *measured) in results.items()
    }


def measure(runs: int = 100_000, rounds: int = 3, seconds: int = 3, only: str = "") -> dict:
    """`ours` has no response cache, but for `browse`. The other figures stand beside it."""
    with ExitStack() as stack:
        on_postgres = stack.enter_context(seeded(runs))
        on_sqlite = stack.enter_context(seeded(runs, on_sqlite=True))
        theirs = stack.enter_context(peer.serving(on_postgres.database_url, on_postgres.folder))
        uncached = stack.enter_context(on_postgres.serving(cached=False)).url
        cached = stack.enter_context(on_postgres.serving(cached=True)).url
        sqlite = stack.enter_context(on_sqlite.serving(cached=False)).url
        for ours in (uncached, cached):
            check_equal(ours, theirs, on_postgres.workloads)
        targets = {
            "peer": (theirs, "peer", on_postgres.workloads),
            "uncached": (uncached, "ours", on_postgres.workloads),
            "cached": (cached, "ours", on_postgres.workloads),
            "sqlite_uncached": (sqlite, "ours", on_sqlite.workloads),
        }
        figures = {}
        for name in only.split(",") if only else (*READS, "browse", "review"):
            racing = {k: v for k, v in targets.items() if (name, k) != ("review", "cached")}
            raced = race(racing, name, rounds, seconds)
            (ours, our_p99), (other, peer_p99) = (
                raced["cached" if name == "browse" else "uncached"],
                raced.pop("peer"),
            )
            figures[name] = {
                "ours": ours,
                "peer": other,
                "ratio": round(ours / other, 2),
                "ours_p99_ms": our_p99,
                "peer_p99_ms": peer_p99,
                **{label: rate for label, (rate, _) in raced.items()},
            }
        if "review" in figures:
            alone = {label: targets[label] for label in ("uncached", "sqlite_uncached")}
            raced = race(alone, "review_of_published", rounds, seconds)
            figures["review"]["of_published"] = {label: rate for label, (rate, _) in raced.items()}
        return figures
