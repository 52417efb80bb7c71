"""Who may read a run's private files."""

import re
from urllib.parse import urlsplit

from starlette.requests import Request

from app.api.credentials import find_bearer
from models.accounts.accounts import find_caller
from models.cabinet import Cabinet
from models.common.refusals import Forbidden, Unauthenticated
from models.config.settings import is_localhost_or_ip
from models.database.locks import no_such_run
from models.rules.access import Caller, is_valid_file_key
from models.runs.reporting import RunFiles, find_run_files


def requested_host(request: Request) -> str:
    """Not `request.url`, which puts the server's own address in place of a malformed name."""
    return re.sub(r":[0-9]*$", "", request.headers.get("host", "")).strip("[]").lower()


def find_token_holder(cabinet: Cabinet, request: Request) -> Caller | None:
    """Cookies never count here: they ignore ports, so any page on this host could send them."""
    return find_caller(cabinet.db, find_bearer(request.headers.get("authorization")))


def require_readable_run(cabinet: Cabinet, request: Request) -> RunFiles:
    run_id = request.path_params["run_id"]
    files = find_run_files(cabinet.db, run_id)
    key = request.query_params.get("key", "")
    if not cabinet.read_policy.needs_account:
        _check_host(cabinet, request)
    elif not (files and is_valid_file_key(key, files.access_key)):
        caller = find_token_holder(cabinet, request)
        if key and caller is None:
            raise Unauthenticated(
                "This URL's key has expired or is wrong. Reload the page, or ask the API again."
            )
        reporter = cabinet.read_policy.only_reporter(caller)
        if files and reporter not in (None, files.reported_by):
            raise no_such_run(run_id)
    if files is None:
        raise no_such_run(run_id)
    return files


def _check_host(cabinet: Cabinet, request: Request) -> None:
    """A foreign site could read open files by pointing its own name at this address."""
    host = requested_host(request)
    if host != urlsplit(cabinet.links.artifacts).hostname and not is_localhost_or_ip(host):
        raise Forbidden(
            f"This service does not answer as {host}. TCAB_ARTIFACTS_PUBLIC_URL sets its name."
        )
