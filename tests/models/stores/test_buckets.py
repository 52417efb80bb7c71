"""One contract, for the folder and for S3."""

import fcntl
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from models.cabinet import open_artifact_bucket, open_public_bucket
from models.config.settings import Settings
from models.stores.buckets import MissingObject, StoreError, WriteConflict
from models.stores.folder_bucket import FolderBucket
from models.stores.s3_bucket import S3Bucket
from tests.support.standins.s3_gate import S3Gate

TEXT = {"content_type": "text/plain"}


def keys(bucket, prefix=""):
    return [found.key for found in bucket.list(prefix)]


def test_an_object_reads_back_every_way(bucket, tmp_path):
    key, data = "media/a b+%20/模型.bin", os.urandom(600_000)
    (tmp_path / "source").write_bytes(data)

    bucket.put(key, b"earlier", **TEXT)
    bucket.put_file(key, tmp_path / "source", **TEXT)

    assert bucket.exists(key)
    assert bucket.read(key) == b"".join(bucket.stream(key)) == data
    with bucket.local_file(key) as file:
        assert file.read() == data
    [found] = bucket.list("")
    assert (found.key, found.size) == (key, len(data))
    assert abs(found.modified_at - datetime.now(UTC)) < timedelta(minutes=30)


def test_a_range_is_cut_to_the_object(bucket):
    bucket.put("digits", b"0123456789", **TEXT)
    bucket.put("empty", b"", **TEXT)
    spans = [(2, 3), (7, None), (7, 99), (3, 0), (10, 5)]

    parts = [b"".join(bucket.stream("digits", *span)) for span in spans]

    assert parts == [b"234", b"789", b"789", b"", b""]
    assert list(bucket.stream("empty")) == []


@pytest.mark.parametrize("key", ["absent", "a", "a/b/c", "a/../a/b", "/a/b", "a\0", "n" * 300])
def test_what_is_not_an_object_is_missing(bucket, key):
    bucket.put("a/b", b"kept", **TEXT)

    assert not bucket.exists(key)
    assert bucket.find_versioned(key) is None
    with pytest.raises(MissingObject):
        bucket.read(key)
    with pytest.raises(MissingObject):
        list(bucket.stream(key))
    with pytest.raises(MissingObject), bucket.local_file(key):
        pass
    bucket.delete([key])
    assert keys(bucket) == ["a/b"]


def test_a_key_cannot_lead_out(bucket):
    with pytest.raises(StoreError, match="cannot be the key"):
        bucket.put("../outside", b"", **TEXT)


def test_listing_goes_by_prefix_in_key_order(bucket):
    stored = ["a-1", "a/b", "a/b2/c", "a/c", "ab"]
    for key in reversed(stored):
        bucket.put(key, b"", **TEXT)

    assert keys(bucket) == keys(bucket, "a") == stored
    assert keys(bucket, "a/b") == ["a/b", "a/b2/c"]
    assert keys(bucket, "a/b/") == keys(bucket, "z/") == keys(bucket, "../") == []


def test_a_swap_needs_the_current_version(bucket):
    with pytest.raises(WriteConflict):
        bucket.swap("index", b"0", expected='"unknown"', **TEXT)
    bucket.swap("index", b"1", expected=None, **TEXT)
    _, first = bucket.find_versioned("index")
    bucket.swap("index", b"2", expected=first, **TEXT)

    for stale in (None, first):
        with pytest.raises(WriteConflict):
            bucket.swap("index", b"3", expected=stale, **TEXT)
    assert bucket.read("index") == b"2"


COUNTER = """
import sys
from pathlib import Path
from models.stores.buckets import WriteConflict
from models.stores.folder_bucket import FolderBucket

bucket, wins = FolderBucket(Path(sys.argv[1])), 0
while wins < 25:
    count, version = bucket.find_versioned("count")
    try:
        bucket.swap("count", b"%d" % (int(count) + 1), expected=version, content_type="")
        wins += 1
    except WriteConflict:
        pass
"""


def test_processes_swapping_in_one_folder_lose_no_update(tmp_path):
    bucket = FolderBucket(tmp_path)
    bucket.put("count", b"0", **TEXT)

    writers = [subprocess.Popen([sys.executable, "-c", COUNTER, tmp_path]) for _ in range(4)]

    assert [writer.wait() for writer in writers] == [0] * 4
    assert bucket.read("count") == b"100"


