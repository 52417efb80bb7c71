"""The site's deploy hook. Its URL is a secret, so no log line or error may quote it."""

import http.client
import urllib.error
import urllib.request

import structlog

from models.cabinet import Cabinet
from models.clock import in_seconds
from models.operations.leases import Lease
from models.operations.snapshot_ledger import is_hook_due, record_hook

RETRY_SECONDS = 60
TIMEOUT_SECONDS = 10

log = structlog.get_logger()


def call_hook_if_due(cabinet: Cabinet, lease: Lease) -> None:
    if is_hook_due(cabinet.db):
        url = cabinet.settings.site_deploy_hook_url
        if failure := url and _post(url.get_secret_value()):
            log.warning("the site's deploy hook failed", cause=failure, retry_seconds=RETRY_SECONDS)
        record_hook(cabinet.db, lease, again_at=in_seconds(RETRY_SECONDS) if failure else None)


def _post(url: str) -> str | None:
    """Return the cause of a failure. This uses urllib because httpx logs each URL."""
    try:
        request = urllib.request.Request(url, b"", {"User-Agent": "tcab"}, method="POST")
        urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
    except urllib.error.HTTPError as error:
        with error:
            return f"HTTP {error.code}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        return type(getattr(error, "reason", error)).__name__
    return None
