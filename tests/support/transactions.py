"""Fails any test in which the product waits for a bucket or a host inside a write transaction."""

import threading
import traceback
from contextlib import contextmanager
from functools import wraps

import pytest

from jobs.hosts.api import HostApi
from models.database.connection import Database
from models.stores.buckets import Bucket
from models.stores.folder_bucket import FolderBucket

_writing = set()
_faults = []


@pytest.fixture(scope="session", autouse=True)
def _watch_write_transactions():
    write = Database.write

    @contextmanager
    def noted_write(db):
        with write(db) as session:
            _writing.add(threading.get_ident())
            try:
                yield session
            finally:
                _writing.discard(threading.get_ident())

    def watched(method):
        @wraps(method)
        def call(*arguments, **options):
            if threading.get_ident() in _writing:
                _faults.append("".join(traceback.format_stack(limit=8)))
            return method(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "write", noted_write)
        patch.setattr(HostApi, "call", watched(HostApi.call))
        for name in (each for each in vars(Bucket) if not each.startswith("_")):
            patch.setattr(FolderBucket, name, watched(getattr(FolderBucket, name)))
        yield


@pytest.fixture(autouse=True)
def _no_waiting_inside_write_transactions():
    yield
    found, _faults[:] = _faults[:1], []
    assert not found, f"This call holds up every other writer:\n{found[0]}"
