"""The main job on a real case, with the leak corpus as the model's work."""

import json
import secrets

import pytest

from tests.support.processes import Tcab
from tests.support.released import clone, read_folder
from tests.support.runs import make_record, write_run_folder
from tests.support.story import await_snapshot, fetch_build, report_review_and_publish


def test_carom_run_is_published_and_its_clone_and_build_are_graded_clean(shared, corpus, tmp_path):
    seed = secrets.randbelow(2**32)
    folder = write_run_folder(tmp_path, make_record(case="pong", version="v1.1.1"), {})
    manifest = corpus.plant(folder / "implementation", seed)
    tcab = Tcab(tmp_path / "machine", TCAB_BACKEND_CHECKOUT=shared / "real")

    with tcab.serve(**manifest.env) as server:
        run = report_review_and_publish(tcab, folder, fail=["spin-decay"])
        clone(run["sourceRepo"], tmp_path / "clone")
        served = fetch_build(run["playableBuild"], read_folder(folder / "implementation/dist"))
        tcab.run("verify", await_snapshot(server, runs=1))
        [entry] = tcab.json("leaderboard", "pong", "--version", "v1.1.1")

    for path, content in served.items():
        (tmp_path / "build" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "build" / path).write_bytes(content)
    for released, under in (("clone", ""), ("build", "dist")):
        graded = corpus.check(tmp_path / released, manifest, under)
        assert graded.ok, f"{released}, seed {seed}: {graded.to_json()}"
    assert (entry["rank"], entry["score"]) == (1, pytest.approx((16 + 15) / 2 / 16))
    told = json.dumps(run) + server.stderr
    assert [key.case for key in manifest.planted if key.random_part in told] == []
