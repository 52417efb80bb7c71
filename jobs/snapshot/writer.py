"""Writes the snapshot: stages what changed, switches the index, tells the site and cleans up."""

import http.client
import json
import pickle
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import compress
from pathlib import Path

import structlog
from sqlalchemy.exc import DBAPIError

from jobs.redaction.scrubber import Fate, Scrubber
from jobs.scratch import scratch_folder
from jobs.snapshot.builder import SnapshotBuilder, Uploader
from models.accounts.accounts import has_accounts
from models.cabinet import Cabinet
from models.common import limits
from models.common.clock import in_seconds
from models.common.digests import sha256
from models.job_queue import Lease, LeaseLost, lock_job
from models.snapshot import ledger
from models.snapshot.contents import Changes, View, read_changes, read_views
from models.snapshot.deploy_hook import Budget, is_hook_due, record_hook_call, record_hook_failure
from models.snapshot.documents import DOCUMENTS_PREFIX, INDEX_KEY, MEDIA_PREFIX, Index, encode
from models.snapshot.reader import BrokenSnapshot, Snapshot
from models.snapshot.schedule import request_rebuild, snapshot_basis
from models.stores.buckets import MissingObject

_READS_AT_ONCE = 8


log = structlog.get_logger()


def write_snapshot(cabinet: Cabinet, scrubber: Scrubber, lease: Lease) -> bool:
    """Do the snapshot's job and finish it. Returns whether the index was switched.

    The caller renews the lease. After any error the job can simply be run again.
    """
    current, version = cabinet.public.find_versioned(INDEX_KEY) or (None, None)
    if current and _is_awaiting_restore(cabinet):
        ledger.skip_snapshot(cabinet.db, lease)
        return False
    digest = None if current is None else sha256(current)
    must_switch = ledger.begin_snapshot(cabinet.db, lease, digest, snapshot_basis(cabinet))
    switched = False
    with (
        scratch_folder(cabinet.settings) as scratch,
        _spool_views(cabinet, scratch) as (changes, views),
        Uploader(cabinet, lease, scratch, overwrite=changes.everything) as uploader,
    ):
        if changes.everything:
            _adopt_bucket(cabinet)
        if changes:
            builder = SnapshotBuilder(cabinet, scrubber, uploader)
            builder.stage(changes, views)
            _expire_objects_with_secrets(cabinet, scrubber, lease, changes, scratch)
            index = builder.index()
            if switched := must_switch or _differs(current, index):
                _switch(cabinet, lease, changes, index, digest=digest, version=version)
            else:
                ledger.settle_snapshot(cabinet.db, lease, changes)
    call_hook_if_due(cabinet, lease)
    _delete_expired(cabinet, lease)
    ledger.finish_snapshot(cabinet.db, lease, changes)
    return switched


def _is_awaiting_restore(cabinet: Cabinet) -> bool:
    """Tell whether a cabinet with no account has found a snapshot that shows runs.

    Its database was lost, and a restore learns from that snapshot what was withdrawn since.
    """
    try:
        return not has_accounts(cabinet.db) and Snapshot(cabinet.public.stream).index.run_count > 0
    except BrokenSnapshot:
        return False


@contextmanager
def _spool_views(cabinet: Cabinet, scratch: Path) -> Iterator[tuple[Changes, Iterator[View]]]:
    """Read what changed into a file, so that no transaction stays open during the uploads."""
    with tempfile.SpooledTemporaryFile(16 * limits.MIB, dir=str(scratch)) as spool:
        count = 0
        with cabinet.db.read() as session:
            changes = read_changes(session)
            for view in read_views(session, changes):
                pickle.dump(view, spool)
                count += 1
        spool.seek(0)
        yield changes, (pickle.load(spool) for _ in range(count))


def _adopt_bucket(cabinet: Cabinet) -> None:
    """Enter the bucket's objects in the ledger, which may not know them after a restore."""
    for prefix in (DOCUMENTS_PREFIX, MEDIA_PREFIX):
        keys = (stored.key for stored in cabinet.public.list(prefix))
        ledger.adopt_objects(cabinet.db, keys, abandoned=False)


def _differs(current: bytes | None, index: Index) -> bool:
    return current is None or json.loads(current)["snapshotId"] != index.snapshot_id


def _switch(
    cabinet: Cabinet,
    lease: Lease,
    changes: Changes,
    index: Index,
    *,
    digest: str | None,
    version: str | None,
) -> None:
    data = encode(index.model_dump(mode="json"))
    ledger.record_pending_switch(cabinet.db, lease, old=digest, new=sha256(data))
    # If this writer stalls here and loses its job, the next one switches too, and this then fails.
    cabinet.public.swap(
        INDEX_KEY, data, expected=version, content_type="application/json", cache_control="no-cache"
    )
    ledger.record_switch(
        cabinet.db,
        lease,
        changes,
        digest=sha256(data),
        basis=snapshot_basis(cabinet),
        calls_hook=cabinet.settings.site_deploy_hook_url is not None,
    )


def _delete_expired(cabinet: Cabinet, lease: Lease) -> None:
    while keys := ledger.find_expired(cabinet.db, lease):
        try:
            cabinet.public.delete(keys)
        finally:
            _mend_if_overtaken(cabinet, lease)
        ledger.record_deleted(cabinet.db, lease, keys)


def _mend_if_overtaken(cabinet: Cabinet, lease: Lease) -> None:
    """If another writer took the job meanwhile, its snapshot may use what this one deleted."""
    try:
        with cabinet.db.write() as session:
            lock_job(session, lease)
    except (LeaseLost, DBAPIError):
        request_rebuild(cabinet.db)
        raise


def _expire_objects_with_secrets(
    cabinet: Cabinet, scrubber: Scrubber, lease: Lease, changes: Changes, scratch: Path
) -> None:
    """Skip the grace period for each slot in which a replaced object holds a secret."""
    replaced = ledger.find_replaced(cabinet.db, changes)

    def holds_key(key: str) -> bool:
        copy = scratch / "replaced" / key
        try:
            with cabinet.public.local_file(key) as source:
                return scrubber.scrub_file(key, source, copy).fate is not Fate.CLEAN
        except MissingObject:
            return False
        finally:
            copy.unlink(missing_ok=True)

    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        exposed = set(compress(replaced.values(), pool.map(holds_key, replaced)))
    if exposed:
        ledger.end_grace_period(cabinet.db, lease, exposed)


def call_hook_if_due(cabinet: Cabinet, lease: Lease) -> None:
    settings = cabinet.settings
    if is_hook_due(cabinet.db):
        url, retry_seconds = settings.site_deploy_hook_url, settings.timeout_seconds
        if failure := url and _post(url.get_secret_value(), settings.lease_seconds / 3):
            log.warning("the site's deploy hook failed", cause=failure, retry_seconds=retry_seconds)
            record_hook_failure(cabinet.db, lease, again_at=in_seconds(retry_seconds))
        else:
            spacing = timedelta(seconds=settings.site_deploy_spacing_seconds)
            record_hook_call(cabinet.db, lease, Budget(spacing))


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
