"""Takes a run's tree from its driver, as it arrives."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, cast

import anyio.from_thread
import anyio.to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from app.artifacts.access import find_token_holder
from models.cabinet import Cabinet
from models.common.enums import Role
from models.common.refusals import Forbidden
from models.database.locks import no_such_run
from models.rules.access import Caller, may_report, require_role
from models.runs.reporting import find_run_files
from models.runs.uploads import upload_tree
from models.stores.chunk_reader import ChunkReader
from models.stores.tar_reader import BadArchive, check_upload_size

UPLOADS_AT_ONCE = 16
SILENCE_SECONDS = 120


class Uploads:
    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        # Threads of their own, so that slow uploads never hold up a read.
        self._threads = anyio.CapacityLimiter(UPLOADS_AT_ONCE)

    async def receive(self, request: Request) -> Response:
        run_id = request.path_params["run_id"]
        caller = await anyio.to_thread.run_sync(self._admit, request, run_id)
        body = cast(BinaryIO, ChunkReader(_blocking_chunks(request)))
        upload = partial(upload_tree, self._cabinet, run_id, body, by=caller)
        stored = await anyio.to_thread.run_sync(upload, limiter=self._threads)
        summary = {
            "digest": stored.digest,
            "fileCount": stored.file_count,
            "size": stored.size,
            "dropped": [entry._asdict() for entry in stored.dropped],
        }
        return JSONResponse(summary, status_code=201)

    def _admit(self, request: Request, run_id: str) -> Caller:
        """All that can be refused before the body is read."""
        caller = require_role(find_token_holder(self._cabinet, request), Role.DRIVER)
        files = find_run_files(self._cabinet.db, run_id)
        if files is None:
            raise no_such_run(run_id)
        if not may_report(caller, reported_by=files.reported_by):
            raise Forbidden(
                f"Another account reported run {run_id}. Upload with its token, or an operator's."
            )
        check_upload_size(int(request.headers.get("content-length", 0)))
        return caller


def _blocking_chunks(request: Request) -> Iterator[bytes]:
    """The request's body, for code in a worker thread."""
    chunks = request.stream()

    async def next_chunk() -> bytes:
        try:
            with anyio.fail_after(SILENCE_SECONDS):
                return await anext(chunks, b"")
        except (ClientDisconnect, TimeoutError):
            raise BadArchive("The upload stopped before its end. Send it again.") from None

    return iter(lambda: anyio.from_thread.run(next_chunk), b"")
