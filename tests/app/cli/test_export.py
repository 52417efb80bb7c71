import json
import shutil
from pathlib import Path

import pytest
import yaml

from app.edition.folder import write_edition
from app.edition.tables import TABLES
from app.exports import to_csv
from models.catalog.ingest import ingest_catalog
from models.config.links import reference_frames_prefix
from models.runs.reporting import report_run
from models.snapshot.reader import Snapshot
from tests.support.gallery import read_table
from tests.support.released import read_folder
from tests.support.runs import GAME_FILES, make_record
from tests.support.snapshot_changes import PNG, with_proofs, withdraw
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[2] / "stored/cabinet/public/snapshot"
FRAMES = reference_frames_prefix("gem", "v1.0.0", "base")


def test_an_edition_stands_alone_and_has_the_gallerys_tables(
    command, working_dir, factory, cabinet
):
    record = make_record("game", model="=cmd|x")
    record["subject"]["harnessVersion"] = "2.1.0"
    tokens = {"uncachedInput": 900.0, "cachedInput": 0, "output": 400}
    record["metrics"] |= {"tokens": tokens, "cost": {"comparable": 0.5, "actual": 0.25}}
    report_run(cabinet.db, record, by=factory.caller("driver"))
    factory.upload("game", GAME_FILES)
    factory.review("game", fail=["tally"], writeup='Good, "mostly".\n\n- 模型')
    factory.mark_published("game")
    factory.published("hung", state="hung")
    factory.published("pictured", **with_proofs({"a.png": PNG}))
    private = factory.report()
    cabinet.public.put(f"{FRAMES}0.png", PNG + b"frame", content_type="image/png")
    ingest_catalog(cabinet)
    snapshot_id = sync_snapshot(cabinet).index.snapshot_id

    ran = command("export", "edition", "--json")
    with serving(cabinet.settings.public_dir) as url:
        command("export", "again", "--snapshot", f"{url}snapshot")
    command("gallery", "build", "site")
    shutil.rmtree(cabinet.settings.public_dir / "snapshot")

    edition = working_dir / "edition"
    files = read_folder(edition)
    assert command("verify", "edition", "--json").json["snapshotId"] == snapshot_id
    assert files == read_folder(working_dir / "again")
    assert {PNG, PNG + b"frame"} < set(files.values())
    assert f"{FRAMES}0.actions.json is no longer" in ran.err
    assert not any(private.encode() in data for data in files.values())
    assert snapshot_id in ran.json["citation"]
    assert ran.json["citation"] in files["README.md"].decode()
    assert yaml.safe_load(files["CITATION.cff"])["version"] == snapshot_id
    for name in TABLES:
        assert files[f"tables/{name}.csv"] == (working_dir / f"site/data/{name}.csv").read_bytes()

    tables = {name: read_table(edition / f"tables/{name}.csv") for name in TABLES}
    game, hung, _ = tables["runs"]
    assert game.items() >= {
        *{"modelId": "'=cmd|x", "harnessVersion": "2.1.0", "score": "0.5"}.items(),
        *{"uncachedInputTokens": "900", "cachedInputTokens": "0", "reasoningTokens": ""}.items(),
        *{"outputTokens": "400", "comparableCost": "0.5", "actualCost": "0.25"}.items(),
    }
    assert (hung["state"], hung["score"]) == ("hung", "")
    assert tables["reviews"][0]["writeup"] == 'Good, "mostly".\n\n\'- 模型'
    verdicts = [row for row in tables["verdicts"] if row["runId"] == "game"]
    assert sum(
        float(row["weight"]) for row in verdicts if row["passed"] == "true"
    ) == pytest.approx(2)
    assert [(row["rank"], row["failureCount"]) for row in tables["boards"]] == [
        ("1", "1"),
        ("2", "0"),
    ]

    standings = [(row["group"], row["rank"], row["modelId"]) for row in tables["standings"]]
    assert standings == [("all cases", "1", "sample/one"), ("all cases", "2", "'=cmd|x")]


def test_an_old_snapshots_edition_verifies_until_a_table_is_changed(command, working_dir):
    command("export", ".", "--snapshot", str(STORED))
    package, runs = working_dir / "datapackage.json", working_dir / "tables/runs.csv"
    assert "is not empty" in command("export", ".", "--snapshot", str(STORED), status=1).err

    # As an earlier version would have written it, with fewer tables and columns.
    listed = json.loads(package.read_text())
    del listed["resources"][1:], listed["resources"][0]["schema"]["fields"][1:]
    package.write_text(json.dumps(listed))
    runs.write_bytes(to_csv(["id"], read_table(runs)).encode())
    command("verify", ".")

    runs.write_bytes(runs.read_bytes().replace(b"game", b"fame"))
    assert "tables/runs.csv: is missing or does not say" in command("verify", ".", status=1).err
    package.unlink()
    assert "datapackage.json: is missing" in command("verify", ".", status=1).err


def test_a_snapshot_that_does_not_verify_leaves_nothing(command, working_dir, factory, cabinet):
    factory.published(**with_proofs({"a.png": PNG}))
    snapshot = sync_snapshot(cabinet)
    [proof] = snapshot.run(snapshot.runs()[0]).proof_media
    cabinet.public.put(proof.key, PNG[:-1], content_type="image/png")

    assert proof.key in command("export", "edition", status=1).err
    assert list(working_dir.iterdir()) == []


def test_a_run_that_is_withdrawn_during_an_export_is_not_in_it(factory, cabinet, tmp_path):
    factory.published("stays")
    waiting = [factory.published("taken-back", **with_proofs({"a.png": PNG}))]
    sync_snapshot(cabinet)

    def fetch(key):
        if key.endswith(".png") and waiting:
            withdraw(factory, waiting.pop())
            sync_snapshot(cabinet)
        return cabinet.public.stream(key)

    written = write_edition(Snapshot(fetch), tmp_path / "edition")

    assert (written.verification.faults, written.verification.index.run_count) == ([], 1)
    assert not any(b"taken-back" in data for data in read_folder(tmp_path / "edition").values())
