"""A release of tracked files and links, and of the trees that an earlier version stored."""

import hashlib
import os
from base64 import b64encode

import pytest
from sqlmodel import select

from app.artifacts.inspection import inspecting_old_trees
from models.common.enums import PublicationStatus
from models.common.refusals import ArtifactsMissing
from models.publishing.requests import release_again
from models.runs.old_trees import list_uninspected
from models.snapshot.reader import Snapshot
from models.tables.publishing import ReleaseTask
from models.tables.runs import Run
from tests.support.archives import file, link, tar
from tests.support.reading import published_events
from tests.support.released import (
    build_path,
    clone,
    git_index,
    make_key,
    read_folder,
    repository_path,
    store_as_first_version,
)
from tests.support.workers import drain, wait_until

pytestmark = pytest.mark.slow

COMPOSED, DECOMPOSED = "h\u00e9ros.png", "he\u0301ros.png"


@pytest.fixture
def database():
    return "sqlite"


def pack(files, links=()):
    return tar(
        *(file(f"implementation/{name}", data, mode=0o755) for name, data in files.items()),
        *(link(f"implementation/{name}", target) for name, target in dict(links).items()),
    )


def test_the_clone_has_what_the_runs_git_tracked_and_the_rest_is_named(publish, settings, tmp_path):
    key, trace = make_key(), tmp_path / "ran"
    kept = {
        ".gitignore": b"lib/\ndist/\n.*rc\n.env\n",
        "src/lib/engine.js": b"run()",
        ".tcab/packages/p/dist/index.js": b"seeded()",
        "notes.txt": "é\r\n".encode("utf-16"),
    }
    tracked = [*kept, COMPOSED, ".env", ".netrc"]
    others = {
        ".gitattributes": b"*.txt working-tree-encoding=UTF-16",
        DECOMPOSED: b"hero",
        ".env": f"KEY={key}".encode(),
        ".netrc": b"machine example.org",
        "src/lib/scratch.js": b"",
        ".git/index": git_index(tmp_path / "model", tracked),
        ".git/config": f"[core]\nfsmonitor = touch {trace}\n".encode(),
    } | {f"lib/{number}.js": b"" for number in range(9)}

    run, task = publish(files=pack(kept | others))

    cloned = clone(repository_path(settings, run), tmp_path / "clone")
    assert cloned.pop(".gitattributes").startswith(others[".gitattributes"])
    assert cloned == kept | {COMPOSED: b"hero", ".env": b"KEY=[REDACTED]"}
    assert os.access(tmp_path / "clone/src/lib/engine.js", os.X_OK)
    assert [each.path for each in task.report.withheld] == [".netrc"]
    notes = "\n".join(task.report.notes)
    assert "track them: lib/ (9 files), src/lib/scratch.js." in notes
    assert "working-tree-encoding" in notes
    assert "no build to play" in notes
    assert not trace.exists()


def test_links_work_in_the_clone_and_the_build_and_release_nothing_more(
    publish, settings, tmp_path
):
    key = make_key()
    files = {
        ".gitignore": b"dist\nprivate\n",
        "AGENTS.md": b"Rules",
        "assets/a.js": f"use('{key}')".encode(),
        "private/notes": b"unreleased",
        ".netrc": b"unreleased",
        "dist/index.html": b"",
    }
    kept = {"CLAUDE.md": f"{key}/../AGENTS.md", "public/assets": "../assets"}
    withheld = {"to-notes": "private/notes", "to-netrc": ".netrc", ".gitmodules": "AGENTS.md"}
    in_build = {"assets": "../public/assets", "netrc": "../.netrc", "notes": "../private/notes"}
    in_build[key] = "index.html"
    others = {f"dist/{name}": target for name, target in in_build.items()}
    others |= {key: "AGENTS.md", "log": "../raw.jsonl"}

    run, task = publish(files=pack(files, kept | withheld | others))

    cloned = clone(repository_path(settings, run), tmp_path / "clone")
    assert str((tmp_path / "clone/CLAUDE.md").readlink()) == "AGENTS.md"
    assert (tmp_path / "clone/public/assets/a.js").read_bytes() == b"use('[REDACTED]')"
    built = read_folder(build_path(settings, run))
    assert built == {"index.html": b"", "assets/a.js": b"use('[REDACTED]')"}
    assert {(each.exit, each.path) for each in task.report.withheld} == {
        *(("repository", name) for name in (*withheld, ".netrc", "[REDACTED]")),
        *(("build", name) for name in ("netrc", "[REDACTED]")),
    }
    dropped = [note.split()[3] for note in task.report.notes if note.startswith("Dropped")]
    assert dropped == ["implementation/log", "implementation/dist/notes"]
    assert "unreleased" not in repr((cloned, built))
    assert key not in repr((cloned, built, task.report))


