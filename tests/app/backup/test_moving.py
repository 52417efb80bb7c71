"""From an embedded cabinet to PostgreSQL, S3 and the outside hosts."""

import pytest

from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from models.catalog.ingest import ingest_catalog
from models.common.enums import PublicationStatus
from models.config.settings import Settings
from models.formats.lockfile import record_reference_build
from models.publishing.requests import request_publish, request_withdrawal
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.tables.catalog import ReferenceBuild, ReferenceSheet
from models.tables.publishing import ReleaseTask
from models.tables.runs import Run
from tests.support.backups import FRAME, read_tree
from tests.support.factory import Factory
from tests.support.outside import outside_variables
from tests.support.released import queue_publish
from tests.support.runs import GAME_FILES
from tests.support.snapshots import public_objects, sync_snapshot
from tests.support.workers import drain


@pytest.fixture
def stand_ins(github, cloudflare):
    return github, cloudflare


@pytest.fixture
def outside(target, stand_ins, s3_server, wrangler, postgres_url, monkeypatch):
    variables = outside_variables(*stand_ins, s3_server, wrangler)
    monkeypatch.setenv("PATH", variables["PATH"])
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        return Settings(
            **target.model_dump(exclude_unset=True),
            backend_database_url=postgres_url,
            lease_seconds=3,
        )


@pytest.fixture
def backup(cabinet, factory, folder):
    """Of a cabinet with references, two public runs, one on its way and one that is private."""
    cabinet.public.put(FRAME, b"frame", content_type="image/png")
    checkout, url = cabinet.settings.backend_checkout, cabinet.links.build("reference")
    record_reference_build(checkout, "local", "rally", "v1.0.0", "base", url)
    ingest_catalog(cabinet)
    assert factory.rows(ReferenceBuild)
    assert factory.rows(ReferenceSheet)
    factory.review(factory.report("game"))
    factory.mark_published("game", source_repo="source:game", playable_build="build:game")
    for name in ("source/game.git", "builds/game"):
        (cabinet.settings.public_dir / name).mkdir(parents=True)
    factory.published("hung", state="hung", files=None)
    sync_snapshot(cabinet)
    queue_publish(factory, "queued", state="harness_error", files=None)
    factory.review(factory.report("private"))
    write_backup(cabinet.settings, folder)
    return folder


def test_nothing_reaches_the_internet_unasked(backup, outside, open_cabinet, stand_ins):
    restored = restore_backup(outside, backup)

    # With TCAB_ENV left at its default, the lockfile offers links to the old machine.
    moved = open_cabinet(outside.model_copy(update={"env": "local"}))
    assert restored.held == 3
    assert public_objects(moved) == {}
    assert not outside.public_dir.exists()
    assert read_tree(moved, "private") == GAME_FILES
    run = Factory(moved).run("game")
    assert (run.published, run.source_repo, run.playable_build) == (False, None, None)
    assert (run.ready, run.publication_status) == (True, PublicationStatus.FAILED)
    for _ in ("as restored", "ingested again"):
        snapshot = sync_snapshot(moved)
        assert (snapshot.index.run_count, verify_snapshot(snapshot).faults) == (0, [])
        public = b"".join(public_objects(moved).values())
        assert [text for text in (b"localhost", b"127.0.0.1", b"/frames/") if text in public] == []
        ingest_catalog(moved)
    drain(moved)
    assert [stand_in.requests for stand_in in stand_ins] == [[], []]


def test_a_retry_releases_what_was_public_or_queued(backup, outside, open_cabinet, stand_ins):
    restore_backup(outside, backup)
    moved = open_cabinet(outside)
    failed = [run.id for run in Factory(moved).rows(Run) if run.publication_status == "failed"]

    request_publish(moved.db, failed, by=Factory(moved).caller("operator-2"))
    drain(moved)

    snapshot = Snapshot(moved.public.stream)
    assert {run.id for run in snapshot.runs()} == {"game", "hung", "queued"}
    assert verify_snapshot(snapshot).faults == []
    [deployment] = stand_ins[1].of_branch("game")
    [name] = stand_ins[0].repositories
    run = Factory(moved).run("game")
    assert (run.playable_build, run.source_repo.rpartition("/")[2]) == (deployment.alias, name)


def test_a_deployments_backup_on_other_hosts_keeps_its_links_and_fakes_no_withdrawal(
    outside, open_cabinet, folder, tmp_path
):
    factory = Factory(open_cabinet(outside))
    ingest_catalog(factory.cabinet)
    factory.review(factory.report("game"))
    factory.mark_published("game", source_repo="https://source.example/game")
    task_id = request_withdrawal(
        factory.db, factory.published("gone"), "A key.", by=factory.caller()
    )
    laptop = Settings(data_dir=tmp_path / "laptop")

    write_backup(outside, folder)
    restore_backup(laptop, folder)

    restored = Factory(open_cabinet(laptop))
    assert restored.row(Run, "game") == factory.row(Run, "game")
    assert restored.row(ReleaseTask, task_id).status is PublicationStatus.FAILED
    assert read_tree(restored.cabinet, "game") == GAME_FILES
