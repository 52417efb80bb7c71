"""The site's deploy hook. Its URL is a secret, so no log line or error may quote it."""

import http.client
import urllib.error
import urllib.request

import structlog

from models.cabinet import Cabinet
from models.clock import in_seconds
from models.operations.leases import Lease
from models.operations.snapshot_ledger import is_hook_due, record_hook

log = structlog.get_logger()


def call_hook_if_due(cabinet: Cabinet, lease: Lease) -> None:
    settings = cabinet.settings
    if is_hook_due(cabinet.db):
        url, retry_seconds = settings.site_deploy_hook_url, settings.patience_seconds
        if failure := url and _post(url.get_secret_value(), settings.lease_seconds / 3):
            log.warning("the site's deploy hook failed", cause=failure, retry_seconds=retry_seconds)
        record_hook(cabinet.db, lease, again_at=in_seconds(retry_seconds) if failure else None)


def _post(url: str, timeout_seconds: float) -> str | None:
    """Return the cause of a failure. This uses urllib because httpx logs each URL."""
    try:
        request = urllib.request.Request(url, b"", {"User-Agent": "tcab"}, method="POST")
        urllib.request.urlopen(request, timeout=timeout_seconds).close()
    except urllib.error.HTTPError as error:
        with error:
            return f"HTTP {error.code}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        return type(getattr(error, "reason", error)).__name__
    return None
