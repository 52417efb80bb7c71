"""What an upload leaves when its process is killed, and that a sweep spares a live one."""

import io
import os
import subprocess
import sys
from contextlib import nullcontext

import httpx
import pytest

from app.server import running
from models.common import limits
from models.common.refusals import Conflict
from models.config.settings import Bind
from models.runs import uploads
from models.stores.buckets import StoreError
from models.stores.trees import Tree, store_tree, tree_objects
from models.tables.publishing import SharedValue
from models.tables.runs import RunTree
from tests.support.reading import read_stored
from tests.support.runs import make_tar

pytestmark = pytest.mark.slow

# Uploads a tar, and waits to be killed once the named function has returned.
UPLOAD = """
import pkgutil, signal, sys
from models.cabinet import Cabinet
from models.accounts.accounts import find_caller
from models.runs.uploads import upload_tree
from models.config.settings import Settings

function, archive, run_id, token = sys.argv[1:]
owner, _, name = function.rpartition(".")
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)

def call_and_wait(*arguments, **options):
    real(*arguments, **options)
    print("waiting", flush=True)
    signal.pause()

setattr(owner, name, call_and_wait)
cabinet = Cabinet.open(Settings())
upload_tree(cabinet, run_id, open(archive, "rb"), by=find_caller(cabinet.db, token))
"""


@pytest.fixture
def store():
    return "folder"


@pytest.fixture
def overrides(store, request):
    ports = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))
    return ports | (request.getfixturevalue("s3_settings") if store == "s3" else {})


@pytest.fixture
def s3_settings(s3_server):
    return {
        "artifacts_bucket": s3_server.create_bucket(),
        "artifacts_endpoint": s3_server.endpoint,
        "artifacts_access_key_id": s3_server.access_key_id,
        "artifacts_secret_access_key": s3_server.secret_access_key,
    }


def list_stored(cabinet):
    """The names of all objects, finished or not."""
    settings = cabinet.settings
    names = {stored.key for stored in cabinet.artifacts.list("")}
    if not settings.artifacts_bucket:
        return names | {path.name for path in settings.artifacts_dir.glob(".partial/*")}
    url = f"{settings.artifacts_endpoint}/{settings.artifacts_bucket}?uploads"
    has_parts = "<UploadId>" in httpx.get(url, trust_env=False, verify=False).text
    return names | ({"a multipart upload"} if has_parts else set())


def objects_of(factory, run_id):
    return set(tree_objects(factory.row(RunTree, run_id).key))


def upload(factory, run_id, text):
    source = io.BytesIO(make_tar({"implementation/file": text}))
    return uploads.upload_tree(factory.cabinet, run_id, source, by=factory.caller("driver"))


@pytest.mark.parametrize(
    ("database", "store", "killed_after", "left_by_the_kill", "spared_while_alive", "kept"),
    [
        ("sqlite", "folder", "models.stores.packing.Packer.run", 0, True, "old"),
        ("sqlite", "folder", "shutil.copyfileobj", 1, True, "old"),
        ("sqlite", "folder", "models.runs.uploads.store_tree", 2, True, "old"),
        ("sqlite", "folder", "models.runs.uploads.attach_tree", 2, False, "new"),
        ("postgresql", "s3", "s3transfer.upload.UploadPartTask._main", 1, True, "old"),
    ],
)
def test_a_killed_upload_leaves_nothing_after_the_next_start(
    factory, overrides, tmp_path, killed_after, left_by_the_kill, spared_while_alive, kept
):
    cabinet, settings = factory.cabinet, factory.cabinet.settings
    run_id = factory.report(files={"implementation/file": "old"})
    archive, temporary = tmp_path / "run.tar", tmp_path / "tmp"
    archive.write_bytes(make_tar({"implementation/file": "new", "padding": bytes(9 * limits.MIB)}))
    temporary.mkdir()
    given = {"data_dir": settings.data_dir, "backend_database_url": settings.database_url}
    given |= {name: value for name, value in overrides.items() if not name.endswith("_bind")}
    variables = {f"TCAB_{name.upper()}": str(value) for name, value in given.items()}
    command = [sys.executable, "-c", UPLOAD, killed_after, archive, run_id, factory.token("driver")]
    environment = os.environ | variables | {"TMPDIR": str(temporary)}

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as uploader:
        try:
            assert uploader.stdout.readline().startswith(b"waiting")
            left = list_stored(cabinet)
            if spared_while_alive:
                uploads.sweep_interrupted_uploads(cabinet)
                cabinet.artifacts.discard_unfinished("trees/another.pack")
        finally:
            uploader.kill()

    assert list_stored(cabinet) == left
    assert len(left - objects_of(factory, run_id)) == left_by_the_kill
    with running(settings, workers=False):
        assert list_stored(cabinet) == objects_of(factory, run_id)
    tree = Tree.open(cabinet.artifacts, factory.row(RunTree, run_id).key)
    assert read_stored(tree, "implementation/file") == kept.encode()
    assert list(temporary.iterdir()) == []


@pytest.fixture
def sweep_before_attaching(cabinet, monkeypatch):
    def store_and_sweep(*arguments, **options):
        stored = store_tree(*arguments, **options)
        uploads.sweep_interrupted_uploads(cabinet)
        return stored

    monkeypatch.setattr(uploads, "store_tree", store_and_sweep)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_an_upload_ends_well_after_a_sweep(factory, sweep_before_attaching):
    run_id = factory.report()

    stored = upload(factory, run_id, "new")

    assert factory.row(RunTree, run_id).digest == stored.digest
    assert list_stored(factory.cabinet) == objects_of(factory, run_id)
    assert not [row for row in factory.rows(SharedValue) if row.name.startswith("trees/")]


def test_an_upload_that_lost_its_lock_to_a_sweep_is_refused(
    factory, sweep_before_attaching, monkeypatch
):
    run_id = factory.report()
    earlier = objects_of(factory, run_id)
    monkeypatch.setattr(factory.db, "try_lock", lambda _: nullcontext(True))

    with pytest.raises(Conflict, match="Send it again"):
        upload(factory, run_id, "new")

    assert list_stored(factory.cabinet) == objects_of(factory, run_id) == earlier


def test_a_sweep_finishes_a_failed_delete_and_spares_trees_it_never_heard_of(factory, monkeypatch):
    def fail(keys):
        raise StoreError("The store is down.")

    cabinet, run_id = factory.cabinet, factory.report()
    unknown = store_tree(
        cabinet.artifacts, io.BytesIO(make_tar({"implementation/file": "newer than a backup"}))
    )
    with monkeypatch.context() as outage:
        outage.setattr(cabinet.artifacts, "delete", fail)
        upload(factory, run_id, "new")
    assert len(list_stored(cabinet)) == 6

    uploads.sweep_interrupted_uploads(cabinet)

    assert list_stored(cabinet) == objects_of(factory, run_id) | set(tree_objects(unknown.key))