def test_a_file_that_a_link_names_as_credentials_leaves_by_no_exit(publish, settings, tmp_path):
    private = ["config/auth.json", "dist/login", ".tcab/validation/a__b.txt", "npm"]
    files = dict.fromkeys(private, b"_authToken=unreleased")
    files |= {"config/theme.json": b"{}", "dist/index.html": b"", "yarn": b"save-exact"}
    links = {".codex": "config", ".netrc": "dist/login", ".pgpass": private[2]}
    links |= {".npmrc": "npm", ".yarnrc": "yarn", "dist/config": "../config"}

    run, task = publish(files=pack(files, links))

    cloned = clone(repository_path(settings, run), tmp_path / "clone")
    assert set(private).isdisjoint(cloned)
    assert {"config/theme.json", "yarn"} <= set(cloned)
    assert set(read_folder(build_path(settings, run))) == {"index.html", "config/theme.json"}
    in_snapshot = [each.path for each in task.report.withheld if each.exit == "snapshot"]
    assert in_snapshot == [f"implementation/{private[2]}"]


@pytest.mark.parametrize("attribute", ["text eol=crlf", "ident"])
def test_no_attribute_changes_the_bytes_of_a_clone(publish, settings, tmp_path, attribute):
    script = b"#!/bin/sh\necho '$Id$'\n"

    run, task = publish(files=pack({".gitattributes": f"* {attribute}".encode(), "a.sh": script}))

    assert clone(repository_path(settings, run), tmp_path / "clone")["a.sh"] == script
    assert "same bytes as the run" in "".join(task.report.notes)


def test_no_exit_keeps_the_hash_of_a_file_that_was_redacted(publish, settings, tmp_path):
    def integrity(script):
        return b"sha512-" + b64encode(hashlib.sha512(script).digest())

    scripts = iter(lambda: f"use('{make_key()}')".encode(), None)
    script = next(each for each in scripts if set(b"+/") <= set(integrity(each)))
    stale, renewed = integrity(script), integrity(b"use('[REDACTED]')")
    named = {
        "plain.html": stale,
        "escaped.html": stale.replace(b"+", b"&#43;").replace(b"/", b"&#x2F;"),
        "boot.json": stale.replace(b"+", rb"\u002B").replace(b"/", rb"\/"),
    }
    files = {f"dist/{name}": data for name, data in (named | {"a.js": script}).items()}

    run, _ = publish(files=pack(files))

    cloned = clone(repository_path(settings, run), tmp_path / "clone")
    built = read_folder(build_path(settings, run))
    assert {cloned[f"dist/{name}"] for name in named} == {built[n] for n in named} == {renewed}


def test_a_source_that_is_all_ignored_is_not_published(publish):
    run, task = publish(files=pack({".gitignore": b"*", "a.js": b""}))

    assert (run.published, task.status) == (False, PublicationStatus.FAILED)
    assert "would be empty" in task.error


def test_an_old_tree_with_no_source_is_refused_at_the_gate(cabinet, factory):
    run_id = factory.report(state="timed_out")
    store_as_first_version(factory, run_id, {"._run1": b"", "run1/implementation/a.js": b""})
    task_id = factory.request_publish(run_id)
    drain(cabinet)
    assert "needs files in implementation/" in factory.row(ReleaseTask, task_id).error

    assert factory.run(run_id).ready
    with inspecting_old_trees(cabinet):
        wait_until(lambda: not list_uninspected(cabinet.db))

    assert not factory.run(run_id).ready
    with pytest.raises(ArtifactsMissing):
        factory.request_publish(run_id)


def test_only_an_operator_releases_more_of_a_public_run(cabinet, factory, tmp_path, monkeypatch):
    files = {f"implementation/dist/{name}": b"" for name in (DECOMPOSED, "node_modules/a.js")}
    files |= {"implementation/._a": b"", "events.jsonl": b'[{"type": "start"}]'}
    game, hollow = (factory.report(state="timed_out") for _ in range(2))
    store_as_first_version(factory, game, files)
    store_as_first_version(factory, hollow, {"events.jsonl": b""})
    with monkeypatch.context() as first_version:
        first_version.setattr("models.publishing.progress.SELECTION_VERSION", 0)
        first_version.setattr("jobs.release.staging._check_source", lambda *_: None)
        for run_id in (game, hollow):
            factory.request_publish(run_id)
        drain(cabinet)

    def public():
        run, snapshot = factory.run(game), Snapshot(cabinet.public.stream)
        [event] = published_events(snapshot, snapshot.run(snapshot.find_run(game)))
        return run.commit_id, set(read_folder(build_path(cabinet.settings, run))), event["type"]

    before = public()
    with factory.db.write() as session:
        for run in session.exec(select(Run)).all():
            release_again(session, run)
    drain(cabinet)

    assert public() == before == (before[0], {DECOMPOSED, "node_modules/a.js"}, "unreadable_lines")
    assert {task.status for task in factory.rows(ReleaseTask)} == {PublicationStatus.SUCCEEDED}
    assert (factory.run(hollow).published, list_uninspected(cabinet.db)) == (True, [])

    factory.request_publish(game)
    drain(cabinet)

    assert public()[1:] == ({COMPOSED, DECOMPOSED}, "start")
    assert "._a" not in clone(repository_path(cabinet.settings, factory.run(game)), tmp_path / "c")
