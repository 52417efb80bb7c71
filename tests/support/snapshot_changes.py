import dataclasses
import itertools

import pytest
import sqlalchemy as sa

from models.common.clock import now
from models.publishing.requests import request_withdrawal
from models.snapshot.documents import shard_of
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.tables.snapshot import SnapshotObject
from tests.support.runs import GAME_FILES
from tests.support.snapshots import public_objects
from tests.support.workers import skip_hook_wait

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def with_proofs(contents, **files):
    """Arguments of `factory.published` for a game with these proofs, by file name."""
    proofs = [
        {"id": f"p{place}", "name": "Proof", "dest": f"proof/{name}", "present": True}
        for place, name in enumerate(contents)
    ]
    tree = {f"implementation/proof/{name}": data for name, data in contents.items()}
    return {"validation": {"proofs": proofs}, "files": GAME_FILES | tree | files}


def neighbours(count):
    """Run ids that share a shard."""
    names = (f"run-{number}-x" for number in itertools.count())
    return list(itertools.islice((name for name in names if shard_of(name) == "000"), count))


class Watched:
    """A bucket that lists the calls made to it, and runs `before(method, key)` ahead of each."""

    def __init__(self, bucket, before=lambda method, key: None):
        self.calls = []
        self._bucket = bucket
        self._before = before

    def __getattr__(self, method):
        def call(key, *arguments, **options):
            self._before(method, key)
            self.calls.append((method, key))
            return getattr(self._bucket, method)(key, *arguments, **options)

        return call


def watching(cabinet, before=lambda method, key: None):
    return dataclasses.replace(cabinet, public=Watched(cabinet.public, before))


on_sqlite = pytest.mark.parametrize("database", ["sqlite"])
on_each_column = pytest.mark.parametrize(
    ("database", "store"), [("sqlite", "folder"), ("postgresql", "s3")]
)


def withdraw(factory, run_id):
    """Play the worker's part in the database alone."""
    request_withdrawal(factory.db, run_id, "A mistake.", by=factory.caller())
    factory.mark_removed(run_id)


def let_time_pass(cabinet):
    """End every grace period, and every wait for a retry."""
    waiting = sa.update(SnapshotObject).where(SnapshotObject.due_at.is_not(None))
    with cabinet.db.write() as session:
        session.exec(waiting.values(due_at=now()))
    skip_hook_wait(cabinet.db)


def reachable(cabinet):
    """Every object of the current snapshot, which must be sound."""
    bucket = Watched(cabinet.public)
    assert verify_snapshot(Snapshot(bucket.stream)).faults == []
    return {key: cabinet.public.read(key) for _, key in bucket.calls}


def naming(cabinet, text):
    objects = public_objects(cabinet)
    return [key for key, data in objects.items() if text in key or text.encode() in data]
