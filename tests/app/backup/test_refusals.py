import shutil

import pytest

from app.backup import copying
from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from models.common.refusals import Conflict, InvalidInput, NotFound
from tests.support.backups import on_postgres, read_rows, read_tree
from tests.support.runs import GAME_FILES


@pytest.fixture
def backup(factory, folder):
    factory.published("first")
    write_backup(factory.cabinet.settings, folder)
    return folder


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def remove(path):
    path.unlink()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("damage", [flip_a_byte, cut_short, remove])
def test_any_file_that_is_altered_cut_or_missing_is_refused_by_name(
    backup, target, tmp_path, damage, subtests
):
    files = [path.relative_to(backup) for path in backup.rglob("*") if path.is_file()]
    assert len(files) == 6

    for file in files:
        with subtests.test(str(file)):
            copy = shutil.copytree(backup, tmp_path / "copy", dirs_exist_ok=True)
            damage(copy / file)
            with pytest.raises(InvalidInput) as refusal:
                restore_backup(target, copy)
            said = " ".join([refusal.value.message, *refusal.value.details])
            assert file.name in said or (file.stem == "files" and "not sealed" in said)

    assert not target.data_dir.exists()


def test_a_cabinet_with_runs_is_left_as_it_is(backup, factory):
    factory.report("newer")
    before = read_rows(factory.db)

    with pytest.raises(Conflict, match="has runs or accounts"):
        restore_backup(factory.cabinet.settings, backup)

    assert read_rows(factory.db) == before


@pytest.mark.parametrize("to_postgres", [False, True])
def test_an_interrupted_restore_can_be_run_again(
    backup, factory, target, open_cabinet, postgres_url, to_postgres, monkeypatch
):
    target = on_postgres(target, postgres_url) if to_postgres else target
    read = copying._read

    def interrupted(source, table, names):
        yield from read(source, table, names)
        if table.name == "review":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(copying, "_read", interrupted)
        with pytest.raises(KeyboardInterrupt):
            restore_backup(target, backup)
    restored = open_cabinet(target)
    assert not any(read_rows(restored.db).values())

    restore_backup(target, backup)

    assert read_rows(restored.db) == read_rows(factory.db)
    assert read_tree(restored, "first") == GAME_FILES


def test_a_backup_never_overwrites_another_or_lies_in_public(backup, settings):
    before = sorted(backup.rglob("*"))

    with pytest.raises(Conflict, match="not empty"):
        write_backup(settings, backup)
    with pytest.raises(Conflict, match="public folder"):
        write_backup(settings, settings.public_dir / "snapshot/backup")

    assert sorted(backup.rglob("*")) == before


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_wrong_settings_give_no_empty_backup(target, folder, database, request):
    if database == "postgresql":
        target = on_postgres(target, request.getfixturevalue("postgres_url"))

    with pytest.raises(NotFound, match="no cabinet"):
        write_backup(target, folder)

    assert not target.data_dir.exists()
