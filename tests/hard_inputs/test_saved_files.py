"""Files as editors and Windows save them, from the commands that read them to a public clone."""

import json
import unicodedata
from urllib.parse import quote, urlsplit

import pytest

from models.formats.lockfile import LOCKFILE
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from tests.support.catalog import write_version
from tests.support.reading import published_events
from tests.support.released import clone
from tests.support.runs import GAME_FILES, make_record, write_run_folder
from tests.support.workers import is_idle, wait_until

pytestmark = pytest.mark.slow

MANIFEST = """Name = "Maze"
variants = [ "variants/first one.toml" ]

[[Review_Item]]
id = "walls"
weight = "3"

[[Review_Item]]
id = "keys"
weight = 4
"""
VARIANT = 'slug = "Base"\n[[review_item]]\nid = "exit"\nWeight = 1\n'
ERRATA = """[[erratum]]
id = "keys"
title = "No keys are named"
body = "So none could be expected."
date = 2026-07-01
review = " Keys "
exclude_from_score = "TRUE"
"""
WRITEUP = """---
Rating.Overall :  "Great"
review.walls: PASS
REVIEW.keys: 'fail'
review.exit: Fail  never found
---
Ça joue.
"""
NAMES = ["my notes.txt", "données/模型 1.js", "dist/é t.js", unicodedata.normalize("NFD", "ü.txt")]


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def workers():
    return True


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0}


def as_notepad_saves(text):
    """A BOM, CRLF, spaces at the ends of lines, and blank lines before and between them."""
    return ("\ufeff\r\n" + text.replace("\n", "  \r\n\r\n")).encode()


def test_untidy_files_and_names_give_the_clean_result_from_ingest_to_clone(
    tcab, api, served, checkout, working_dir
):
    version = write_version(checkout, "maze", "")
    (version / "variants").mkdir()
    builds = {"local": {"Maze": {"v1.0.0": {"base": "https://maze.example"}}}}
    for path, text in {
        version / "test-case.toml": MANIFEST,
        version / "variants/first one.toml": VARIANT,
        version / "errata.toml": ERRATA,
        checkout / LOCKFILE: json.dumps(builds, indent="\t"),
    }.items():
        path.write_bytes(as_notepad_saves(text))
    proofs = [{"id": "first view", "dest": "proof\\vue d'été.png"}]
    subject = {"case": " Maze ", "version": "v1.0.0 ", "variant": "BASE"}
    record = make_record("untidy", **subject, state=" Completed", validation={"proofs": proofs})
    named = {name: name.encode() for name in [*NAMES, "dist/index.html", "proof/vue d'été.png"]}
    files = {
        "run-record.json": as_notepad_saves(json.dumps(record, indent=4)),
        "events.jsonl": as_notepad_saves('{"type": "début"}\n{"type": "end"}\n') + b'{"type": "to',
        "writeup.md": as_notepad_saves(WRITEUP),
        **{f"implementation/{name}": data for name, data in named.items()},
    }
    folder = write_run_folder(working_dir / "Mes Données", record, files)

    tcab("ingest")
    tcab("report", folder)
    tcab("publish", folder)

    fields = "score rating record sourceRepo playableBuild variant { referenceBuild }"
    run = api.one(f'{{ run(id: "untidy") {{ {fields} }} }}')
    assert (run["score"], run["rating"], run["record"]) == (3 / 4, "GREAT", record)
    assert run["variant"] == {"referenceBuild": "https://maze.example"}
    assert clone(run["sourceRepo"], working_dir / "un clone") == named
    host = {"host": urlsplit(run["playableBuild"]).netloc}
    script = api.http.get(f"{served.links.artifacts}/{quote('é t.js')}", headers=host)
    assert script.content == named["dist/é t.js"]
    wait_until(lambda: is_idle(served.db))
    snapshot = Snapshot(served.public.stream)
    assert verify_snapshot(snapshot).faults == []
    public = snapshot.run(snapshot.find_run("untidy"))
    assert published_events(snapshot, public) == [{"type": "début"}, {"type": "end"}]
    assert [snapshot.read(each) for each in public.proof_media] == [named["proof/vue d'été.png"]]
    assert [each.writeup for each in public.reviews] == ["Ça joue."]


@pytest.mark.parametrize("workers", [False])
def test_utf16_from_powershell_is_read_or_refused_with_the_way_to_mend_it(
    tcab, checkout, working_dir
):
    record = make_record("wide")
    files = GAME_FILES | {"run-record.json": json.dumps(record).encode("utf-16")}
    (working_dir / "writeup.md").write_bytes(WRITEUP.encode("utf-16"))
    (checkout / "test-cases/rally/v1.0.0/errata.toml").write_bytes(ERRATA.encode("utf-16"))

    assert "Reported wide" in tcab("report", write_run_folder(working_dir, record, files)).out
    mend = ":1: this is not UTF-8 text; save the file as UTF-8"
    assert f"writeup.md{mend}" in tcab("review", "wide", status=1).err
    assert f"errata.toml{mend}" in tcab("ingest", status=1).err
