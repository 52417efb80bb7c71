"""Takes the batches of runs that `tcab import` sends."""

from functools import partial

import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response

from app.artifacts.run_files import find_token_holder, open_body
from jobs.redaction.scrubber import POLICY_VERSION, open_scrubber
from models.cabinet import Cabinet
from models.common.enums import Role
from models.rules.access import Caller, require_role
from models.runs.importing import BatchEntry, finish_import, import_batch
from models.snapshot.documents import encode
from models.stores.tar_reader import check_upload_size


async def receive_import(cabinet: Cabinet, request: Request) -> Response:
    """With `?dryRun` nothing is stored, and `?more` says that another batch follows."""
    caller = await anyio.to_thread.run_sync(_check_import, cabinet, request)
    store = partial(
        import_batch,
        cabinet,
        open_body(request),
        by=caller,
        dry_run="dryRun" in request.query_params,
        holds_secret=open_scrubber(cabinet.settings).holds_secret,
        policy_version=POLICY_VERSION,
    )
    result = await anyio.to_thread.run_sync(store)
    if request.query_params.keys().isdisjoint(["dryRun", "more"]):
        await anyio.to_thread.run_sync(finish_import, cabinet.db)
    answer = {
        "runs": list(map(_describe, result.entries)),
        "authors": [
            {"author": each.author, "displayName": each.display_name, "username": each.username}
            for each in result.authors
        ],
    }
    return Response(encode(answer), media_type="application/json")


def _check_import(cabinet: Cabinet, request: Request) -> Caller:
    caller = require_role(find_token_holder(cabinet, request), Role.OPERATOR)
    check_upload_size(int(request.headers.get("content-length", 0)))
    cabinet.db.check_room()
    return caller


def _describe(entry: BatchEntry) -> dict[str, object]:
    error = entry.refusal and {"message": entry.refusal.message, **entry.refusal.extensions}
    return {"outcome": entry.outcome, "error": error}
