"""What of a tree reaches the repository and the build."""

import json
import subprocess

import pytest

from jobs.release import commits
from models.common.enums import PublicationStatus
from models.stores.trees import Tree
from models.tables.runs import RunTree
from tests.support.reading import read_stored
from tests.support.released import (
    build_path,
    clone,
    make_key,
    read_folder,
    repository_path,
    run_git,
)
from tests.support.runs import GAME_FILES

pytestmark = pytest.mark.slow


@pytest.fixture
def database():
    return "sqlite"


def implementation(files):
    return {f"implementation/{name}": content for name, content in files.items()}


def test_nested_ignore_rules_decide_the_source_and_never_the_build(publish, settings, tmp_path):
    kept = {
        ".gitignore": "dist/\r\n*.log\n!keep.log\n/top.txt\n:odd\n",
        "keep.log": "",
        "src/top.txt": "",
        "src/.gitignore": "*.tmp\n!debug.log\n",
        "src/debug.log": "",
        "other.tmp": "",
        "UPPER.LOG": "",
    }
    ignored = ["a.log", "top.txt", "src/deep/a.tmp", ":odd", "dist/index.html", "dist/keep.log"]

    run, task = publish(files=implementation(kept | dict.fromkeys(ignored, "")))

    assert clone(repository_path(settings, run), tmp_path / "clone").keys() == kept.keys()
    assert read_folder(build_path(settings, run)).keys() == {"index.html", "keep.log"}
    assert (task.report.source_file_count, task.report.build_file_count) == (7, 2)
    assert any(all(name in note for name in ignored) for note in task.report.notes)
    assert any("no README" in note for note in task.report.notes)


def test_a_tree_that_several_processes_pack_clones_whole(publish, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(commits, "_BATCH_BYTES", 30)
    monkeypatch.setattr(commits, "_PROCESSES", 3)
    files = {f"src/{number}.js": str(number % 7).encode() * (number % 14) for number in range(20)}

    run, _ = publish(files=implementation(files))

    assert clone(repository_path(settings, run), tmp_path / "clone") == files


def test_the_repository_has_no_object_that_its_commit_does_not_hold(publish, settings):
    """The files as they were uploaded are compressed before they are known to hold a key."""
    key = make_key()
    files = {"a.js": f"key = '{key}'".encode(), ".env": f"API_KEY={key}".encode(), "b.js": b"b"}

    run, _ = publish(files=implementation(files))

    git = ["git", "--git-dir", repository_path(settings, run)]
    stored = subprocess.check_output([*git, "cat-file", "--batch-all-objects", "--batch"])
    assert b"key = " in stored
    assert key.encode() not in stored
    assert subprocess.check_output([*git, "fsck", "--unreachable"]) == b""


def test_unusual_names_survive_and_unusable_ones_are_withheld(publish, settings, tmp_path):
    names = [
        "a b/模型 é.txt",
        '"quoted',
        "line\nbreak",
        "back\\slash",
        "-rf",
        ":(top)x",
        "*",
        "A",
        "a",
    ]
    files = {name: name.encode() for name in names} | {".gitignore": b"nothing\n"}
    aliases = ["GIT~1/config", ".git./config", "src/.g\u200cit/hooks/post-checkout"]
    withheld = [*aliases, "dist/" + "a/" * 990 + ".gitignore"]

    run, task = publish(files=implementation(files | dict.fromkeys(withheld, "")))

    assert clone(repository_path(settings, run), tmp_path / "clone") == files
    assert {f.path for f in task.report.withheld if f.exit == "repository"} == set(withheld)


@pytest.mark.parametrize("name", [".github/dependabot.yml", ".github/dependabot.yaml"])
def test_dependabots_settings_are_withheld(publish, settings, tmp_path, name):
    kept = {".github/workflows/test.yml": b"on: push", f"docs/{name}": b"version: 2"}

    run, task = publish(files=implementation(kept | {name: "version: 2"}))

    assert clone(repository_path(settings, run), tmp_path / "clone") == kept
    assert [(each.exit, each.path) for each in task.report.withheld] == [("repository", name)]


def test_git_settings_of_the_user_and_the_model_change_nothing(
    publish, settings, tmp_path, monkeypatch
):
    home, trace = tmp_path / "home", tmp_path / "filter-ran"
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.js\n")
    (home / ".gitconfig").write_text(
        f'[core]\nautocrlf = true\n[filter "mark"]\nclean = touch {trace}\n'
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    files = {
        ".gitattributes": "* text filter=mark\n",
        ".gitignore": "x\n",
        "a.js": "one\r\ntwo\r\n",
    }

    run, _ = publish(files=implementation(files | {".git/info/exclude": "*.js\n"}))

    repository = repository_path(settings, run)
    assert run_git("-C", repository, "cat-file", "blob", "HEAD:a.js") == b"one\r\ntwo\r\n"
    assert len(run.commit_id) == 40
    assert not trace.exists()


def test_what_a_host_would_run_or_obey_stays_out_of_the_build(publish, settings):
    special = ["_worker.js/index.js", "functions/api.js", "_routes.json", "_headers", "_redirects"]
    plain = ["index.html", "lib/functions/a.js", "lib/_worker.js", ".nojekyll", ".env"]
    files = {f"dist/{name}": f"KEY={make_key()}" for name in special + plain}

    run, task = publish(files=implementation(files))

    assert read_folder(build_path(settings, run)) == dict.fromkeys(plain, b"KEY=[REDACTED]")
    assert {(f.exit, f.path) for f in task.report.withheld} == {("build", n) for n in special}


def test_report_covers_every_exit_and_no_exit_holds_the_key(publish, cabinet, factory, tmp_path):
    key, settings = make_key(), cabinet.settings
    files = GAME_FILES | {
        "implementation/dist/config.js": f"use('{key}')",
        f"implementation/{key}.txt": "",
        "implementation/proof/title.png": b"\x89PNG\r\n\x1a\n\0\0\0\0" + key.encode(),
        "events.jsonl": json.dumps({"type": "output", "text": key}) + '\n{"torn',
    }
    proofs = [{"id": "title", "dest": "proof/title.png"}]

    run, task = publish(files=files, model=key, detail=key, validation={"proofs": proofs})

    assert {(f.exit, f.path, f.count) for f in task.report.redacted} == {
        ("repository", "dist/config.js", 1),
        ("build", "config.js", 1),
        ("snapshot", "events.jsonl", 1),
        ("snapshot", "run-record.json", 2),
    }
    assert {(f.exit, f.path) for f in task.report.withheld} == {
        ("repository", "[REDACTED].txt"),
        ("repository", "proof/title.png"),
        ("snapshot", "implementation/proof/title.png"),
    }
    cloned = clone(repository_path(settings, run), tmp_path / "clone")
    public = repr((read_folder(settings.public_dir), cloned, task.report)).lower()
    assert key[13:23].lower() not in public + run.source_repo
    stored = Tree.open(cabinet.artifacts, factory.row(RunTree, run.id).key)
    assert key.encode() in read_stored(stored, "implementation/dist/config.js")


def test_run_whose_id_is_a_key_is_refused(publish, settings):
    run, task = publish(make_key())

    assert (task.status, task.attempts) == (PublicationStatus.FAILED, 1)
    assert "another id" in task.error
    assert not run.published
    assert run.id[:20] not in repr(read_folder(settings.public_dir))
    assert not (settings.public_dir / "source").exists()
