"""`tcab import`, and what it makes of a snapshot that is not to be trusted."""

import json
import os
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import httpx
import pytest

from app.importing import batches
from models.accounts.accounts import find_caller, issue_token
from models.common import limits
from models.runs import importing
from models.snapshot import schedule
from models.stores.buckets import StoreError
from models.tables.accounts import Account, Token
from models.tables.publishing import Job, SharedValue
from models.tables.runs import Run, RunTree
from tests.support.backups import read_rows, read_tree
from tests.support.original_snapshot import (
    PREFIX,
    PUBLISHED_AT,
    REVIEWED_AT,
    foreign_links,
    make_document,
    make_review,
    write_original,
)
from tests.support.released import make_key
from tests.support.snapshots import claim_snapshot, public_objects, sync_snapshot
from tests.support.tallies import stored_tallies, tallies_of_reviews
from tests.support.web import answering, serving
from tests.support.workers import running_workers

pytestmark = pytest.mark.slow

RUN = """query ($id: ID!) { run(id: $id) {
  visibility imported publishedAt sourceRepo playableBuild score
  reviews { reviewer { username } reviewedAt }
  artifacts { media { group name label index url } events { events } }
} }"""


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0}


def proofs(*keys):
    return {"proofMedia": [{"id": f"p{n}", "key": key} for n, key in enumerate(keys)]}


def test_runs_arrive_published_as_they_were(tcab, api, factory, tmp_path):
    frames = [{"index": n, "regeneratedImage": f"out/{n}.png"} for n in (0, 3)]
    asset = make_document(
        "drawn",
        case="gem",
        validation={"asset": {"frames": frames}},
        reviews=[make_review(domain="overall", points=())],
        document={"assetMedia": [{"file": "regenerated-3.png", "key": "media/runs/a.png"}]},
    )
    game = make_document(
        "game",
        validation={"proofs": [{"id": "p0", "name": "The title", "dest": "proof/title.webm"}]},
        reviews=[make_review(fail=["tally"])],
        document=proofs("media/runs/b.mp4", "media/runs/gone.png"),
    )
    media = {"media/runs/a.png": b"a frame", "media/runs/b.mp4": b"a video"}
    with serving(write_original(tmp_path / "original", [asset, game], media)) as url:
        factory.token()
        before = read_rows(factory.db)
        planned = tcab("import", url, "--dry-run", "--json").json
        assert read_rows(factory.db) == before
        assert not list(factory.cabinet.artifacts.list(""))
        done = tcab("import", url + "index.json")

    assert (planned["imported"], len(planned["accounts"])) == (2, 1)
    assert "Imported 2 runs." in done.out
    assert stored_tallies(factory) == tallies_of_reviews(factory) != {}
    assert "game: media left out: media/runs/gone.png is missing" in done.err
    run = api.data(RUN, id="game")["run"]
    [proof] = run["artifacts"].pop("media")
    assert (proof["name"], proof["label"]) == ("p0.mp4", "The title")
    assert httpx.get(proof["url"]).content == b"a video"
    assert run == {
        "visibility": "PUBLIC",
        "imported": True,
        "publishedAt": PUBLISHED_AT,
        **foreign_links("game"),
        "score": 0.5,
        "reviews": [{"reviewer": {"username": "Sample A"}, "reviewedAt": REVIEWED_AT}],
        "artifacts": {"events": {"events": game["events"]}},
    }
    assert factory.rows(Job) == []
    snapshot = sync_snapshot(factory.cabinet)
    [frame] = snapshot.run(snapshot.find_run("drawn")).asset_media
    assert (frame.file, frame.index, snapshot.read(frame)) == ("regenerated-3.png", 3, b"a frame")
    assert snapshot.find_run("game").links.model_dump() == foreign_links("game")

    with running_workers(factory.cabinet):
        withdrawn = tcab("withdraw", "game", "--reason", "A mistake.").out
    assert all(f"{link} was not made" in withdrawn for link in foreign_links("game").values())