def test_the_public_folder_holds_objects_alone(tmp_path):
    settings = Settings(data_dir=tmp_path)
    bucket = open_public_bucket(settings)

    bucket.swap("index.json", b"{}", expected=None, **TEXT)
    bucket.put("media/run-1/proof.png", b"", **TEXT)
    bucket.delete(["media/run-1/proof.png"])

    assert [path.name for path in settings.public_dir.rglob("*")] == ["snapshot", "index.json"]


def test_a_killed_writers_file_is_hidden_and_later_swept(tmp_path):
    (tmp_path / ".partial").mkdir()
    old, fresh = tmp_path / ".partial/old", tmp_path / ".partial/fresh"
    old.touch()
    fresh.touch()
    bucket = FolderBucket(tmp_path)

    with fresh.open("wb") as being_written:
        fcntl.flock(being_written, fcntl.LOCK_EX)
        bucket.put("key", b"", **TEXT)

    assert keys(bucket) == ["key"]
    assert not bucket.exists(".partial/fresh")
    assert (old.exists(), fresh.exists()) == (False, True)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(StoreError, match=r"Could not write 'key' in .*file"):
        FolderBucket(tmp_path / "file").put("key", b"", **TEXT)


def test_s3_lists_and_deletes_through_every_page(s3_server, monkeypatch):
    bucket = s3_server.open_bucket(s3_server.create_bucket())
    stored = [f"frames/{index}" for index in range(7)]
    for key in stored:
        bucket.put(key, b"", **TEXT)
    bucket._client.meta.events.register(
        "provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2)
    )
    monkeypatch.setattr("models.stores.s3_bucket.DELETE_BATCH", 3)

    assert keys(bucket) == stored
    bucket.delete(stored)
    assert keys(bucket) == []


def test_r2_settings_reach_the_bucket_with_its_headers(s3_server):
    name = s3_server.create_bucket()
    bucket = open_public_bucket(
        Settings(
            r2_bucket=name,
            r2_endpoint=s3_server.endpoint,
            r2_access_key_id=s3_server.access_key_id,
            r2_secret_access_key=s3_server.secret_access_key,
        )
    )

    bucket.put("index.json", b"{}", content_type="application/json", cache_control="no-cache")

    headers = bucket._client.head_object(Bucket=name, Key="index.json")
    assert (headers["ContentType"], headers["CacheControl"]) == ("application/json", "no-cache")


def test_a_half_configured_bucket_names_what_it_lacks():
    settings = Settings(artifacts_bucket="trees", artifacts_access_key_id="id")

    with pytest.raises(StoreError, match="ENDPOINT, TCAB_ARTIFACTS_SECRET_ACCESS_KEY"):
        open_artifact_bucket(settings)


def test_a_missing_bucket_is_not_taken_for_a_missing_object(s3_server):
    with pytest.raises(StoreError, match="Create the bucket"):
        s3_server.open_bucket("never-made").find_versioned("index.json")


def test_a_service_that_requires_content_md5_takes_a_batch_delete(s3_server):
    with S3Gate(s3_server.endpoint) as gate:
        bucket = S3Bucket(
            s3_server.create_bucket(), endpoint=gate.url, access_key_id="id", secret_access_key="s"
        )
        for key in ("kept", "one", "模型"):
            bucket.put(key, b"", **TEXT)

        bucket.delete(["one", "模型"])

        assert keys(bucket) == ["kept"]


class RefusesTheKey(BaseHTTPRequestHandler):
    """Answers as S3 does to an unknown key, which moto never does."""

    def do_PUT(self):
        body = "<Error><Code>InvalidAccessKeyId</Code><Message>{}</Message></Error>"
        self.send_response(403)
        self.end_headers()
        self.wfile.write(body.format(self.headers["Authorization"]).encode())


@contextmanager
def refusing_endpoint():
    with HTTPServer(("127.0.0.1", 0), RefusesTheKey) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


def test_a_refused_key_is_explained_and_not_quoted(tmp_path):
    (tmp_path / "empty").touch()
    with refusing_endpoint() as endpoint:
        bucket = S3Bucket("trees", endpoint=endpoint, access_key_id="my-id", secret_access_key="s")

        with pytest.raises(StoreError, match="Check the access key id") as refused:
            bucket.put_file("key", tmp_path / "empty", **TEXT)

    assert "my-id" not in str(refused.value)
