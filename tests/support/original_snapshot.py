"""Writes a snapshot as the original Test Cabinet does, with `schemaVersion` 1."""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from app.importing.batches import list_runs, pack_batch, pack_run
from app.importing.source import open_source
from jobs.redaction.scrubber import POLICY_VERSION, Scrubber
from models.runs.importing import finish_import, import_batch
from tests.support.catalog import VERDICT_IDS
from tests.support.runs import make_record

PREFIX = "snapshots/2026-07-02T1015Z-9c2e/"
PUBLISHED_AT = "2026-07-02T09:00:00+00:00"
REVIEWED_AT = "2026-07-01T12:00:00+00:00"
EVENTS = [{"timestamp": "2026-07-01T10:00:01Z", "type": "start"}]


def make_review(name="Sample A", *, id=None, domain="solo", points=VERDICT_IDS, fail=(), **fields):
    return {
        "reviewerId": id or f"id of {name}",
        "reviewer": name,
        "ratings": [{"domain": domain, "rating": "great"}],
        "checklist": [{"id": key, "status": "fail" if key in fail else "pass"} for key in points],
        "writeup": "It plays.",
        "reviewedAt": REVIEWED_AT,
        **fields,
    }


def foreign_links(run_id):
    return {
        "sourceRepo": f"https://git.example/original/tcab-{run_id}",
        "playableBuild": f"https://{run_id}.builds.example/",
    }


def make_document(id, *, reviews=None, document=(), **fields):
    """Return a run's document. `fields` are those of `make_record`, and `document` has the rest."""
    links = foreign_links(id)
    return {
        "schemaVersion": 1,
        "record": make_record(id, **fields) | {"links": links},
        "published": True,
        "reviews": [make_review()] if reviews is None else reviews,
        "links": links,
        "events": EVENTS,
        **dict(document),
    }


def write_original(folder, documents, media=()):
    """Write the documents, which are given oldest first, and `media` by its keys."""
    files = dict(media)
    listed = []
    for document in documents:
        record = document["record"]
        files[f"{PREFIX}runs/{record['id']}.json"] = document
        listed.append(
            {"id": record["id"], "publishedAt": PUBLISHED_AT, "subject": record["subject"]}
        )
    files[f"{PREFIX}runs.json"] = {"schemaVersion": 1, "runs": listed[::-1]}
    files["index.json"] = {
        "schemaVersion": 1,
        "runCount": len(listed),
        "runsKey": f"{PREFIX}runs.json",
        "runsPrefix": f"{PREFIX}runs/",
    }
    for key, content in files.items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / key).write_bytes(data)
    return folder


def import_documents(factory, *documents):
    """Import runs as the backend does, with no server. Returns each one's outcome or its code."""
    with TemporaryDirectory() as folder:
        with open_source(str(write_original(Path(folder), documents))) as source:
            listing = list_runs(source)
            runs = [
                pack_run(source, listing.runs_prefix, each, with_files=True)
                for each in listing.runs
            ]
        chunks, _ = pack_batch(runs, with_files=True)
        result = import_batch(
            factory.cabinet,
            io.BytesIO(b"".join(chunks)),
            by=factory.caller(),
            dry_run=False,
            holds_secret=Scrubber().holds_secret,
            policy_version=POLICY_VERSION,
        )
    finish_import(factory.db)
    outcomes = (each.refusal.code if each.refusal else each.outcome for each in result.entries)
    for run in runs:
        run.files.close()
    return dict(zip((run.id for run in runs), outcomes, strict=True))
