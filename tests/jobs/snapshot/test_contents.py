"""What the snapshot shows, and what it must not."""

import json
from pathlib import Path

import jsonschema
import pytest

from jobs.redaction.scrubber import Scrubber
from models.catalog.ingest import ingest_catalog
from models.common import limits
from models.common.enums import Rating, ReviewStanding
from models.config.links import reference_frames_prefix
from models.formats.lockfile import LOCKFILE
from models.reviews.submission import set_review_standing
from models.snapshot.documents import json_schema
from models.stores.trees import tree_objects
from models.tables.runs import RunReport, RunTree
from tests.support.catalog import GAME, write_version
from tests.support.reading import published_events
from tests.support.released import make_key
from tests.support.runs import GAME_FILES
from tests.support.snapshot_changes import (
    PNG,
    let_time_pass,
    naming,
    on_each_column,
    reachable,
    with_proofs,
)
from tests.support.snapshots import claim_snapshot, sync_snapshot

SCHEMA = Path(__file__).parents[3] / "docs/snapshot.schema.json"


@pytest.fixture
def database():
    return "sqlite"


def published_run(cabinet, run_id):
    snapshot = sync_snapshot(cabinet)
    reachable(cabinet)
    return snapshot.run(snapshot.find_run(run_id))


def published_case(cabinet, slug):
    snapshot = sync_snapshot(cabinet)
    reachable(cabinet)
    return next((snapshot.case(case) for case in snapshot.cases() if case.slug == slug), None)


def test_the_committed_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == json_schema(), "Run scripts/export-snapshot-schema."


@on_each_column
def test_a_published_run_shows_its_record_reviews_links_and_files(factory, cabinet):
    run_id = factory.report(tokens=5_000_000_000, cost=None, **with_proofs({"title ü.png": PNG}))
    factory.review(run_id, by="reviewer-1", fail=["bounce.top"])
    factory.review(run_id, by="reviewer-2", fail=["tally"], rating=Rating.SCUFFED)
    release = {"commit_id": "c" * 40, "build_digest": "d" * 64}
    factory.mark_published(run_id, source_repo="source:one", playable_build="build:one", **release)

    run = published_run(cabinet, run_id)

    snapshot = sync_snapshot(cabinet)
    assert (run.score.value, run.score.total, run.rating) == (17 / 24, 4, Rating.SCUFFED)
    assert [(review.reviewer, review.score.earned) for review in run.reviews] == [
        ("reviewer-1", 11 / 3),
        ("reviewer-2", 2),
    ]
    assert run.record["links"] == {
        "sourceRepo": "http://127.0.0.1:8790/public/source/one.git",
        "playableBuild": "http://one.localhost:8790/",
    }
    assert (run.commit_id, run.build_digest) == tuple(release.values())
    assert (run.metrics.tokens.output, run.metrics.cost.comparable) == (5_000_000_000, None)
    assert [event["type"] for event in published_events(snapshot, run)] == ["start"]
    assert [(file.id, file.kind, snapshot.read(file)) for file in run.media] == [
        ("p0", "image", PNG)
    ]


def test_every_document_conforms_to_the_schema(factory, cabinet):
    factory.published(**with_proofs({"title.png": PNG}))
    factory.published(state="hung")
    factory.published(case="sieve", validation={"performance": {"correct": True, "totalFuel": 9}})
    sync_snapshot(cabinet)
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))

    documents = [json.loads(data) for key, data in reachable(cabinet).items() if "media" not in key]

    assert len(documents) > 12
    assert [error for each in documents for error in validator.iter_errors(each)] == []
    assert not validator.is_valid({"schemaVersion": 2, "runs": [{"id": "a"}]})


def test_runs_that_are_not_published_leave_no_trace(factory, cabinet):
    reviewed = factory.report()
    factory.review(reviewed)
    hidden = [
        reviewed,
        factory.report(state="infrastructure"),
        factory.report(model="sample/secret"),
    ]
    factory.published()

    assert sync_snapshot(cabinet).index.run_count == 1
    assert [naming(cabinet, text) for text in [*hidden, "sample/secret"]] == [[]] * 4


