"""What standings of 60 models in 6 harnesses over 20 cases cost, from the request to its JSON."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from app.exports import STANDINGS_QUERY, switch_variables
from models.cabinet import Cabinet
from models.config.settings import Settings
from models.figures.scores import refresh_board
from models.rules.statistics.cells import ALL_SWITCHES
from resolvers.engine.api import Api, Request
from resolvers.schema import schema
from scripts.benchmarks.seeding import MODELS, seed
from tests.support.services.postgres import Postgres

ROUNDS = 21


def measure(runs: int = 100_000, database: str = "sqlite") -> dict:
    """Median milliseconds. Nothing is cached: every request reads the cells and fits them anew."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(Postgres()) if database == "postgresql" else None
        settings = Settings(
            data_dir=folder,
            backend_checkout=folder,
            backend_database_url=server and server.create_database(),
        )
        seed(settings, runs)
        cabinet = stack.enter_context(closing(Cabinet.open(settings)))
        api = stack.enter_context(closing(Api(schema, cabinet)))
        figures = {}
        for switches in ALL_SWITCHES:
            variables = {"measure": "SCORE", **switch_variables(switches)}
            ask = partial(api.read, Request(STANDINGS_QUERY, None, variables, None))
            rows = len(json.loads(ask())["data"]["standings"]["entries"])
            name = " and ".join(name for name, on in switches._asdict().items() if on) or "plain"
            figures[name] = {"rows": rows, **_time(ask)}
        figures["one board after a publish"] = _time(partial(_refresh, cabinet))
    return {"database": database, "runs": runs, **figures}


def _refresh(cabinet: Cabinet) -> None:
    with cabinet.db.write() as session:
        refresh_board(session, 1, MODELS[:1])


def _time(work: Callable[[], object]) -> dict:
    elapsed, processor = [], []
    for _ in range(ROUNDS):
        started, used = time.perf_counter(), time.process_time()
        work()
        elapsed.append(time.perf_counter() - started)
        processor.append(time.process_time() - used)
    return {
        "ms": round(1000 * statistics.median(elapsed), 1),
        "processor_ms": round(1000 * statistics.median(processor), 1),
    }
