"""Writes the snapshot: stage what changed, switch the index, tell the site, clean up."""

import json
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from jobs.redaction.scrubber import Scrubber
from jobs.runtime.scratch import scratch_folder
from jobs.snapshot.draft import Draft
from jobs.snapshot.exposure import end_exposures
from jobs.snapshot.hook import call_hook_if_due
from jobs.snapshot.outbox import Outbox
from models import limits
from models.cabinet import Cabinet
from models.digests import sha256
from models.formats.snapshot import Index
from models.formats.snapshot_layout import DOCUMENTS_PREFIX, INDEX_KEY, MEDIA_PREFIX, encode
from models.operations import snapshot_ledger as ledger
from models.operations.leases import Lease
from models.operations.snapshot_view import Changes, View, read_changes, read_views
from models.operations.snapshots import request_rebuild, snapshot_basis


def write_snapshot(cabinet: Cabinet, scrubber: Scrubber, lease: Lease) -> bool:
    """Do the snapshot's job and finish it. Returns whether the index was switched.

    The caller renews the lease. After any error the job can simply be run again.
    """
    current, version = cabinet.public.find_versioned(INDEX_KEY) or (None, None)
    digest = None if current is None else sha256(current)
    must_switch = ledger.begin_snapshot(cabinet.db, lease, digest, snapshot_basis(cabinet))
    switched = False
    with (
        scratch_folder(cabinet.settings) as scratch,
        _view(cabinet, scratch) as (changes, views),
        Outbox(cabinet, lease, scratch, overwrite=changes.everything) as outbox,
    ):
        if changes.everything:
            _adopt_bucket(cabinet)
        if changes:
            draft = Draft(cabinet, scrubber, outbox)
            draft.stage(changes, views)
            end_exposures(cabinet, scrubber, lease, changes, scratch)
            index = draft.index()
            if switched := must_switch or _differs(current, index):
                _switch(cabinet, lease, changes, index, digest=digest, version=version)
            else:
                ledger.settle_snapshot(cabinet.db, lease, changes)
    _delete_expired(cabinet, lease)
    call_hook_if_due(cabinet, lease)
    ledger.finish_snapshot(cabinet.db, lease, changes)
    return switched


@contextmanager
def _view(cabinet: Cabinet, scratch: Path) -> Iterator[tuple[Changes, Iterator[View]]]:
    """Set the view aside in a file, so that no transaction waits for a scrub or an upload."""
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
    """After a restore the bucket holds objects of which the ledger never heard."""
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
    ledger.announce_switch(cabinet.db, lease, old=digest, new=sha256(data))
    with ledger.switching(
        cabinet.db,
        lease,
        changes,
        digest=sha256(data),
        basis=snapshot_basis(cabinet),
        calls_hook=cabinet.settings.site_deploy_hook_url is not None,
    ):
        cabinet.public.swap(
            INDEX_KEY,
            data,
            expected=version,
            content_type="application/json",
            cache_control="no-cache",
        )


def _delete_expired(cabinet: Cabinet, lease: Lease) -> None:
    while True:
        deleted = False
        try:
            with ledger.expired_keys(cabinet.db, lease) as keys:
                if not keys:
                    return
                cabinet.public.delete(keys)
                deleted = True
        except DBAPIError:
            # The lock went with the connection, so a newer snapshot may use what we deleted.
            if deleted:
                request_rebuild(cabinet.db)
            raise