@pytest.mark.parametrize("state", ["harness_error", "hung", "limit_exceeded"])
def test_a_statistic_shows_identity_state_and_metrics_alone(factory, cabinet, state):
    run_id = factory.report(state=state, detail="token refresh", **with_proofs({"title.png": PNG}))
    factory.review(run_id, writeup="Nothing came of it.")

    run = published_run(cabinet, factory.mark_published(run_id))

    assert set(run.record) == {
        "id",
        "startedAt",
        "finishedAt",
        "subject",
        "metrics",
        "status",
        "links",
    }
    assert (run.state, run.reviews, run.media, run.events, run.score) == (state, (), (), None, None)
    assert naming(cabinet, "token refresh") == naming(cabinet, "Nothing came") == []


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_boards_and_rings_count_failures_beside_the_score(factory, cabinet):
    factory.published(model="a", fail=["tally"], cost=1.0)
    factory.published(model="a", cost=3.0)
    factory.published(model="a", state="timed_out")
    factory.published(model="a", case="gem")
    factory.published(model="b", fail=["serve"])
    factory.published(model="c", state="catastrophic")

    board = published_case(cabinet, "rally").variants[0].leaderboard

    assert [
        (row.model_id, row.rank, row.score, row.failures, row.median_cost) for row in board
    ] == [
        ("a", 1, 0.75, 1, 2.0),
        ("b", 1, 0.75, 0, 0.5),
        ("c", None, None, 1, None),
    ]
    assert board[0].score_low < 0.75 < board[0].score_high
    ring = sync_snapshot(cabinet).models()[0]
    assert (ring.model_id, ring.run_count, ring.completed, ring.timed_out) == ("a", 4, 3, 1)


def test_an_excluded_review_leaves_the_snapshot(factory, cabinet):
    run_id = factory.published()
    factory.review(run_id, by="reviewer-2", fail=["tally"])
    assert published_run(cabinet, run_id).score.value == 0.75

    set_review_standing(
        factory.db, run_id, "reviewer-2", ReviewStanding.EXCLUDED, "Wrong run.", by=factory.caller()
    )

    run = published_run(cabinet, run_id)
    assert (run.score.value, [review.reviewer for review in run.reviews]) == (1, ["reviewer"])


def test_an_erratum_is_shown_and_rescores_run_and_board(factory, cabinet, checkout):
    run_id = factory.published(fail=["tally"])
    sync_snapshot(cabinet)
    (checkout / "test-cases/rally/v1.0.0/errata.toml").write_text(
        '[[erratum]]\nid = "e1"\ntitle = "Unfair"\nbody = "It cannot pass."\n'
        'review = "tally"\nexclude_from_score = true\n'
    )
    ingest_catalog(cabinet)

    case = published_case(cabinet, "rally")

    assert [erratum.title for erratum in case.errata] == ["Unfair"]
    assert (case.variants[0].total_weight, case.variants[0].leaderboard[0].score) == (2, 1)
    assert published_run(cabinet, run_id).score.value == 1


def test_an_experimental_version_needs_a_published_run(factory, cabinet, checkout):
    write_version(checkout, "trial", "experimental = true\n" + GAME.replace("rally", "trial"))
    ingest_catalog(cabinet)
    assert published_case(cabinet, "trial") is None

    factory.published(case="trial")

    assert published_case(cabinet, "trial").experimental


def test_references_follow_an_ingest(cabinet, checkout):
    assert published_case(cabinet, "rally").variants[0].reference_build is None
    url = "https://rally.references.example"
    (checkout / LOCKFILE).write_text(json.dumps({"local": {"rally": {"v1.0.0": {"base": url}}}}))
    frame = reference_frames_prefix("gem", "v1.0.0", "base") + "0.png"
    cabinet.public.put(frame, PNG, content_type="image/png")

    ingest_catalog(cabinet)

    assert published_case(cabinet, "rally").variants[0].reference_build == url
    sheet = published_case(cabinet, "gem").variants[0].reference_sheet
    assert (sheet.frames, sheet.files[0].image_key) == ((0,), frame)


