"""What the snapshot after one publish costs, in a small cabinet and in a large one."""

import dataclasses
import json
import statistics
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from unittest.mock import Mock

import sqlalchemy as sa

from jobs.snapshot.writer import write_snapshot
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.common.limits import batched
from models.config.settings import Settings
from models.figures.scores import recompute_outdated, refresh_board
from models.figures.tallies import refresh_tallies
from models.snapshot.documents import MEDIA_PREFIX
from models.tables.catalog import Variant
from models.tables.reviews import Review
from models.tables.runs import Model, Run, RunReport
from tests.support.catalog import GAME, write_version
from tests.support.factory import Factory
from tests.support.runs import make_record
from tests.support.services.postgres import Postgres
from tests.support.snapshots import SCRUBBER, claim_snapshot, sync_snapshot

SMALL = 1_000
ROUNDS = 31
CASES = [f"case-{number}" for number in range(40)]
MODELS = [f"sample/model-{number}" for number in range(60)]


def measure(runs: int = 100_000, database: str = "sqlite") -> dict:
    """Commits and the bucket's folder are durable. The two cabinets take turns."""
    with ExitStack() as stack:
        server = stack.enter_context(Postgres(durable=True)) if database == "postgresql" else None
        staffs, figures = {}, {}
        for name, count in (("small", SMALL), ("large", runs)):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            cabinet = stack.enter_context(
                closing(open_cabinet(folder, server and server.create_database()))
            )
            staffs[name] = Factory(cabinet)
            seed_published(staffs[name], count)
            started = time.perf_counter()
            assert sync_snapshot(cabinet).index.run_count == count
            figures[name] = {"runs": count, "rebuild_seconds": time.perf_counter() - started}
        rounds = [
            {name: _publish(factory, turn) for name, factory in staffs.items()}
            for turn in range(ROUNDS)
        ]
    for name, figure in figures.items():
        seconds, writes, listings = zip(*(each[name] for each in rounds), strict=True)
        figure["publish_ms"] = statistics.median(seconds) * 1000
        figure |= {"writes_besides_media": max(writes), "listings": max(listings)}
    ratio = figures["large"]["publish_ms"] / figures["small"]["publish_ms"]
    return {"database": database, **figures, "ratio": ratio}


def open_cabinet(folder, database_url):
    for slug in CASES:
        write_version(folder, slug, GAME.replace("rally", slug))
    settings = Settings(data_dir=folder, backend_checkout=folder, backend_database_url=database_url)
    cabinet = Cabinet.open(settings)
    recompute_outdated(cabinet.db)  # While it is empty, so that no server's start does it.
    ingest_catalog(cabinet)
    return cabinet


def seed_published(factory, count):
    """Copy one reviewed, published run over every case and model. The copies have no files."""
    first = factory.published(case=CASES[0], model=MODELS[0], fail=["serve"])
    run = _columns(factory.run(first), but={"score_key", "cost_key"})
    report = _columns(factory.row(RunReport, first), but=set())
    review = _columns(factory.rows(Review)[0], but={"id"})
    variants = [variant for variant in factory.rows(Variant) if variant.slug == "base"]
    with factory.db.write() as session:
        session.add_all(Model(id=model) for model in MODELS[1:])
    for numbers in batched(range(1, count), 5_000):
        rows = {Run: [], RunReport: [], Review: []}
        for number in numbers:
            run_id, variant = str(uuid.uuid4()), variants[number % len(variants)]
            model = MODELS[number // len(variants) % len(MODELS)]
            record = json.dumps(make_record(run_id, case=variant.case_slug, model=model))
            place = {"case_slug": variant.case_slug, "variant_id": variant.id}
            place |= {"model_id": model, "reported_model_id": model}
            rows[Run].append(run | place | {"id": run_id})
            label = f"r{uuid.uuid4().hex}"
            rows[RunReport].append(
                report | {"run_id": run_id, "build_label": label, "record": record}
            )
            rows[Review].append(review | {"run_id": run_id})
        with factory.db.write() as session:
            for table, values in rows.items():
                session.connection().execute(sa.insert(table), values)
            refresh_tallies(session, [row["id"] for row in rows[Run]])
    for variant in variants:
        with factory.db.write() as session:
            refresh_board(session, variant.id, MODELS)


def _columns(row, *, but):
    return {name: getattr(row, name) for name in type(row).model_fields.keys() - but}


def _publish(factory, turn):
    factory.published(case=CASES[turn % len(CASES)], model=MODELS[turn % len(MODELS)])
    bucket = Mock(wraps=factory.cabinet.public)
    cabinet = dataclasses.replace(factory.cabinet, public=bucket)
    started = time.perf_counter()
    assert write_snapshot(cabinet, SCRUBBER, claim_snapshot(cabinet))
    seconds = time.perf_counter() - started
    written = [
        call.args[0]
        for method in (bucket.put, bucket.put_file, bucket.swap)
        for call in method.call_args_list
    ]
    writes = sum(not key.startswith(MEDIA_PREFIX) or key.endswith(".jsonl") for key in written)
    return seconds, writes, bucket.list.call_count
