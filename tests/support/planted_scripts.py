"""A cabinet with a script in every text that somebody else writes."""

import json
from dataclasses import replace

from app.console.requests import URLS
from models.catalog.ingest import ingest_catalog
from models.common.enums import Rating
from models.publishing import requests
from models.runs import dismissal
from tests.support.catalog import write_version
from tests.support.runs import GAME_FILES
from tests.support.workers import drain

SCRIPT = """'"></textarea></title><img src=x onerror=window.ran=1 class=planted>"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran = 1</script></svg>'
WRITEUP = (
    f"{SCRIPT}\n\n<script>window.ran=1</script>\n\n"
    "[a link](javascript:window.ran=1) ![a picture](http://127.0.0.1:1/seen.png)"
)
_TEXT = json.dumps(SCRIPT)
_MANIFEST = f"""
slug = "planted"
name = {_TEXT}
summary = {_TEXT}
tags = [{_TEXT}]
variant = [{{ slug = "base", name = {_TEXT}, description = {_TEXT} }}]
domain = [{{ id = "solo", name = {_TEXT}, description = {_TEXT} }}]
proof = [{{ id = "title", name = {_TEXT}, dest = "proof.svg" }}]
review_item = [{{ id = "works", title = {_TEXT}, text = {_TEXT}, weight = 1, proof = "title" }}]
"""


def plant_scripts(factory):
    """Return the path of every page that shows them."""
    folder = write_version(factory.cabinet.settings.backend_checkout, "planted", _MANIFEST)
    (folder / "errata.toml").write_text(f'[[erratum]]\nid = "e"\ntitle = {_TEXT}\nbody = {_TEXT}')
    assert ingest_catalog(factory.cabinet).problems == []
    subject = {"case": "planted", "model": SCRIPT, "harness": SCRIPT, "detail": SCRIPT}
    files = GAME_FILES | {
        "implementation/dist/assets/game.js": "",
        "implementation/proof.svg": SVG,
        f"implementation/{SCRIPT.replace('/', '')}": "A file with a script for its name.",
        "events.jsonl": json.dumps({"timestamp": SCRIPT, "type": SCRIPT, "text": SCRIPT}),
    }
    proofs = [{"id": "title", "name": SCRIPT, "dest": "proof.svg", "present": True}]
    run = factory.report("planted", files=files, validation={"proofs": proofs}, **subject)
    _review(factory, run, "operator", Rating.GREAT)
    _review(factory, run, "operator", Rating.BROKEN)
    _review(factory, run, "reviewer", Rating.GREAT)
    factory.report("failed", state="harness_error", **subject)
    dismissed = factory.report("dismissed", state="hung", **subject)
    dismissal.dismiss_run(factory.db, dismissed, SCRIPT, by=factory.caller())
    requests.request_preview(factory.db, run, by=factory.caller())
    factory.request_publish(run)
    drain(factory.cabinet)
    tabs = (None, "reviews", "review", "events", "record", "release")
    return [
        *("/", "/?list=dismissed", URLS.runs(model=SCRIPT), "/failures", "/audit", "/queue"),
        *("/cases", "/models", URLS.model(SCRIPT), "/compare?run=planted&run=failed"),
        *("/publications?run=planted", "/coverage", "/coverage?case=planted"),
        *(URLS.run(run, tab) for tab in tabs),
        *(URLS.case("planted", tab=tab) for tab in (None, "items", "agreement", "about")),
    ]


def _review(factory, run_id, reviewer, rating):
    plain = factory.assessment(run_id, rating=rating, writeup=WRITEUP)
    noted = replace(plain, verdicts=tuple(replace(each, note=SCRIPT) for each in plain.verdicts))
    factory.submit(run_id, noted, by=reviewer)