def test_no_key_or_private_name_reaches_the_bucket(factory, cabinet):
    key, known = make_key(), "correct-horse-battery-staple"
    events = json.dumps({"type": "env", key: key, "value": known})
    proofs = {"a.txt": f"key={key}\n", "b.png": PNG + b" " + key.encode(), f"{key}.png": PNG}
    files = {"events.jsonl": events, "raw.jsonl": "raw harness output"}
    run_id = factory.report(detail=f"failed with {key}", **with_proofs(proofs, **files))
    report = factory.row(RunReport, run_id)
    factory.review(run_id, writeup=f"{key} at {report.build_label}.x/?key={report.access_key}")
    factory.mark_published(run_id)

    snapshot = sync_snapshot(cabinet, Scrubber([known]))

    for text in (key[13:], known, "raw harness", report.build_label, report.access_key):
        assert naming(cabinet, text) == []
    run = published_run(cabinet, run_id)
    assert [snapshot.read(file) for file in run.media] == [b"key=[REDACTED]\n"]
    assert len(run.omissions) == 2
    assert run.record["status"]["detail"] == "failed with [REDACTED]"


def test_names_that_hold_keys_stay_distinct(factory, cabinet):
    keys = [make_key(), make_key()]
    for key in keys:
        factory.published(key, model=f"lab/{key}")

    snapshot = sync_snapshot(cabinet)

    assert len({ring.model_id for ring in snapshot.models()}) == 2
    assert reachable(cabinet)
    assert [naming(cabinet, key[13:]) for key in keys] == [[], []]


@pytest.mark.parametrize("store", ["s3"])
def test_media_that_could_run_a_script_is_stored_as_plain_bytes(factory, cabinet, s3_server):
    page = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    names = ["a.svg", "b.HTML", "c.xhtml", "d.xml", "e.pdf", "f", "g.PNG"]
    run = published_run(cabinet, factory.published(**with_proofs(dict.fromkeys(names, page))))

    client, bucket = cabinet.public._client, cabinet.settings.r2_bucket
    types = [client.head_object(Bucket=bucket, Key=file.key)["ContentType"] for file in run.media]

    assert types == ["application/octet-stream"] * 6 + ["image/png"]
    assert [Path(file.key).suffix for file in run.media] == [".bin"] * 6 + [".png"]
    assert [file.kind for file in run.media] == ["data"] * 6 + ["image"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_awkward_text_and_broken_events_are_published_as_strict_json(factory, cabinet):
    text = "nul \0 half \ud800 🎮 שלום \u2028"
    events = json.dumps({text: text, "big": 10**30}) + '\nnot json\n{"n": NaN}\n{"type": "to'
    run_id = factory.published(
        model="模型", detail=text, validation={text: 1}, files=GAME_FILES | {"events.jsonl": events}
    )

    run = published_run(cabinet, run_id)

    shown = text.replace("\ud800", "\ufffd")
    assert (run.record["status"]["detail"], run.record["validation"][shown]) == (shown, 1)
    first, gap, last = published_events(sync_snapshot(cabinet), run)
    assert (first, last) == ({shown: shown, "big": 10**30}, {"n": None})
    assert gap["type"] == "unreadable_lines"


def test_files_past_the_limits_are_left_out_and_said_to_be(factory, cabinet, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_EVENTS_BYTES", 100)
    monkeypatch.setattr(limits, "SNAPSHOT_MEDIA_BYTES", 1000)
    proofs = {"large.png": PNG * 10, "small.png": PNG}
    run_id = factory.published(**with_proofs(proofs, **{"events.jsonl": '{"type": "tick"}\n' * 50}))

    run = published_run(cabinet, run_id)

    assert (run.events.count, [file.id for file in run.media]) == (5, ["p1"])
    assert len(run.omissions) == 2


def test_a_missing_tree_blocks_nothing_and_is_tried_again(factory, cabinet):
    broken, whole = (factory.published(**with_proofs({"title.png": PNG})) for _ in range(2))
    pack, _ = tree_objects(factory.row(RunTree, broken).key)
    saved = cabinet.artifacts.read(pack)
    cabinet.artifacts.delete([pack])

    assert published_run(cabinet, broken).omissions == ("The run's files: could not be read.",)
    assert len(published_run(cabinet, whole).media) == 1
    assert claim_snapshot(cabinet) is None

    cabinet.artifacts.put(pack, saved, content_type="application/octet-stream")
    let_time_pass(cabinet)
    mended = published_run(cabinet, broken)
    assert (mended.omissions, len(mended.media)) == ((), 1)
    let_time_pass(cabinet)
    sync_snapshot(cabinet)
    let_time_pass(cabinet)
    assert claim_snapshot(cabinet) is None
