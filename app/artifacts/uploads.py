"""Takes a run's tree from its driver, as it arrives."""

from collections.abc import Iterator
from typing import BinaryIO, cast

import anyio.from_thread
import anyio.to_thread
import structlog
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from app.artifacts.access import find_token_holder
from models.cabinet import Cabinet
from models.operations.locks import no_such_run
from models.operations.runs import attach_tree, find_run_files
from models.refusals import Refusal
from models.rules.roles import Caller, require_role
from models.stores.buckets import StoreError
from models.stores.chunk_reader import ChunkReader
from models.stores.tar_reader import BadArchive, check_upload_size
from models.stores.trees import StoredTree, delete_tree, store_tree
from models.vocabulary import Role

UPLOADS_AT_ONCE = 16
SILENCE_SECONDS = 120

log = structlog.get_logger()


class Uploads:
    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        # Threads of their own, so that slow uploads never hold up a read.
        self._threads = anyio.CapacityLimiter(UPLOADS_AT_ONCE)

    async def receive(self, request: Request) -> Response:
        run_id = request.path_params["run_id"]
        caller = await anyio.to_thread.run_sync(self._admit, request, run_id)
        body = cast(BinaryIO, ChunkReader(_blocking_chunks(request)))
        stored = await anyio.to_thread.run_sync(
            self._store, run_id, body, caller, limiter=self._threads
        )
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
        if find_run_files(self._cabinet.db, run_id) is None:
            raise no_such_run(run_id)
        check_upload_size(int(request.headers.get("content-length", 0)))
        return caller

    def _store(self, run_id: str, body: BinaryIO, caller: Caller) -> StoredTree:
        stored = store_tree(self._cabinet.artifacts, body)
        try:
            unused = attach_tree(self._cabinet.db, run_id, stored, by=caller)
        except Refusal:
            # After any other error the commit may have landed, so the tree has to stay.
            self._discard(stored.key)
            raise
        if unused:
            self._discard(unused)
        return stored

    def _discard(self, key: str) -> None:
        try:
            delete_tree(self._cabinet.artifacts, key)
        except StoreError as error:
            log.warning("unused tree left in the store", key=key, cause=str(error))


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
