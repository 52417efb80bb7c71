import shutil
import stat
import tracemalloc
from pathlib import Path

import pytest
import sqlalchemy as sa

from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from jobs.hosts.embedded import EmbeddedBuilds
from models.accounts import accounts
from models.catalog.ingest import ingest_catalog
from models.common.limits import MIB
from models.migrations import upgrade
from models.publishing import progress
from models.snapshot.reader import Snapshot
from models.tables.runs import RunReport
from tests.support.backups import FRAME, on_postgres, read_rows, read_tree
from tests.support.factory import Factory
from tests.support.released import clone, queue_publish, read_folder, repository_path
from tests.support.runs import GAME_FILES
from tests.support.tallies import stored_tallies, tallies_of_reviews
from tests.support.workers import drain

pytestmark = pytest.mark.slow

NEXT_MIGRATION = """
from alembic import op

revision, down_revision = "next", "{head}"


def upgrade():
    op.execute("CREATE TABLE tally (name TEXT PRIMARY KEY, runs INTEGER)")
    op.execute("INSERT INTO tally SELECT 'all', count(*) FROM run")
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("to_postgres", [False, True])
def test_every_row_comes_back_and_new_ones_follow(
    factory, folder, target, open_cabinet, postgres_url, to_postgres
):
    odd = {"model": "模型", "tokens": 5_000_000_000, "cost": 0.1 + 0.2, "detail": "\0\ud800\\N\t"}
    factory.published("first", finished="2026-07-01T16:00:00.000001+05:30", **odd)
    factory.review("first", by="reviewer-2", writeup="Line\r\n\\.\n\ttwo 🎮")
    factory.report("second", cost=None, files=None, secrets=["correct horse"])
    target = on_postgres(target, postgres_url) if to_postgres else target

    write_backup(factory.cabinet.settings, folder)
    restore_backup(target, folder)

    restored = open_cabinet(target)
    assert read_rows(restored.db) == read_rows(factory.db)
    assert read_tree(restored, "first") == GAME_FILES
    assert accounts.find_caller(restored.db, factory.token()).username == "operator"
    after = Factory(restored)
    after.tokens = factory.tokens
    after.review("first", by="reviewer-3")
    assert after.run(after.published()).published
    assert stored_tallies(after) == tallies_of_reviews(after) != {}


def test_links_frames_and_the_snapshot_work_after_a_restore_and_jobs_resume(
    cabinet, factory, folder, target, open_cabinet, tmp_path
):
    cabinet.public.put(FRAME, b"frame", content_type="image/png")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("A reference.")
    EmbeddedBuilds(cabinet.settings, "references").deploy(
        tmp_path / "site", branch="b", digest="1", mark="b", reuse_since=None
    )
    queue_publish(factory, "public")
    drain(cabinet)
    before = Snapshot(cabinet.public.stream).find_run("public")
    progress.begin_task(factory.db, factory.claim(queue_publish(factory, "leased")[1], 3600))

    write_backup(cabinet.settings, folder)
    restore_backup(target, folder)

    restored = open_cabinet(target)
    for host in ("source", "builds"):
        original = read_folder(cabinet.settings.public_dir / host)
        assert read_folder(target.public_dir / host) == original
    repository = repository_path(target, factory.run("public"))
    assert clone(repository, tmp_path / "clone")["README.md"] == b"# Rally\n"
    assert restored.public.read(FRAME) == b"frame"
    drain(restored)
    snapshot = Snapshot(restored.public.stream)
    assert {run.id for run in snapshot.runs()} == {"public", "leased"}
    assert snapshot.find_run("public") == before


def test_a_backup_and_its_restore_are_private(cabinet, factory, folder, target):
    factory.report()
    folder.mkdir(parents=True, mode=0o755)

    write_backup(cabinet.settings, folder)
    restore_backup(target, folder)

    paths = [folder, *folder.rglob("*"), target.data_dir]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}


@pytest.mark.parametrize("database", ["postgresql"])
def test_neither_rows_nor_trees_are_held_in_memory(factory, folder, target, postgres_url):
    for _ in range(16):
        factory.report(files=None)
    factory.report(files={"implementation/large.bin": bytes(16 * MIB)})
    with factory.db.write() as session:
        session.exec(sa.update(RunReport).values(record=sa.func.repeat("x", MIB)))

    tracemalloc.start()
    try:
        write_backup(factory.cabinet.settings, folder)
        restore_backup(on_postgres(target, postgres_url), folder)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 12 * MIB


def test_a_backup_of_an_older_schema_leaves_it_so_and_is_migrated_when_restored(
    factory, folder, target, open_cabinet, tmp_path, monkeypatch
):
    factory.report()
    with factory.db.read() as session:
        head = upgrade.find_migration(session.connection())
    scripts = shutil.copytree(Path(upgrade.__file__).parent, tmp_path / "migrations")
    (scripts / "versions/next.py").write_text(NEXT_MIGRATION.format(head=head))
    monkeypatch.setattr(upgrade, "__file__", str(scripts / "upgrade.py"))

    about = write_backup(factory.cabinet.settings, folder)
    restore_backup(target, folder)

    with factory.db.read() as session:
        assert upgrade.find_migration(session.connection()) == about.migration == head
    with open_cabinet(target).db.read() as session:
        assert session.exec(sa.text("SELECT * FROM tally")).all() == [("all", 1)]


def test_a_cabinet_that_was_only_started_counts_as_empty(factory, folder, target, open_cabinet):
    factory.published()
    started = open_cabinet(target)
    ingest_catalog(started)

    write_backup(factory.cabinet.settings, folder)
    restore_backup(target, folder)

    assert read_rows(started.db) == read_rows(factory.db)
