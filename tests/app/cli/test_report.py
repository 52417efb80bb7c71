import io
import os
import tarfile
import tracemalloc

import pytest

from app.cli.report import RunArchive
from models.common import limits
from models.common.refusals import InvalidInput
from models.stores.trees import Tree
from models.tables.runs import Run, RunSecret, RunTree
from tests.support.reading import read_stored
from tests.support.released import git_index
from tests.support.runs import GAME_FILES, make_record, write_run_folder
from tests.support.writeups import WRITEUP


def stored_tree(factory, run_id):
    return Tree.open(factory.cabinet.artifacts, factory.row(RunTree, run_id).key)


def test_files_arrive_whole_without_node_modules_or_what_symlinks_point_at(
    tcab, factory, working_dir
):
    kept = {
        **GAME_FILES,
        "implementation/art/größe 模型.bin": os.urandom(2_500_000),
        f"implementation/{'long/' * 40}empty.txt": "",
        "implementation/writeup.md": "The model's own.",
    }
    left = {f"implementation/{at}/x.js": "" for at in ("node_modules", "a/node_modules", ".git")}
    folder = write_run_folder(working_dir, make_record("run-1"), kept | left)
    (folder / "implementation/src/game.js").chmod(0o755)
    (working_dir / "private").mkdir()
    (working_dir / "private/key").write_text("private")
    (folder / "implementation/to-file").symlink_to(working_dir / "private/key")
    (folder / "implementation/to-folder").symlink_to(working_dir / "private")
    os.mkfifo(folder / "implementation/pipe")

    ran = tcab("report", folder, by="driver")

    tree = stored_tree(factory, "run-1")
    assert set(tree.files) == {*kept, "run-record.json"}
    assert all(read_stored(tree, path) == (folder / path).read_bytes() for path in kept)
    assert tree.files["implementation/src/game.js"].executable
    assert "Uploading run-1" in ran.err
    assert ran.out.splitlines()[1:] == [
        "  dropped implementation/pipe: not a regular file",
        "  dropped implementation/to-file: symbolic link that leads out of implementation/",
        "  dropped implementation/to-folder: symbolic link that leads out of implementation/",
    ]


def test_links_and_the_names_that_git_tracked_arrive(tcab, factory, working_dir):
    files = GAME_FILES | {"events.jsonl": "Killed"}
    folder = write_run_folder(working_dir, make_record("run-1"), files)
    (folder / "implementation/AGENTS.md").symlink_to("README.md")
    git_index(folder / "implementation", [])

    ran = tcab("report", folder)

    listing = stored_tree(factory, "run-1").listing
    assert listing.links == {"implementation/AGENTS.md": "implementation/README.md"}
    assert listing.tracked == {*files, *listing.links} - {"events.jsonl"}
    assert "events.jsonl: line 1 cannot be read" in ran.out


def test_repeat_changes_nothing_even_after_a_writeup_was_added_and_submitted(
    tcab, factory, working_dir
):
    folder = write_run_folder(working_dir, make_record("run-1"))
    [first] = tcab("report", folder, "--json").json
    (folder / "writeup.md").write_text(WRITEUP)
    tcab("review", "run-1", "--writeup", folder / "writeup.md")

    assert tcab("report", folder, "--json").json == [first]

    (folder / "implementation/README.md").write_text("Changed.")
    assert "CONFLICT" in tcab("report", folder, status=1).err
    assert factory.row(RunTree, "run-1").digest == first["digest"]


def test_bad_folders_are_each_named_and_the_good_one_is_stored(tcab, factory, working_dir):
    (write_run_folder(working_dir, make_record("torn")) / "run-record.json").write_text('{"id": ')
    write_run_folder(working_dir, make_record("costly", cost=-1))
    (working_dir / "empty").mkdir()
    (working_dir / "linked").mkdir()
    good = write_run_folder(working_dir, make_record("good"))
    (working_dir / "linked/run-record.json").symlink_to(good / "run-record.json")

    ran = tcab("report", "absent", "torn", "costly", "empty", "linked", "good", "--json", status=1)

    causes = [result["error"] and result["error"]["message"] for result in ran.json]
    expected = ["not a folder", "cut short", "metrics.cost", "cannot be read", "symlink"]
    assert [word in cause for word, cause in zip(expected, causes, strict=False)] == [True] * 5
    assert "torn: INVALID_INPUT" in ran.err
    assert "5 of 6 folders failed" in ran.err
    assert [(run.id, run.has_tree) for run in factory.rows(Run)] == [("good", True)]


def test_only_a_run_that_releases_files_needs_an_implementation(tcab, factory, working_dir):
    tcab("report", write_run_folder(working_dir, make_record("crashed", state="harness_error"), {}))
    ran = tcab("report", write_run_folder(working_dir, make_record("hollow"), {}), status=1)

    assert "ARTIFACTS_MISSING: The record is stored" in ran.err
    assert {run.id: run.has_tree for run in factory.rows(Run)} == {"crashed": True, "hollow": False}


def test_run_of_an_unknown_case_is_stored_with_a_warning(tcab, factory, working_dir):
    ran = tcab("report", write_run_folder(working_dir, make_record("early", case="unreleased")))

    assert "tcab ingest" in ran.err
    assert factory.run("early").has_tree


def test_refusal_that_comes_early_in_a_long_upload_is_shown(tcab, working_dir, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    files = {"implementation/big.bin": bytes(30_000_000)}

    ran = tcab("report", write_run_folder(working_dir, make_record("big"), files), status=1)

    assert "TOO_LARGE" in ran.err


def test_archive_is_streamed_in_little_memory_at_the_size_that_it_announced(tmp_path):
    with (tmp_path / "big.bin").open("wb") as file:
        file.truncate(100_000_001)
    archive = RunArchive(tmp_path)

    tracemalloc.start()
    sent = sum(map(len, archive.chunks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert sent == archive.size > 100_000_001
    assert peak < 10_000_000


@pytest.mark.parametrize("later", ["", "longer now"])
def test_file_that_changes_after_the_listing_stops_the_upload(tmp_path, later):
    (tmp_path / "log.txt").write_text("short")
    archive = RunArchive(tmp_path)
    with tarfile.open(fileobj=io.BytesIO(b"".join(archive.chunks()))) as tar:
        assert tar.extractfile("log.txt").read() == b"short"

    (tmp_path / "log.txt").write_text(later)

    with pytest.raises(InvalidInput, match="changed during the upload"):
        list(archive.chunks())


def test_secrets_are_read_from_the_named_variables(tcab, factory, working_dir, monkeypatch):
    folder = write_run_folder(working_dir, make_record("run-1"))
    monkeypatch.setenv("FIRST", "correct horse")
    monkeypatch.setenv("SECOND", "battery staple")
    names = ["--secret-env", "FIRST", "--secret-env", "SECOND"]

    refused = tcab("report", folder, *names, "--secret-env", "correct horse", status=1)
    assert factory.rows(Run) == []
    ran = tcab("report", folder, *names, by="driver")

    assert {row.value for row in factory.rows(RunSecret)} == {"correct horse", "battery staple"}
    assert "--secret-env number 3" in refused.err
    assert "horse" not in refused.err + ran.out + ran.err
