"""The installed `tcab`, on nothing but its defaults."""

import json
import os
import shutil
import socket
from urllib.parse import urlsplit

import pytest

from app.demo.roster import write_sample_catalog
from app.demo.runs import write_sample_runs
from models.snapshot.reader import open_snapshot
from tests.support.processes import Tcab
from tests.support.released import clone, read_folder, run_git
from tests.support.runs import make_record, write_run_folder
from tests.support.story import await_snapshot, fetch, fetch_build, report_review_and_publish
from tests.support.workers import wait_until
from tests.support.writeups import WRITEUP

pytestmark = pytest.mark.slow


@pytest.fixture
def tcab(installed_tcab, tmp_path):
    return Tcab(tmp_path / "machine", program=installed_tcab, TCAB_DATA_DIR=None)


def test_run_goes_from_its_driver_to_the_public_without_its_key(tcab, tmp_path):
    write_sample_catalog(tcab.folder)
    [sample] = write_sample_runs(tmp_path / "runs", only=["game-planted-key"]).values()
    tree, key = sample.folder / "implementation", sample.planted_key.encode()
    (tree / "notes/größe 模型.txt").parent.mkdir()
    (tree / "notes/größe 模型.txt").write_text("Kept.")
    source, build = read_folder(tree), read_folder(tree / "dist")
    assert any(key in content for content in build.values())
    point = sample.variant.rubric.points[0]
    score = float(1 - point.weight / sample.variant.rubric.total_weight / 2)

    def check_released(run, clone_name):
        cloned = clone(run["sourceRepo"], tmp_path / clone_name)
        assert cloned.keys() >= {path for path in source if not path.startswith("dist/")}
        assert cloned == {path: source[path].replace(key, b"[REDACTED]") for path in cloned}
        served = fetch_build(run["playableBuild"], build)
        assert served == {path: data.replace(key, b"[REDACTED]") for path, data in build.items()}

    with tcab.serve() as first:
        assert "tcab account create" in first.stdout
        run = report_review_and_publish(tcab, sample.folder, fail=[point.id])
        check_released(run, "clone")
        snapshot_url = await_snapshot(first, runs=1)
        tcab.run("verify", snapshot_url)
        with open_snapshot(snapshot_url) as snapshot:
            assert len(snapshot.run(snapshot.find_run(sample.id)).reviews) == 2
        [entry] = tcab.json("leaderboard", sample.plan.case, "--version", sample.plan.version)
        assert (entry["rank"], entry["score"]) == (1, pytest.approx(score))
        for page in ("/", "/graphql", f"/runs/{sample.id}"):
            assert fetch(first.url + page).status_code == 200
        assert first.stop() == 0

    public = read_folder(tcab.folder / "home/.local/share/tcab/public")
    assert "snapshot/index.json" in public
    assert [path for path, content in public.items() if key in content] == []
    assert sample.planted_key not in first.stderr
    log = map(json.loads, first.stderr.splitlines())
    assert [line for line in log if line["level"] != "info"] == []

    taken = socket.create_server(("127.0.0.1", urlsplit(first.artifacts_url).port))
    with taken, tcab.serve() as second:
        assert "tcab account create" not in second.stdout
        [run] = tcab.json("runs", "--published")
        assert (run["rating"], run["score"]) == ("SCUFFED", pytest.approx(score))
        check_released(run, "clone-after-restart")


def test_kill_during_a_publish_and_a_restart_end_with_the_run_published_once(
    tcab, checkout, tmp_path
):
    hold, held, git = tmp_path / "hold", tmp_path / "held", shutil.which("git")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text(
        f'#!/bin/sh\ncase "$*" in *--version) exec "{git}" --version; esac\n'
        f'while [ -e "{hold}" ]; do : >"{held}"; sleep 0.05; done\n'
        f'exec "{git}" "$@"\n'
    )
    (tmp_path / "bin/git").chmod(0o755)
    tcab.variables |= {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "TCAB_BACKEND_CHECKOUT": checkout,
        "TCAB_LEASE_SECONDS": 2,
        "TCAB_TOKEN": tcab.create_account("operator"),
    }
    (tcab.folder / "run-1.md").write_text(WRITEUP)

    with tcab.serve() as first:
        tcab.run("report", write_run_folder(tmp_path, make_record("run-1")))
        hold.touch()
        with tcab.start("publish", "run-1", "--json") as publish:
            wait_until(held.exists)
            publish.wait_for("run-1: stage")
            first.kill()
            hold.unlink()
            with tcab.serve(TCAB_BACKEND_BIND=urlsplit(first.url).netloc) as second:
                assert publish.wait() == 0, publish.stderr
                [run] = json.loads(publish.stdout)
                assert "README.md" in clone(run["sourceRepo"], tmp_path / "clone")
                assert fetch(run["playableBuild"]).status_code == 200
                await_snapshot(second, runs=1)
                actions = [entry["action"] for entry in tcab.json("audit", "--run", "run-1")]

    assert run["publication"]["attempts"] >= 2
    assert actions.count("PUBLISH_REQUESTED") == actions.count("RUN_PUBLISHED") == 1
    assert run_git("-C", tmp_path / "clone", "rev-list", "--all").split() == [
        run["commitId"].encode()
    ]
    public = tcab.folder / "home/.local/share/tcab/public"
    assert [len(list((public / host).iterdir())) for host in ("source", "builds")] == [1, 1]
