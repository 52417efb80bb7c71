"""`tcab import` of a small history and of a large one, into a served embedded cabinet."""

import json
import os
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path
from random import Random

from scripts.benchmarks.seeding import CASES, DOMAINS, MODELS, VERDICT_IDS, WRITEUP, write_catalog
from tests.support.original_snapshot import make_document, make_review, write_original
from tests.support.processes import Tcab
from tests.support.workers import wait_until

SMALL = 100
EVENTS = [
    {"timestamp": "2026-07-01T10:00:01Z", "type": "message", "text": f"{number}: {WRITEUP[:160]}"}
    for number in range(50)
]
PROOF_BYTES = 20_000


def measure(runs: int = 10_000) -> dict:
    """Seconds. A run has 50 events and 1.5 reviews of 16 verdicts, and one in four has a proof."""
    return {"small": _import(SMALL), "large": _import(runs)}


def _import(count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_catalog(folder)
        source = write_history(folder / "original", count)
        tcab = Tcab(folder)
        tcab.variables["TCAB_TOKEN"] = tcab.create_account("operator")
        index = folder / "data/public/snapshot/index.json"
        figures = {"runs": count}

        def run(*options):
            with tcab.start("import", source, *options) as command:
                assert command.popen.wait() == 0, command.stderr

        def is_shown():
            return index.exists() and json.loads(index.read_bytes())["runCount"] == count

        with tcab.serve() as server:
            timed = partial(_timed, server)
            figures["dry_run"] = timed(lambda: run("--dry-run"))
            figures["import"] = timed(run)
            figures["then_snapshot"] = timed(lambda: wait_until(is_shown, seconds=3600))
        return figures


def _timed(server, action):
    """Processor time is that of the server and the command together. It reads /proc."""

    def processor_seconds():
        fields = Path(f"/proc/{server.popen.pid}/stat").read_text().rpartition(")")[2].split()
        own = os.times()
        ticks = int(fields[11]) + int(fields[12])
        return ticks / os.sysconf("SC_CLK_TCK") + own.children_user + own.children_system

    started, used = time.perf_counter(), processor_seconds()
    action()
    elapsed = time.perf_counter() - started
    return {"elapsed": round(elapsed, 1), "processor": round(processor_seconds() - used, 1)}


def write_history(folder, count):
    random, documents, media = Random(1), [], {}
    ratings = [{"domain": domain, "rating": "great"} for domain in DOMAINS]
    for number in range(count):
        run_id = str(uuid.UUID(int=random.getrandbits(128), version=4))
        reviews = [
            make_review(
                f"Sample reviewer {author}",
                points=VERDICT_IDS,
                fail=random.sample(VERDICT_IDS, random.randrange(8)),
                ratings=ratings,
                writeup=WRITEUP,
            )
            for author in random.sample(range(16), 1 + number % 2)
        ]
        document = {"events": EVENTS}
        if number % 4 == 0:
            media[key := f"media/runs/{run_id}/title.png"] = os.urandom(PROOF_BYTES)
            document["proofMedia"] = [{"id": "title", "kind": "image", "key": key}]
        subject = {"case": random.choice(CASES), "model": random.choice(MODELS)}
        documents.append(make_document(run_id, reviews=reviews, document=document, **subject))
    return write_original(folder, documents, media)
