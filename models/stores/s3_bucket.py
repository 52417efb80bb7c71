"""A bucket on R2 or any other S3 service."""

import base64
import hashlib
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from models.common.limits import batched
from models.stores.buckets import (
    CHUNK_BYTES,
    MissingObject,
    StoredObject,
    StoreError,
    WriteConflict,
    check_key,
    is_key,
)

DELETE_BATCH = 1000
TRANSFER = TransferConfig(max_concurrency=4, preferred_transfer_client="classic")
# The parts of a file that has no name wait in memory.
TRANSFER.max_in_memory_upload_chunks = 4
CLIENT = Config(
    # R2 does not take the checksum trailer that boto3 sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    s3={"addressing_style": "path"},
    retries={"mode": "standard", "total_max_attempts": 4},
    connect_timeout=10,
    max_pool_connections=32,
)
ADVICE = {
    "NoSuchBucket": "Create the bucket, or correct its name.",
    "InvalidAccessKeyId": "Check the access key id.",
    "SignatureDoesNotMatch": "Check the secret access key.",
    "401": "Check the access keys.",
    "403": "Check that the access keys may read and write this bucket.",
    "429": "The service is limiting requests; try again later.",
}
ABSENT = {"NoSuchKey", "404"}
WRITE_CONFLICTS = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}

# A session takes a tenth of a second to read the description of S3, and is not safe across threads.
_session = cache(boto3.Session)
_SESSION_LOCK = threading.Lock()


