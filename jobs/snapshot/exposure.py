"""Finds replaced objects that hold a key, as when one was not known to be a key before."""

from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

from jobs.redaction.scrubber import Fate, Scrubber
from models.cabinet import Cabinet
from models.operations import snapshot_ledger as ledger
from models.operations.leases import Lease
from models.operations.snapshot_view import Changes
from models.stores.buckets import MissingObject

_READS_AT_ONCE = 8


def end_exposures(
    cabinet: Cabinet, scrubber: Scrubber, lease: Lease, changes: Changes, scratch: Path
) -> None:
    """Deny the grace period to such an object, and to all earlier ones in its place."""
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
        ledger.deny_grace(cabinet.db, lease, exposed)
