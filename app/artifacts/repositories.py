"""The embedded host's repositories over git's smart HTTP protocol, read-only."""

import os
import subprocess
import tempfile
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

import structlog
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from app.artifacts.files import GZIP_FORMAT, Download
from models.cabinet import Cabinet
from models.common import limits
from models.common.refusals import Forbidden, InvalidInput, NotFound, TooLarge
from models.stores.buckets import CHUNK_BYTES

SERVICE = "git-upload-pack"
GREETING = b"001e# service=git-upload-pack\n0000"
FETCH_REQUEST_BYTES = limits.MIB

log = structlog.get_logger()


def send_refs(cabinet: Cabinet, request: Request) -> Response:
    repository = require_repository(cabinet, request)
    if request.query_params.get("service") != SERVICE:
        raise Forbidden("This repository can only be cloned and fetched.")
    refs = GREETING + b"".join(_upload_pack(repository, b"", "--advertise-refs"))
    return Response(refs, media_type=f"application/x-{SERVICE}-advertisement")


async def send_pack(cabinet: Cabinet, request: Request) -> Response:
    repository = require_repository(cabinet, request)
    chunks = _upload_pack(repository, await _read_fetch_request(request))
    return await run_in_threadpool(Download, chunks, 200, {}, f"application/x-{SERVICE}-result")


def require_repository(cabinet: Cabinet, request: Request) -> Path:
    repository: Path = cabinet.settings.public_dir / "source" / f"{request.path_params['name']}.git"
    # Unlike Path.is_dir, this takes a name that is too long for an absent one.
    if not os.path.isdir(repository):  # noqa: PTH112
        raise NotFound("There is no such repository.")
    return repository


async def _read_fetch_request(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body = _within_limit(body + chunk)
    if request.headers.get("content-encoding") != "gzip":
        return body
    try:
        inflater = zlib.decompressobj(GZIP_FORMAT)
        return _within_limit(inflater.decompress(body, FETCH_REQUEST_BYTES + 1))
    except zlib.error:
        raise InvalidInput("The request's body is not gzip, as it claims.") from None


def _within_limit(body: bytes) -> bytes:
    if len(body) > FETCH_REQUEST_BYTES:
        raise TooLarge(f"A fetch request may be {FETCH_REQUEST_BYTES:,} bytes at most.")
    return body


def _upload_pack(repository: Path, wants: bytes, *options: str) -> Iterator[bytes]:
    arguments = ("upload-pack", "--strict", "--stateless-rpc", *options, str(repository))
    try:
        yield from stream_git(repository, *arguments, given=wants)
    except subprocess.CalledProcessError as error:  # git has told the client itself.
        log.warning("git upload-pack failed", repository=repository.name, status=error.returncode)


def stream_git(repository: Path, *arguments: str, given: bytes = b"") -> Generator[bytes]:
    """Yield git's output, and raise `CalledProcessError` after it if git failed."""
    # Without GIT_PROTOCOL, git speaks version 0. Version 2 would hand out any object by its id,
    # also a commit that a re-publish replaced because it held a key.
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    options = (f"--git-dir={repository}", "--literal-pathspecs", "-c", "core.bigFileThreshold=8m")
    command = ["git", *options, *arguments]
    with tempfile.TemporaryFile() as stdin:
        stdin.write(given)
        stdin.seek(0)
        with subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        ) as git:
            try:
                while git.stdout and (chunk := git.stdout.read(CHUNK_BYTES)):
                    yield chunk
                if status := git.wait():
                    raise subprocess.CalledProcessError(status, command)
            finally:
                git.kill()