def test_a_run_that_cannot_be_taken_is_named_and_the_rest_go_on(
    tcab, factory, tmp_path, monkeypatch, subtests
):
    monkeypatch.setattr(limits, "IMPORT_DOCUMENT_BYTES", 100_000)
    factory.report("reported")
    key = make_key()

    def linking(link):
        return {"document": {"links": {"playableBuild": link}}}

    cases = {
        "no-case": ({"case": "lost"}, "The catalog has no lost v1.0.0 base"),
        "partial": ({"reviews": [make_review(points=["serve"])]}, "missing verdict: tally"),
        "unreviewed": ({"reviews": []}, "REVIEW_REQUIRED"),
        "twice": ({"reviews": [make_review()] * 2}, "more than one review by 'Sample A'"),
        "undated": ({"reviews": [make_review(reviewedAt="soon")]}, "reviews[0].reviewedAt"),
        "nul": ({"reviews": [make_review(writeup="a\0b")]}, "U+0000"),
        "judged": ({"case": "sieve"}, "NOT_REVIEWABLE"),
        "ours": ({"state": "infrastructure"}, "NEVER_PUBLISHABLE"),
        "costly": ({"cost": float("nan")}, "metrics.cost.comparable"),
        "private": ({"document": {"published": False}}, "not published"),
        "script": (linking("javascript:alert(1)"), "links.playableBuild"),
        "embedded": (linking("build:other"), "links.playableBuild"),
        "password": (linking("https://a:b@builds.example/"), "links.playableBuild"),
        "shell": (linking("https://builds.example/$(id)"), "links.playableBuild"),
        "huge": ({"detail": "x" * 100_000}, "TOO_LARGE"),
        "reported": ({}, "was reported here"),
        key: ({}, "looks like a key"),
        "cut": ({}, "cut short"),
        "gone": ({}, "is missing"),
        "swapped": ({}, "does not hold the record of this run"),
    }
    documents = [make_document(id, **fields) for id, (fields, _) in cases.items()]
    source = write_original(tmp_path / "original", [*documents, make_document("sound")])
    (source / PREFIX / "runs/cut.json").write_text('{"record": ')
    (source / PREFIX / "runs/gone.json").unlink()
    (source / PREFIX / "runs/swapped.json").write_text(json.dumps(make_document("other")))
    listed = json.loads((source / PREFIX / "runs.json").read_text())["runs"]
    (source / PREFIX / "runs.json").write_text(json.dumps([*listed, {"id": "../../index"}, 7]))

    result = tcab("import", source, "--json", status=1).json

    refused = {each["id"]: json.dumps(each) for each in result["refused"]}
    for run_id, (_, cause) in cases.items():
        with subtests.test(cause):
            assert cause in refused[run_id]
    assert (result["imported"], len(refused)) == (1, len(cases) + 2)
    assert {run.id: run.published for run in factory.rows(Run)} == {
        "reported": False,
        "sound": True,
    }


