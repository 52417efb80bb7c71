"""The one mapping from exceptions to what a client is told."""

import sqlite3
import uuid

import psycopg
import sqlalchemy as sa
import structlog
from graphql import GraphQLError

from models.common import limits
from models.common.disk import is_disk_full
from models.common.refusals import InvalidInput, Refusal, TooLarge, Unavailable, shortened
from models.stores.buckets import StoreError
from resolvers.engine.budget import AnswerTooLarge

log = structlog.get_logger()

_OUTAGES = (
    sa.exc.OperationalError,
    sa.exc.TimeoutError,
    psycopg.OperationalError,
    sqlite3.OperationalError,
    StoreError,
)


class Locked(Unavailable):
    def __init__(
        self, message: str = "Other work has locked what this request changes. Try again."
    ) -> None:
        super().__init__(message)


def is_lock_timeout(error: GraphQLError) -> bool:
    cause = getattr(error.original_error, "orig", None)
    return isinstance(cause, psycopg.errors.LockNotAvailable)


def explain(error: GraphQLError) -> None:
    """Give the error its `code` and `status`. An unexpected one is logged, and shows only an id."""
    if not {"code", "status"} <= (error.extensions or {}).keys():
        _classify(error)
    # A refusal may quote its request, and must not grow with it.
    error.message = shortened(error.message, limits.ERROR_CHARACTERS)
    if error.extensions and (details := error.extensions.get("details")):
        error.extensions = error.extensions | {"details": _listed(details)}


def _classify(error: GraphQLError) -> None:
    cause = error.original_error
    if isinstance(cause, AnswerTooLarge | psycopg.errors.ProgramLimitExceeded):
        cause = TooLarge(
            f"The answer is larger than {limits.ANSWER_BYTES:,} bytes. "
            "Ask for a smaller page, or for fewer fields."
        )
    elif isinstance(cause, TimeoutError | psycopg.errors.QueryCanceled):
        cause = TooLarge(f"The query ran for more than {limits.QUERY_SECONDS} seconds.")
    elif is_lock_timeout(error):
        cause = Locked()
    elif cause is None or isinstance(cause, GraphQLError):
        cause = InvalidInput(error.message)
    if isinstance(cause, Refusal):
        error.message, error.extensions = cause.message, cause.extensions
        return
    error_id = uuid.uuid4().hex[:12]
    if isinstance(cause, _OUTAGES):  # Every request fails alike, so one line will do for each.
        log.error("request_failed", error_id=error_id, cause=repr(getattr(cause, "orig", cause)))
    else:
        log.error("request_failed", error_id=error_id, exc_info=cause)
    code, status = "UNAVAILABLE", 503
    if is_disk_full(cause):
        said = "The server's disk is full. Free space in its TCAB_DATA_DIR and TMPDIR."
    elif isinstance(cause, _OUTAGES):
        said = "A store did not answer. Try again."
    else:
        said, code, status = "Something went wrong on our side.", "INTERNAL", 500
    error.message = f"{said} The server's log has error {error_id}."
    error.extensions = {"code": code, "status": status, "id": error_id}


def explain_exception(exception: Exception) -> GraphQLError:
    error = GraphQLError(str(exception), original_error=exception)
    explain(error)
    return error


def note_committed(error: GraphQLError, keys: list[str]) -> None:
    """Name the mutations that took effect, since an error usually means that none did."""
    error.message += f" Before this error, the request carried out: {', '.join(keys)}."
    error.extensions = {**(error.extensions or {}), "committed": keys}


def _listed(details: list[str]) -> list[str]:
    if (left := len(details) - limits.ERROR_DETAILS) > 1:
        details = [*details[: limits.ERROR_DETAILS], f"and {left:,} more"]
    return [shortened(each, limits.ERROR_CHARACTERS) for each in details]
