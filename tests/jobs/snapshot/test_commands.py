"""`tcab verify` and `tcab snapshot rebuild`."""

import json
import shutil
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.cli.main import create_app, main
from jobs.snapshot import rebuild
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.common.digests import sha256
from models.config.settings import Settings
from models.snapshot.documents import INDEX_KEY, Index, encode, snapshot_id
from tests.support.catalog import write_catalog
from tests.support.factory import Factory
from tests.support.snapshot_changes import PNG, on_sqlite, reachable, with_proofs
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving

pytestmark = pytest.mark.slow


def call(*arguments, env=None):
    words = list(map(str, arguments))
    return CliRunner().invoke(create_app(words), words, env=env, catch_exceptions=False)


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    root = tmp_path_factory.mktemp("honest")
    cabinet = Cabinet.open(Settings(data_dir=root, backend_checkout=write_catalog(root)))
    ingest_catalog(cabinet)
    factory = Factory(cabinet)
    factory.published("first", model="a", fail=["serve"], **with_proofs({"title.png": PNG}))
    factory.published("second", model="b", fail=["tally"])
    factory.published("third", model="b", fail=["tally"])
    factory.published("hung", model="a", state="hung")
    factory.published("sprite", model="a", case="gem")
    performance = {"performance": {"correct": True, "totalFuel": 900}}
    factory.published("engine", model="a", case="sieve", validation=performance)
    sync_snapshot(cabinet)
    cabinet.close()
    return root / "public/snapshot"


@pytest.fixture
def folder(honest, tmp_path):
    return shutil.copytree(honest, tmp_path / "a snapshot")


def find(folder, kind, text):
    [path] = (path for path in folder.glob(f"documents/{kind}/*") if text in path.read_text())
    return path


def forge(folder, path, old, new):
    """Change a document, and every digest from it up to the index. Returns its new key."""
    before = path.read_bytes()
    assert old.encode() in before
    after = before.replace(old.encode(), new.encode(), 1)
    if path.name == INDEX_KEY:
        stated = Index.model_validate_json(after)
        path.write_bytes(encode(json.loads(after) | {"snapshotId": snapshot_id(stated)}))
        return INDEX_KEY
    forged = path.rename(path.with_stem(sha256(after)))
    forged.write_bytes(after)
    [parent] = (each for each in folder.rglob("*.json") if path.stem in each.read_text())
    stored = '{0}.json","sha256":"{0}","size":{1}'.format
    forge(folder, parent, stored(path.stem, len(before)), stored(forged.stem, len(after)))
    return forged.relative_to(folder).as_posix()


def test_an_honest_snapshot_passes_from_a_folder_and_from_a_url(folder):
    with serving(folder.parent) as url:
        remote = call("verify", f"{url}{folder.name}/index.json", "--json")

    local = call("verify", folder)

    objects = sum(path.is_file() for path in folder.rglob("*"))
    assert (local.exit_code, remote.exit_code) == (0, 0)
    assert f"Runs: 6. Objects: {objects}." in local.stdout
    assert json.loads(remote.stdout).items() >= {"verified": True, "objects": objects}.items()


@pytest.mark.parametrize("pattern", ["documents/runs/*", "documents/lists/*", "media/**/*.png"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-1] + b" ")]
)
def test_a_lost_or_changed_object_is_the_one_fault(folder, pattern, damage):
    path = min(folder.glob(pattern))
    damage(path)

    result = call("verify", folder, "--json")

    [fault] = json.loads(result.stdout)["faults"]
    assert result.exit_code == 1
    assert fault.startswith(path.relative_to(folder).as_posix())


FIRST, RALLY, RINGS = ("runs", '"first"'), ("cases", '"rally"'), ("lists", '"models"')
STANDINGS = ("lists", '"groups"')