def test_nothing_outside_the_snapshot_is_read(tcab, factory, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("private")
    keys = ["../outside.txt", str(outside), "media/link.txt", "media/pipe", "a\0b", "x" * 5000]
    named = [{"file": name, "key": "media/ok.txt"} for name in ("../../up.txt", ".git", "é" * 300)]
    document = make_document("sly", document=proofs(*keys) | {"assetMedia": named * 2})
    source = write_original(tmp_path / "original", [document], {"media/ok.txt": b"fine"})
    (source / "media/link.txt").symlink_to(outside)
    os.mkfifo(source / "media/pipe")

    result = tcab("import", source, "--json").json

    assert len(result["mediaLeftOut"]) == len(keys)
    stored = read_tree(factory.cabinet, "sly")
    assert [text for path, text in stored.items() if path != "events.jsonl"] == ["fine"] * 6
    assert len({each.name for each in factory.row(RunTree, "sly").media}) == 6


def test_a_source_that_is_no_snapshot_of_the_original_is_refused(tcab, factory, served, tmp_path):
    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", f"{served.links.console}/healthz")
            self.end_headers()

        def log_message(self, *_):
            pass

    sync_snapshot(factory.cabinet)
    assert "tcab backup" in tcab("import", factory.cabinet.public.root, status=1).err
    assert "index.json is missing" in tcab("import", tmp_path / "nowhere", status=1).err
    with answering(Redirecting) as url:
        assert "no redirect is followed" in tcab("import", url, status=1).err
    reviewer = {"Authorization": f"Bearer {factory.token('reviewer')}"}
    assert httpx.post(served.links.imports(), headers=reviewer).status_code == 403
    assert httpx.post(served.links.imports()).status_code == 401


def test_media_that_a_source_refuses_is_not_taken_for_missing(tcab, factory, tmp_path):
    document = make_document("game", document=proofs("media/a.png"))
    source = write_original(tmp_path / "original", [document], {"media/a.png": b"a picture"})
    refused = ["/media/a.png"]

    class Refusing(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(source) + path

        def do_GET(self):
            self.send_error(403) if self.path in refused else super().do_GET()

        def log_message(self, *_):
            pass

    with answering(Refusing) as url:
        assert "could not be read: HTTP 403" in tcab("import", url, status=1).err
        refused.clear()
        tcab("import", url)

    assert "a picture" in read_tree(factory.cabinet, "game").values()


def test_an_author_never_gets_somebody_elses_account(tcab, factory, tmp_path):
    own = factory.caller("reviewer")
    names = ["Reviewer", "Zoë <b>🎮</b>", "zoe\u0308 <B>🎮</b>", "\u202e\0\n", "x" * 300, "\ud800y"]
    first = make_document("first", reviews=[make_review(name) for name in names])
    renamed = make_document("renamed", reviews=[make_review("New name", id="id of Reviewer")])
    namesake = make_document("namesake", reviews=[make_review("Reviewer", id="another")])
    tcab("import", write_original(tmp_path / "one", [first, renamed, namesake]))
    later = make_document("later", reviews=[make_review("Reviewer")])
    stranger = make_document("stranger", reviews=[make_review("Other", id="id of Reviewer")])
    tcab("import", write_original(tmp_path / "two", [later]))
    tcab("import", write_original(tmp_path / "three", [stranger]))

    snapshot = sync_snapshot(factory.cabinet)
    authors = {run.id: [r.reviewer for r in snapshot.run(run).reviews] for run in snapshot.runs()}
    assert authors == {
        "first": ["Reviewer (2)", names[1], "zoë <B>🎮</b> (2)", "Reviewer (3)", "x" * 64, "y"],
        "renamed": ["Reviewer (2)"],
        "later": ["Reviewer (2)"],
        "namesake": ["Reviewer (4)"],
        "stranger": ["Other"],
    }
    imported = {account.id for account in factory.rows(Account) if account.imported_as}
    assert imported.isdisjoint([own.id, *(token.account_id for token in factory.rows(Token))])
    handed = find_caller(factory.db, issue_token(factory.db, "reviewer (2)", by=None).secret)
    assert handed.id in imported


def test_importing_again_finishes_an_interrupted_import_and_then_changes_nothing(
    tcab, factory, tmp_path, monkeypatch
):
    documents = [make_document(f"run-{number}") for number in range(5)]
    source = write_original(tmp_path / "original", documents)
    sync_snapshot(factory.cabinet)
    monkeypatch.setattr(batches, "BATCH_RUNS", 2)
    add_runs = importing._add_runs

    def fail_at_second_batch(session, arrivals, *rest):
        add_runs(session, arrivals, *rest)
        if arrivals[0].run.record.id == "run-2":
            raise StoreError("The disk failed.")

    with monkeypatch.context() as patch:
        patch.setattr(importing, "_add_runs", fail_at_second_batch)
        assert "Run it again" in tcab("import", source, status=1).err
    assert len(factory.rows(Run)) == 2
    assert len(list(factory.cabinet.artifacts.list(""))) == 2 * 2
    assert not [each for each in factory.rows(SharedValue) if each.name.startswith("trees/")]

    assert claim_snapshot(factory.cabinet) is None
    with monkeypatch.context() as patch:
        patch.setattr(schedule, "_IMPORT_WAIT", timedelta(0))
        assert sync_snapshot(factory.cabinet).index.run_count == 2

    resumed = tcab("import", source, "--json").json
    assert (resumed["imported"], resumed["unchanged"]) == (3, 2)
    assert sync_snapshot(factory.cabinet).index.run_count == 5
    before = read_rows(factory.db), public_objects(factory.cabinet)
    assert tcab("import", source, "--json").json["unchanged"] == 5
    changed = write_original(tmp_path / "changed", [make_document("run-0", cost=9)])
    assert "imported with another record" in tcab("import", changed, status=1).err
    sync_snapshot(factory.cabinet)
    assert (read_rows(factory.db), public_objects(factory.cabinet)) == before