class S3Bucket:
    def __init__(
        self,
        name: str,
        *,
        endpoint: str,
        access_key_id: str,
        secret_access_key: str,
        region: str | None = None,
        timeout_seconds: float = 60,
    ) -> None:
        self.name = name
        with _SESSION_LOCK:
            self._client = _session().client(
                "s3",
                endpoint_url=endpoint,
                region_name=region or "us-east-1",  # R2 takes it to mean "auto".
                aws_access_key_id=access_key_id,
                aws_secret_access_key=secret_access_key,
                config=CLIENT.merge(Config(read_timeout=timeout_seconds)),
            )
        self._client.meta.events.register("before-sign.s3.DeleteObjects", _add_content_md5)

    def put(
        self, key: str, data: bytes, *, content_type: str, cache_control: str | None = None
    ) -> None:
        check_key(key)
        with self._as_store_error("write", key):
            self._client.put_object(
                Bucket=self.name, Key=key, Body=data, **_headers(content_type, cache_control)
            )

    def put_file(
        self, key: str, path: Path, *, content_type: str, cache_control: str | None = None
    ) -> None:
        check_key(key)
        headers = _headers(content_type, cache_control)
        with self._as_store_error("write", key):
            self._client.upload_file(str(path), self.name, key, headers, Config=TRANSFER)

    def put_stream(self, key: str, file: BinaryIO, *, content_type: str) -> None:
        check_key(key)
        headers = _headers(content_type, None)
        with self._as_store_error("write", key):
            file.seek(0)
            self._client.upload_fileobj(file, self.name, key, headers, Config=TRANSFER)

    def discard_unfinished(self, key: str) -> None:
        pages = self._client.get_paginator("list_multipart_uploads")
        with self._as_store_error("abort the multipart uploads of", key):
            for page in pages.paginate(Bucket=self.name, Prefix=key):
                for upload in page.get("Uploads", []):
                    if upload["Key"] == key:
                        self._client.abort_multipart_upload(
                            Bucket=self.name, Key=key, UploadId=upload["UploadId"]
                        )

    def read(self, key: str) -> bytes:
        return self._read_versioned(key)[0]

    def exists(self, key: str) -> bool:
        try:
            with self._reading(key):
                self._client.head_object(Bucket=self.name, Key=key)
        except MissingObject:
            return False
        return True

    def stream(self, key: str, start: int = 0, length: int | None = None) -> Iterator[bytes]:
        with self._reading(key):
            if length == 0:  # HTTP has no empty range.
                self._client.head_object(Bucket=self.name, Key=key)
                return
            span = f"bytes={start}-{'' if length is None else start + length - 1}"
            try:
                answer = self._client.get_object(Bucket=self.name, Key=key, Range=span)
            except ClientError as error:
                if _code(error) == "InvalidRange":
                    return
                raise
            with closing(answer["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    @contextmanager
    def local_file(self, key: str) -> Iterator[BinaryIO]:
        # Nameless, so that a process that is killed leaves no unscrubbed tree behind.
        with tempfile.TemporaryFile() as copy:
            # Opened again, so that a failed write is not tried again when `copy` closes.
            with (
                self._as_store_error("download", key),
                open(copy.fileno(), "wb", closefd=False) as file,
            ):
                file.writelines(self.stream(key))
            copy.seek(0)
            yield copy

    def find_versioned(self, key: str) -> tuple[bytes, str] | None:
        try:
            return self._read_versioned(key)
        except MissingObject:
            return None

    def swap(
        self,
        key: str,
        data: bytes,
        *,
        expected: str | None,
        content_type: str,
        cache_control: str | None = None,
    ) -> None:
        check_key(key)
        headers = _headers(content_type, cache_control)
        headers |= {"IfNoneMatch": "*"} if expected is None else {"IfMatch": expected}
        with self._as_store_error("write", key):
            try:
                self._client.put_object(Bucket=self.name, Key=key, Body=data, **headers)
            except ClientError as error:
                if _code(error) in WRITE_CONFLICTS:
                    raise WriteConflict(key) from None
                raise

    def list(self, prefix: str) -> Iterator[StoredObject]:
        pages = self._client.get_paginator("list_objects_v2")
        with self._as_store_error("list", prefix):
            for page in pages.paginate(Bucket=self.name, Prefix=prefix):
                for found in page.get("Contents", []):
                    yield StoredObject(found["Key"], found["Size"], found["LastModified"])

    def delete(self, keys: Iterable[str]) -> None:
        for batch in batched(filter(is_key, keys), DELETE_BATCH):
            with self._as_store_error("delete", batch[0]):
                answer = self._client.delete_objects(
                    Bucket=self.name,
                    Delete={"Objects": [{"Key": key} for key in batch], "Quiet": True},
                )
            # The request succeeds even where single objects were not deleted.
            for failure in answer.get("Errors", []):
                raise self._error("delete", failure["Key"], failure["Code"])

    def _read_versioned(self, key: str) -> tuple[bytes, str]:
        with self._reading(key):
            answer = self._client.get_object(Bucket=self.name, Key=key)
            return answer["Body"].read(), answer["ETag"]

    @contextmanager
    def _reading(self, key: str) -> Iterator[None]:
        if not is_key(key):
            raise MissingObject(key)
        with self._as_store_error("read", key):
            try:
                yield
            except ClientError as error:
                if _code(error) in ABSENT:
                    raise MissingObject(key) from None
                raise

    @contextmanager
    def _as_store_error(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (ClientError, BotoCoreError, Boto3Error, OSError) as error:
            # A managed upload wraps the service's answer.
            answer = error.__context__ if isinstance(error, Boto3Error) else error
            if not isinstance(answer, ClientError):
                raise self._error(verb, key, str(error)) from None
            # The service's own message is left out, since it may quote the access key.
            status = answer.response["ResponseMetadata"]["HTTPStatusCode"]
            advice = ADVICE.get(_code(answer)) or ADVICE.get(str(status), "")
            raise self._error(verb, key, f"HTTP {status} {_code(answer)}. {advice}") from None

    def _error(self, verb: str, key: str, cause: str) -> StoreError:
        return StoreError(f"Could not {verb} {key!r} in the bucket {self.name}: {cause}".strip())


def _add_content_md5(request: AWSRequest, **_: object) -> None:
    """boto3 gives a batch delete only a CRC32, and some services refuse it without this header."""
    digest = hashlib.md5(request.data or b"", usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


def _headers(content_type: str, cache_control: str | None) -> dict[str, Any]:
    caching = {"CacheControl": cache_control} if cache_control else {}
    return {"ContentType": content_type, **caching}


def _code(error: ClientError) -> str:
    return error.response["Error"].get("Code", "")
