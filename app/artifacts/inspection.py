"""Lends the scrubber to the inspection of trees, so that a reviewer learns what it will change."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy.exc import OperationalError

from jobs.redaction.scrubber import open_scrubber
from models.cabinet import Cabinet
from models.common.refusals import Refusal
from models.publishing.run_secrets import read_secrets
from models.runs.old_trees import inspect_stored_tree, list_uninspected
from models.stores.buckets import StoreError
from models.stores.inspection import FateFinder

log = structlog.get_logger()


def open_fate_finder(cabinet: Cabinet, run_id: str) -> FateFinder:
    scrubber = open_scrubber(cabinet.settings).knowing(read_secrets(cabinet.db, run_id))
    return lambda path, source, aliases: scrubber.scrub_file(path, source, None, aliases).fate


@contextmanager
def inspecting_old_trees(cabinet: Cabinet) -> Iterator[None]:
    """Inspect the trees from before an upgrade in a thread. The next start does any that remain."""
    run_ids, stopping = list_uninspected(cabinet.db), threading.Event()

    def inspect() -> None:
        for run_id in run_ids:
            if stopping.is_set():
                return
            try:
                inspect_stored_tree(cabinet, run_id, open_fate_finder(cabinet, run_id))
            except (StoreError, Refusal, OperationalError, OSError) as error:
                log.warning("stored tree not inspected", run=run_id, cause=str(error))

    thread = threading.Thread(target=inspect, name="old trees")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
