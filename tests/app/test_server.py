"""The embedded server minds its folder: a second server, a deleted folder and a full disk."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest
import sqlalchemy as sa

from app.server import running
from models.common.enums import PublicationStatus
from models.common.limits import MIB
from models.common.refusals import Conflict, Unavailable
from models.config.settings import Bind
from models.database.folder import RESERVE_BYTES, WORKING_BYTES
from models.snapshot.reader import Snapshot
from models.stores.buckets import StoreError
from models.tables.publishing import ReleaseTask, SharedValue
from models.tables.runs import Run
from resolvers.engine.errors import explain_exception
from tests.support.disks import fill_disk, small_disk
from tests.support.operations import REPORT
from tests.support.runs import GAME_FILES, make_record, make_tar
from tests.support.workers import drain, wait_until

pytestmark = pytest.mark.slow

SPARE_BYTES = 8 * MIB
RESERVE = "cabinet.sqlite3.reserve"
ANY_PORT = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "disk").mkdir()
    with small_disk(tmp_path / "disk", RESERVE_BYTES + WORKING_BYTES + SPARE_BYTES):
        yield tmp_path / "disk/data"


@pytest.fixture
def database_url(folder, sqlite_template):
    folder.mkdir()
    return f"sqlite:///{shutil.copy(sqlite_template, folder)}"


@pytest.fixture
def overrides(folder):
    return {"data_dir": folder, "lease_seconds": 3, "snapshot_coalesce_ms": 0}


def upload(served, factory, run_id):
    url = f"{served.links.artifacts}/runs/{run_id}/artifacts"
    headers = {"Authorization": f"Bearer {factory.token('driver')}"}
    return httpx.post(url, content=make_tar(GAME_FILES), headers=headers)


def test_a_second_server_on_the_folder_is_refused_until_the_first_stops(settings, folder):
    settings = settings.model_copy(update=ANY_PORT)

    with running(settings, workers=False) as first:
        with pytest.raises(Conflict, match=f"is using {folder}"), running(first.settings):
            pass
        assert httpx.get(f"{first.links.console}/readyz").status_code == 200

    with running(settings, workers=False) as next_one:
        assert httpx.get(f"{next_one.links.console}/readyz").status_code == 200


def replace_by_a_copy(folder):
    shutil.copytree(folder.rename(folder.with_name("old")), folder, ignore=lambda *_: [RESERVE])


@pytest.mark.parametrize(
    "mishap",
    [shutil.rmtree, replace_by_a_copy, lambda folder: (folder / "cabinet.sqlite3-wal").unlink()],
    ids=["deleted", "replaced", "log deleted"],
)
def test_a_lost_database_fails_readiness_and_acknowledges_no_write(
    served, api_as, factory, folder, mishap
):
    run_id, operator = factory.report(files=None), api_as()
    assert operator.http.get("/readyz").status_code == 200

    mishap(folder)

    ready = operator.http.get("/readyz")
    assert (ready.status_code, "was deleted or replaced" in ready.text) == (503, True)
    dismiss = "mutation ($id: ID!) { dismissRun(runId: $id) { id } }"
    for refusal in (
        operator.refusal(REPORT, record=make_record()),
        operator.refusal(dismiss, id=run_id),
    ):
        assert (refusal["code"], refusal["message"]) == ("UNAVAILABLE", ready.text)
    assert upload(served, factory, run_id).status_code == 503


def test_a_write_during_which_the_folder_goes_is_not_acknowledged(served, folder):
    def write():
        with served.db.write() as session:
            session.add(SharedValue(name="lost", value=""))
            shutil.rmtree(folder)

    with pytest.raises(Unavailable):
        write()


def test_no_empty_database_takes_the_place_of_a_deleted_one(served, folder):
    (folder / "cabinet.sqlite3").unlink()
    served.db.engine.dispose()

    with pytest.raises(Unavailable), served.db.read() as session:
        session.scalar(sa.select(1))

    assert not (folder / "cabinet.sqlite3").exists()


def test_a_full_disk_refuses_new_work_by_name_until_there_is_room(served, api_as, factory, folder):
    run_id, driver = factory.report(files=None), api_as("driver")

    fill_disk(folder.with_name("filler"))

    ready = driver.http.get("/readyz")
    assert (ready.status_code, f"The disk that holds {folder} is full" in ready.text) == (503, True)
    assert driver.refusal(REPORT, record=make_record())["message"] == ready.text
    assert upload(served, factory, run_id).json()["errors"][0]["message"] == ready.text
    assert [(run.id, run.has_tree) for run in factory.rows(Run)] == [(run_id, False)]

    folder.with_name("filler").unlink()
    assert driver.http.get("/readyz").status_code == 200
    assert upload(served, factory, run_id).status_code == 201


def test_pruning_works_on_a_full_disk_and_the_reserve_comes_back(tcab, api, factory, folder):
    factory.token()
    factory.report("large", files={"noise": os.urandom(2 * MIB)})
    filler = folder.with_name("filler")
    fill_disk(filler)

    tcab("dismiss", "large")
    assert tcab("prune", "--yes", "--json").json["pruned"] == ["large"]

    assert list(factory.cabinet.artifacts.list("")) == []
    assert (folder / RESERVE).stat().st_size < RESERVE_BYTES
    os.truncate(filler, max(0, filler.stat().st_size - WORKING_BYTES))
    assert api.http.get("/readyz").status_code == 200
    assert (folder / RESERVE).stat().st_size == RESERVE_BYTES


def list_released(settings):
    return [*settings.public_dir.glob("source/*"), *settings.public_dir.glob("builds/*")]


def test_a_server_starts_on_a_full_disk_and_withdraws_a_run(
    command, factory, settings, folder, monkeypatch
):
    settings = settings.model_copy(update=ANY_PORT)
    for run_id in ("withdrawn", "waiting"):
        factory.review(factory.report(run_id))
    factory.request_publish("withdrawn")
    drain(factory.cabinet)
    waiting = factory.request_publish("waiting")
    with running(settings, workers=False):
        assert len(list_released(settings)) == 2
    factory.db.close()
    fill_disk(folder.with_name("filler"))

    with running(settings) as served:
        assert "is full" in wait_until(lambda: factory.row(ReleaseTask, waiting).error)
        fill_disk(folder.with_name("filler"))
        monkeypatch.setenv("TCAB_BACKEND_URL", served.links.console)
        monkeypatch.setenv("TCAB_TOKEN", factory.token())
        command("withdraw", "withdrawn", "--reason", "A mistake.")

    assert list_released(settings) == []
    assert Snapshot(factory.cabinet.public.stream).index.run_count == 0
    assert factory.row(ReleaseTask, waiting).status is PublicationStatus.QUEUED


def overfill_a_database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (pages)")


def overfill_a_store():
    raise StoreError("Could not write.") from OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("overfill", [overfill_a_database, overfill_a_store])
def test_a_write_that_itself_fills_the_disk_names_it(overfill):
    with pytest.raises((sqlite3.Error, StoreError)) as raised:
        overfill()

    error = explain_exception(raised.value)

    assert ("disk is full" in error.message, error.extensions["status"]) == (True, 503)
