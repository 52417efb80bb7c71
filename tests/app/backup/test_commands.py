import pytest

from models.stores.trees import delete_tree
from models.tables.runs import RunTree
from tests.support.backups import read_rows

pytestmark = pytest.mark.slow


@pytest.fixture
def back_up(command, settings, monkeypatch):
    """Runs `tcab backup` with the cabinet's settings. Other commands get an empty cabinet's."""

    def run(*arguments, url=settings.database_url, **options):
        with monkeypatch.context() as patch:
            patch.setenv("TCAB_BACKEND_DATABASE_URL", url)
            return command("backup", *arguments, **options)

    return run


def test_a_backup_is_made_checked_and_restored_once(
    back_up,
    command,
    factory,
    target,
    open_cabinet,
    monkeypatch,
):
    factory.published()

    assert "Runs: 1." in back_up("my backup").out
    monkeypatch.setenv("TCAB_DATA_DIR", str(target.data_dir))
    assert "is sound" in command("restore", "my backup", "--check").out
    assert not target.data_dir.exists()
    assert "Restored. Runs: 1." in command("restore", "my backup").out

    assert read_rows(open_cabinet(target).db) == read_rows(factory.db)
    assert "CONFLICT" in command("restore", "my backup", status=1).err
    assert "is no backup" in command("restore", "elsewhere", status=1).err


def test_each_result_comes_as_json(back_up, command, factory, target, monkeypatch):
    factory.report("run-1")

    made = back_up("backup", "--json").json
    monkeypatch.setenv("TCAB_DATA_DIR", str(target.data_dir))

    assert (made["folder"], made["runs"], made["lost"]) == ("backup", 1, [])
    assert command("restore", "backup", "--check", "--json").json == made
    restored = command("restore", "backup", "--json").json
    assert (restored["runs"], restored["heldRuns"], restored["newHosts"]) == (1, 0, False)


def test_lost_files_and_a_dead_database_end_with_status_1(back_up, factory, dead_url):
    delete_tree(factory.cabinet.artifacts, factory.row(RunTree, factory.report("damaged")).key)
    dead = dead_url.replace("http://", "postgresql://tcab@") + "/tcab"

    assert "damaged: its files" in back_up("first", status=1).err
    assert "The database failed" in back_up("second", url=dead, status=1).err
