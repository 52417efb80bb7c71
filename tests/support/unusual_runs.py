"""One cabinet that holds every odd run, reported over HTTP and released by real workers."""

import json
from contextlib import closing, contextmanager
from dataclasses import dataclass

from app.server import running
from models.cabinet import Cabinet
from models.config.settings import Bind, Settings
from tests.support.api import Client
from tests.support.catalog import write_catalog, write_version
from tests.support.factory import Factory
from tests.support.operations import REVIEW
from tests.support.runs import GAME_FILES, make_record, make_tar
from tests.support.together import together
from tests.support.workers import is_idle, wait_until

REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { uploadUrl } }"
PUBLISH = "mutation ($ids: [ID!]!) { publishRuns(runIds: $ids) { id } }"

TOKENS = 5_000_000_000
READABLE = "👩‍💻 שלום مرحبا"
UNSTORABLE = f"nul \0 half \ud83d {READABLE}"
MODELS = ["acme/m-1.5:free", "Acme/M 1.5", "模型", "m" * 200]
CLOSED = "reviewer-closed"

_THIRDS = """slug = "odd"
name = "Odd"
[[variant]]
slug = "base"
[[review_item]]
id = "whole"
weight = 1
[[review_item]]
id = "split"
weight = 1
sub_items = [{ id = "a" }, { id = "b" }, { id = "c" }]
"""
_THIRD_IDS = ["split.a", "split.b", "split.c"]


def _record(run_id, model, **fields):
    return make_record(run_id, case="odd", model=model, **fields)


# The ids share their short form, and the times sort otherwise as text than as instants.
RECORDS = {
    record["id"]: record
    for record in [
        _record(
            "odd-tokens", MODELS[0], tokens=TOKENS, cost=2, finished="2026-07-01T15:30:00+05:30"
        ),
        _record("odd-text", MODELS[1], detail=UNSTORABLE, finished="2026-07-01T10:00:00.123456789Z")
        | {UNSTORABLE: [UNSTORABLE]},
        _record("odd-unknown", MODELS[2], tokens=None, cost=None, finished="2026-07-01T10:00:01Z"),
        _record(
            "odd-half", MODELS[0], tokens=None, cost=None, finished="2026-07-01T03:00:00-08:00"
        ),
        _record("odd-later", MODELS[3], version="v2.0.0", cost=0, finished="2026-07-01T12:00:00Z"),
    ]
}
NEWEST_FIRST = ["odd-later", "odd-half", "odd-unknown", "odd-text", "odd-tokens"]
_PASSED = dict.fromkeys(RECORDS, ("whole",)) | {"odd-text": _THIRD_IDS, "odd-unknown": ["split.a"]}
EVENT = {"timestamp": "2026-07-01T10:00:00Z", "type": "agent", "message": UNSTORABLE}


@dataclass
class UnusualCabinet:
    cabinet: Cabinet
    factory: Factory
    api: Client

    def fetch(self, url):
        answer = self.api.http.get(url, headers=self.api.headers)
        assert answer.status_code == 200, (url, answer.text)
        return answer.text


def review_passing(passed, writeup=READABLE):
    verdicts = [
        {"id": point, "outcome": "PASS" if point in passed else "FAIL"}
        for point in ["whole", *_THIRD_IDS]
    ]
    ratings = [{"domain": "overall", "rating": "GREAT"}]
    return {"writeup": writeup, "ratings": ratings, "verdicts": verdicts}


@contextmanager
def unusual_cabinet(folder, database_url):
    checkout = write_catalog(folder / "checkout")
    for version in ("v1.0.0", "v2.0.0"):
        write_version(checkout, "odd", _THIRDS, version)
    settings = Settings(
        data_dir=folder / "data",
        backend_checkout=checkout,
        backend_database_url=database_url,
        snapshot_coalesce_ms=0,
        **dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0)),
    )
    with running(settings) as cabinet:
        factory = Factory(cabinet)
        api = Client(cabinet.links.console, factory.token())
        with closing(api.http):
            for record in RECORDS.values():
                _load(api, api.as_(factory.token(CLOSED)), record)
            api.one(f'mutation {{ closeAccount(username: "{CLOSED}") {{ closed }} }}')
            _twice_at_once(lambda: api.one(PUBLISH, ids=list(RECORDS)))
            wait_until(lambda: is_idle(cabinet.db))
            front = settings.public_dir / "gallery/runs/index.html"
            wait_until(lambda: front.exists() and all(key in front.read_text() for key in RECORDS))
            yield UnusualCabinet(cabinet, factory, api)


def _load(api, reviewer, record):
    tar = make_tar(GAME_FILES | {"events.jsonl": json.dumps(EVENT)})
    url = _twice_at_once(lambda: api.one(REPORT, record=record))["uploadUrl"]
    _twice_at_once(lambda: api.http.post(url, content=tar, headers=api.headers).json()["digest"])
    review = review_passing(_PASSED[record["id"]])
    _twice_at_once(lambda: reviewer.one(REVIEW, id=record["id"], review=review))


def _twice_at_once(send):
    first, second = together([send, send])
    assert first == second
    return first
