"""Each test changes the cabinet at the worst moment: just after its database was copied."""

import shutil

import pytest

from app.backup import writing
from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from models.common.refusals import Conflict
from models.publishing.requests import request_withdrawal
from models.runs.dismissal import dismiss_run, prune_runs
from models.stores.trees import delete_tree
from models.tables.runs import Run, RunTree
from tests.support.backups import read_rows, read_tree
from tests.support.factory import Factory
from tests.support.released import queue_publish, repository_path
from tests.support.runs import GAME_FILES
from tests.support.workers import drain

pytestmark = pytest.mark.slow


@pytest.fixture
def after(monkeypatch):
    """`after(name, *changes)` makes one change after each call of that step of the backup."""

    def arrange(name, *changes):
        step, left = getattr(writing, name), list(changes)

        def interleaved(*arguments):
            result = step(*arguments)
            if left:
                left.pop(0)()
            return result

        monkeypatch.setattr(writing, name, interleaved)

    return arrange


def replace_tree(factory, run_id, text):
    delete_tree(factory.cabinet.artifacts, factory.upload(run_id, {"implementation/a": text}))


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_trees_that_are_replaced_or_pruned_meanwhile_leave_no_gap_and_no_remains(
    cabinet, factory, folder, target, open_cabinet, after
):
    for run_id in ("kept", "pruned", "replaced"):
        factory.report(run_id)
    dismiss_run(factory.db, "pruned", None, by=factory.caller())

    def prune_and_replace():
        prune_runs(cabinet, ["pruned"], by=factory.caller())
        replace_tree(factory, "replaced", "third")

    after("_copy_database", lambda: replace_tree(factory, "replaced", "second"), prune_and_replace)

    assert write_backup(cabinet.settings, folder).lost == []
    restore_backup(target, folder)

    restored = open_cabinet(target)
    assert read_rows(restored.db) == read_rows(factory.db)
    assert read_tree(restored, "replaced") == {"implementation/a": "third"}
    assert read_tree(restored, "kept") == GAME_FILES
    assert len(list(restored.artifacts.list(""))) == 4


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_all_tables_are_of_one_moment(factory, folder, target, open_cabinet, after):
    factory.published()
    before = read_rows(factory.db)
    after("find_migration", factory.published)

    write_backup(factory.cabinet.settings, folder)
    restore_backup(target, folder)

    assert len(factory.rows(Run)) == 2
    assert read_rows(open_cabinet(target).db) == before


def test_a_release_is_in_the_backup_only_if_its_database_knows_of_it(
    cabinet, factory, folder, target, open_cabinet, after
):
    queue_publish(factory, "withdrawn")
    drain(cabinet)

    def withdraw():
        request_withdrawal(factory.db, "withdrawn", "It holds a key.", by=factory.caller())
        drain(cabinet)

    after("_copy_database", withdraw, lambda: (queue_publish(factory, "later"), drain(cabinet)))

    write_backup(cabinet.settings, folder)
    restore_backup(target, folder)

    assert factory.run("later").published
    runs = Factory(open_cabinet(target)).rows(Run)
    assert [(run.id, run.published) for run in runs] == [("withdrawn", False)]
    assert list(target.public_dir.glob("*/*")) == []


def test_a_repository_that_is_pushed_to_meanwhile_is_copied_again(cabinet, factory, folder, after):
    run_id, _ = queue_publish(factory)
    drain(cabinet)
    repository = repository_path(cabinet.settings, factory.run(run_id))
    shutil.rmtree(cabinet.settings.public_dir / "builds")
    after("_describe", lambda: (repository / "objects/pack/new.pack").write_bytes(b"new"))

    write_backup(cabinet.settings, folder)

    assert (folder / "public/source" / repository.name / "objects/pack/new.pack").exists()


def test_a_tree_that_the_cabinet_has_lost_is_named_and_the_rest_is_kept(
    cabinet, factory, folder, target, open_cabinet
):
    factory.report("whole")
    key = factory.row(RunTree, factory.report("damaged")).key
    delete_tree(cabinet.artifacts, key)

    assert write_backup(cabinet.settings, folder).lost == [f"damaged: its files ({key})"]
    restore_backup(target, folder)

    assert read_tree(open_cabinet(target), "whole") == GAME_FILES


def test_a_backup_that_never_catches_up_fails_and_leaves_nothing(
    factory, folder, after, monkeypatch
):
    factory.report("busy")
    monkeypatch.setattr(writing, "ROUNDS", 2)
    after(
        "_copy_database", *(lambda text=text: replace_tree(factory, "busy", text) for text in "ab")
    )

    with pytest.raises(Conflict, match="Try again later"):
        write_backup(factory.cabinet.settings, folder)

    assert list(folder.iterdir()) == []