@pytest.mark.parametrize(
    ("where", "old", "new", "named"),
    [
        (FIRST, '"status":"fail"', '"status":"pass"', "score.value is 0.75, but should be 1.0"),
        (FIRST, '"value":0.75', '"value":0.8', "score.value is 0.8, but should be 0.75"),
        (FIRST, '"rating":"great"', '"rating":"flawless"', "rating is flawless"),
        (FIRST, '"solo","rating":"great"', '"solo","rating":"broken"', "should be broken"),
        (FIRST, '{"id":"serve","status":"fail","note":null},', "", "missing verdict: serve"),
        (FIRST, '"comparable":0.5', '"comparable":0.1', "metrics.cost.comparable"),
        (FIRST, '"variant":"base"', '"variant":"other"', "no case declares"),
        (FIRST, '"state":"completed"', '"state":"infrastructure"', "never be published"),
        (("runs", '"engine"'), '"totalFuel":900', '"totalFuel":9', "performance.totalFuel"),
        (("lists", '"first"'), '"value":0.75', '"value":1.0', "score.value"),
        (RALLY, '"rank":2', '"rank":1', "leaderboard[1].rank"),
        (RALLY, '"score":0.5', '"score":0.6', "leaderboard[1].score"),
        (RALLY, '"scoreLow":0.', '"scoreLow":0.0', "scoreLow"),
        (RALLY, '"medianCost":0.5', '"medianCost":null', "medianCost"),
        (RALLY, '"failures":1', '"failures":0', "failures"),
        (RALLY, '"scored":true', '"scored":false', "scored"),
        (RALLY, '"weight":"1"', '"weight":"1/0"', "is not a CaseDocument"),
        (RALLY, '"priced":', '"priced":1', "cells[0].priced"),
        (STANDINGS, '"rank":1', '"rank":2', "entries[0].rank"),
        (STANDINGS, '"scoreLow":0.', '"scoreLow":0.0', "entries[0].scoreLow"),
        (RINGS, '"hung":1', '"hung":0', "models[0].hung"),
    ],
)
def test_a_forgery_with_new_digests_is_named(folder, where, old, new, named):
    key = forge(folder, find(folder, *where), old, new)

    result = call("verify", folder)

    assert result.exit_code == 1
    assert [line for line in result.stderr.splitlines() if line.startswith(key) and named in line]
    assert "the digest and size" not in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"runCount":6', '"runCount":7', "runCount is 7"),
        ('"snapshotId":"', '"snapshotId":"0', "snapshotId"),
        ('"key":"documents/', '"key":"../documents/', "is not a"),
        ('"schemaVersion":2', '"schemaVersion":3', "schemaVersion"),
        ("{", "<html>", "is not a"),
    ],
)
def test_a_wrong_index_is_named(folder, old, new, named):
    index = folder / INDEX_KEY
    index.write_text(index.read_text().replace(old, new, 1))

    result = call("verify", folder)

    assert (result.exit_code, result.stderr.split(":")[0]) == (1, INDEX_KEY)
    assert named in result.stderr


def test_a_place_with_no_snapshot_fails(tmp_path):
    with serving(tmp_path) as url:
        results = [call("verify", url.rstrip("/")), call("verify", tmp_path / "absent")]

    assert [(each.exit_code, "index.json: is missing" in each.stderr) for each in results] == [
        (1, True)
    ] * 2


@pytest.fixture
def environment(settings):
    return {
        "TCAB_DATA_DIR": str(settings.data_dir),
        "TCAB_BACKEND_DATABASE_URL": settings.database_url,
    }


@on_sqlite
def test_a_rebuild_is_done_by_the_command_if_no_worker_runs(
    factory, cabinet, environment, monkeypatch
):
    monkeypatch.setattr(rebuild, "WORKERS_FIRST_SECONDS", 0)
    factory.published()

    result = call("snapshot", "rebuild", env=environment)

    assert (result.exit_code, result.stdout.endswith("Runs: 1.\n")) == (0, True)
    assert reachable(cabinet)


@on_sqlite
def test_a_rebuild_is_left_to_a_worker(factory, cabinet, monkeypatch):
    monkeypatch.setattr(rebuild, "WORKERS_FIRST_SECONDS", 3600)
    factory.published()
    worker = threading.Thread(target=sync_snapshot, args=[cabinet])
    said = []

    rebuild.rebuild_snapshot(cabinet, say=lambda line: (said.append(line), worker.start()))

    worker.join()
    assert said == ["The rebuild is queued."]
    assert reachable(cabinet)


@on_sqlite
def test_a_rebuild_that_cannot_write_says_why(cabinet, settings, environment, monkeypatch, capsys):
    monkeypatch.setattr(rebuild, "WORKERS_FIRST_SECONDS", 0)
    settings.public_dir.mkdir(parents=True, exist_ok=True)
    (settings.public_dir / "snapshot").write_text("a file in the folder's place")

    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("sys.argv", ["tcab", "snapshot", "rebuild"])

    with pytest.raises(SystemExit) as ended:
        main()

    assert (ended.value.code, "Could not write" in capsys.readouterr().err) == (1, True)
