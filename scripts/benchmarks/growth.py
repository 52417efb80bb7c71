"""Processor time and peak memory for each kind of input, at a usual size and at ten times it."""

import io
import json
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random

from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.config.settings import Settings
from models.formats.writeups import parse_writeup
from models.publishing import requests
from models.runs import reporting
from models.runs.event_pages import read_event_page
from models.stores.trees import store_tree
from models.tables.catalog import Variant
from tests.support.catalog import GAME, write_catalog, write_version
from tests.support.factory import Factory
from tests.support.runs import make_record, make_tar

ROUNDS = 3

Work = Callable[[], object]


def measure() -> dict[str, dict[str, object]]:
    """On SQLite. Time is the best of three rounds. Memory is Python's, in another round."""
    figures: dict[str, dict[str, object]] = {}
    for name, (prepare, usual, unit) in INPUTS.items():
        sizes = [usual, usual * 10]
        seconds = [min(_once(prepare, size, _seconds) for _ in range(ROUNDS)) for size in sizes]
        peaks = [_once(prepare, size, _peak_bytes) for size in sizes]
        figures[name] = {
            unit: sizes,
            "cpu_ms": [round(each * 1000, 1) for each in seconds],
            "peak_kb": [round(each / 1000) for each in peaks],
            "time_growth": round(seconds[1] / seconds[0], 1),
            "memory_growth": round(peaks[1] / peaks[0], 1),
        }
    return figures


def _record(factory: Factory, checks: int) -> Work:
    """Decode, check and store a record."""
    listed = [{"id": f"check-{n}", "pass": True, "detail": "word " * 20} for n in range(checks)]
    text, by = json.dumps(make_record(validation={"checks": listed})), factory.caller()
    return lambda: reporting.report_run(factory.db, json.loads(text), by=by)


def _writeup(factory: Factory, points: int) -> Work:
    """Parse a writeup against its checklist, and submit it."""
    items = "".join(f'[[review_item]]\nid = "p{n}"\nweight = 1\n' for n in range(points))
    manifest = f'name = "Long"\n[[variant]]\nslug = "base"\n{items}'
    write_version(factory.cabinet.settings.backend_checkout, "long", manifest)
    ingest_catalog(factory.cabinet)
    run_id, by = factory.report(case="long"), factory.caller()
    rubric = factory.row(Variant, factory.run(run_id).variant_id).rubric
    lines = "".join(f"review.p{n}: pass as the brief asks\n" for n in range(points))
    data = f"---\nrating.overall: great\n{lines}---\n{'It plays. ' * 5 * points}".encode()
    return lambda: factory.submit(run_id, parse_writeup(data, "writeup.md", rubric), by=by.username)


def _events(factory: Factory, count: int) -> Work:
    """Read the last page, which passes over all the others."""
    line = json.dumps({"type": "agent", "message": "word " * 100}) + "\n"
    run_id = factory.report(files={"events.jsonl": line * count})
    return lambda: read_event_page(factory.cabinet, run_id, 100, count - 100, lambda size: None)


def _upload(factory: Factory, count: int) -> Work:
    """Store a tar of 10 kB files as a run's tree."""
    random, run_id, by = Random(0), factory.report(files=None), factory.caller()
    tar = make_tar({f"implementation/src/{n}.js": random.randbytes(10_000) for n in range(count)})
    return lambda: reporting.attach_tree(
        factory.db, run_id, store_tree(factory.cabinet.artifacts, io.BytesIO(tar)), by=by
    )


def _catalog(factory: Factory, count: int) -> Work:
    """Ingest new case versions."""
    for number in range(count):
        slug = f"case-{number}"
        write_version(factory.cabinet.settings.backend_checkout, slug, GAME.replace("rally", slug))
    return lambda: ingest_catalog(factory.cabinet)


def _batch(factory: Factory, count: int) -> Work:
    """Gate and queue a batch. Each release is then a job of its own."""
    by = factory.caller()
    ids = [reporting.report_run(factory.db, make_record(state="hung"), by=by) for _ in range(count)]
    return lambda: requests.request_publish(factory.db, ids, by=by)


INPUTS = {
    "record": (_record, 500, "checks"),
    "writeup": (_writeup, 100, "points"),
    "events": (_events, 2000, "events"),
    "upload": (_upload, 200, "files"),
    "catalog": (_catalog, 50, "versions"),
    "batch_publish": (_batch, 50, "runs"),
}


def _once(
    prepare: Callable[[Factory, int], Work], size: int, gauge: Callable[[Work], float]
) -> float:
    with tempfile.TemporaryDirectory() as folder:
        checkout = write_catalog(Path(folder, "checkout"))
        settings = Settings(data_dir=Path(folder, "data"), backend_checkout=checkout)
        with closing(Cabinet.open(settings)) as cabinet:
            ingest_catalog(cabinet)
            return gauge(prepare(Factory(cabinet), size))


def _seconds(work: Work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _peak_bytes(work: Work) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
