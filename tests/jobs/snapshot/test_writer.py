"""Switching, cleaning up and purging, also when a writer dies or loses its lease."""

import itertools
import secrets

import pytest
import sqlalchemy as sa

from jobs.redaction.scrubber import Scrubber
from jobs.snapshot.writer import write_snapshot
from models.common.enums import ChangeKind
from models.job_queue import LeaseLost
from models.snapshot import ledger
from models.snapshot.documents import INDEX_KEY
from models.snapshot.reader import Snapshot
from models.snapshot.schedule import awaits_purge, request_rebuild
from models.snapshot.verify import verify_snapshot
from models.stores.buckets import WriteConflict
from models.tables.publishing import Job, SharedValue, SnapshotChange
from models.tables.snapshot import SnapshotObject
from tests.support.snapshot_changes import (
    PNG,
    let_time_pass,
    naming,
    neighbours,
    on_each_column,
    on_sqlite,
    reachable,
    watching,
    with_proofs,
    withdraw,
)
from tests.support.snapshots import SCRUBBER, claim_snapshot, public_objects, sync_snapshot

pytestmark = pytest.mark.slow

FRAME = "media/references/gem/v1.0.0/base/frames/0.png"


class Killed(BaseException):
    pass


def die(*_):
    raise Killed


def once(method, action):
    """For `watching`: call `action` ahead of the first call of `method`."""
    calls = itertools.count()
    return lambda called, key: called == method and next(calls) == 0 and action()


def assert_nothing_left_over(cabinet):
    let_time_pass(cabinet)
    sync_snapshot(cabinet)
    assert public_objects(cabinet) == reachable(cabinet)
    assert claim_snapshot(cabinet) is None


def test_a_publish_writes_few_objects_and_lists_nothing(factory, cabinet):
    earlier, run_id = neighbours(2)
    factory.published(earlier)
    sync_snapshot(cabinet)
    factory.published(run_id, **with_proofs({"title.png": PNG}))
    watched = watching(cabinet)

    assert write_snapshot(watched, SCRUBBER, claim_snapshot(cabinet))

    methods = [method for method, _ in watched.public.calls]
    reads = ["find_versioned", *["local_file"] * 6]  # The index, and each replaced document.
    assert sorted(methods) == [*reads, *["put"] * 7, *["put_file"] * 2, "swap"]
    assert methods[-1] == "swap"
    assert factory.rows(SnapshotChange) == []

    factory.review(run_id, by="reviewer-2")
    watched = watching(cabinet)
    sync_snapshot(watched)
    assert "put_file" not in dict(watched.public.calls)


@on_sqlite
def test_a_change_that_shows_nothing_switches_nothing(factory, cabinet):
    factory.published()
    sync_snapshot(cabinet)
    before = public_objects(cabinet)
    request_rebuild(cabinet.db)

    assert not write_snapshot(cabinet, SCRUBBER, claim_snapshot(cabinet))

    assert public_objects(cabinet) == before
    assert factory.rows(Job) == factory.rows(SnapshotChange) == []


def test_a_change_that_commits_during_a_write_is_kept_for_the_next(factory, cabinet):
    early = factory.published()
    late = []
    watched = watching(cabinet, once("put", lambda: late.append(factory.published())))

    assert [run.id for run in sync_snapshot(watched).runs()] == [early]

    assert reachable(cabinet)
    assert [change.subject for change in factory.rows(SnapshotChange)] == late
    assert sync_snapshot(cabinet).index.run_count == 2


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_change_with_an_earlier_id_that_commits_late_is_kept(factory, cabinet):
    with cabinet.db.write() as slow:
        slow.add(SnapshotChange(kind=ChangeKind.CATALOG))
        slow.flush()
        factory.published()
        watched = watching(cabinet, once("put", lambda: slow.connection().commit()))
        sync_snapshot(watched)
        slow.close()

    assert [change.kind for change in factory.rows(SnapshotChange)] == [ChangeKind.CATALOG]


def test_an_old_snapshot_stays_whole_until_its_grace_period_ends(factory, cabinet):
    cabinet.public.put(FRAME, PNG, content_type="image/png")
    run_id = factory.published()
    old = sync_snapshot(cabinet)
    factory.review(run_id, by="reviewer-2", fail=["serve"])
    sync_snapshot(cabinet)
    assert verify_snapshot(old).faults == []

    let_time_pass(cabinet)
    watched = watching(cabinet)
    assert not write_snapshot(watched, SCRUBBER, claim_snapshot(cabinet))

    assert public_objects(cabinet) == reachable(cabinet) | {FRAME: PNG}
    assert "list" not in dict(watched.public.calls)


@on_each_column
@pytest.mark.parametrize("rebuilds", [False, True])
def test_objects_that_hold_a_newly_known_key_get_no_grace_period(factory, cabinet, rebuilds):
    key = secrets.token_hex(16)
    leaks = with_proofs({"a.png": PNG + key.encode()}, **{"events.jsonl": f'{{"env": "{key}"}}'})
    leaky, clean = factory.published(model=f"sample/{key}", **leaks), factory.published()
    for reviewer in ("reviewer-2", "reviewer-3"):
        earlier = sync_snapshot(cabinet).find_run(clean).document.key
        factory.review(leaky, by=reviewer, writeup=f"It prints {key}.")
        factory.review(clean, by=reviewer)
    sync_snapshot(cabinet)
    assert {name.partition("/")[0] for name in naming(cabinet, key)} == {"documents", "media"}

    request_rebuild(cabinet.db) if rebuilds else factory.mark_published(leaky)
    sync_snapshot(cabinet, Scrubber([key]))

    assert naming(cabinet, key) == []
    assert cabinet.public.exists(earlier)
    assert reachable(cabinet)


@on_sqlite
@pytest.mark.parametrize("rebuilds", [False, True])
def test_a_key_that_was_edited_out_goes_too_once_it_is_known(factory, cabinet, rebuilds):
    key, run_id = secrets.token_hex(16), factory.published()
    for writeup in (f"It prints {key}.", "It prints a key."):
        factory.review(run_id, writeup=writeup)
        sync_snapshot(cabinet)
    assert naming(cabinet, key)

    request_rebuild(cabinet.db) if rebuilds else factory.mark_published(run_id)
    sync_snapshot(cabinet, Scrubber([key]))

    assert naming(cabinet, key) == []


@on_each_column
def test_a_withdrawal_deletes_all_that_names_the_run_at_once(factory, cabinet):
    kept, gone = neighbours(2)
    factory.published(gone, model="sample/gone", **with_proofs({"a.png": PNG, "b.png": PNG + b"b"}))
    sync_snapshot(cabinet)
    factory.published(kept, **with_proofs({"a.png": PNG}))
    factory.review(gone, by="reviewer-2")
    media = sync_snapshot(cabinet).run(sync_snapshot(cabinet).find_run(gone)).media
    assert len(naming(cabinet, gone)) == 4

    withdraw(factory, gone)
    assert awaits_purge(cabinet.db, gone)
    snapshot = sync_snapshot(cabinet)

    assert not awaits_purge(cabinet.db, gone)
    assert naming(cabinet, gone) == []
    assert [cabinet.public.exists(file.key) for file in media] == [False, False]
    assert [ring.model_id for ring in snapshot.models()] == ["sample/one"]
    assert reachable(cabinet)

    factory.mark_published(gone)
    assert sync_snapshot(cabinet).index.run_count == 2
    assert_nothing_left_over(cabinet)


def kill_at(step):
    """For `watching`: die ahead of the numbered call, and of all that follow it."""
    calls = itertools.count()

    def before(method, key):
        if next(calls) >= step:
            raise Killed

    return before


@on_each_column
def test_a_writer_killed_at_any_step_leaves_a_sound_snapshot_and_no_litter(factory, cabinet):
    gone = factory.published()
    sync_snapshot(cabinet)
    withdraw(factory, gone)
    factory.published(**with_proofs({"title.png": PNG}))

    for step in itertools.count():
        try:
            write_snapshot(watching(cabinet, kill_at(step)), SCRUBBER, claim_snapshot(cabinet))
            break
        except Killed:
            assert verify_snapshot(Snapshot(cabinet.public.stream)).faults == []
            assert awaits_purge(cabinet.db, gone)

    assert step > 6
    assert naming(cabinet, gone) == []
    assert_nothing_left_over(cabinet)


def test_a_writer_killed_just_after_its_switch_causes_no_rebuild(factory, cabinet, monkeypatch):
    sync_snapshot(cabinet)
    run_id = factory.published()
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "_settle", die)
        with pytest.raises(Killed):
            sync_snapshot(cabinet)
    assert Snapshot(cabinet.public.stream).find_run(run_id)
    withdraw(factory, run_id)
    watched = watching(cabinet)

    assert sync_snapshot(watched).index.run_count == 0

    assert "list" not in dict(watched.public.calls)
    assert naming(cabinet, run_id) == []
    assert_nothing_left_over(cabinet)


@on_sqlite
def test_a_purge_covers_what_a_dead_writer_left(factory, cabinet):
    sync_snapshot(cabinet)
    run_id = factory.published()
    with pytest.raises(Killed):
        sync_snapshot(watching(cabinet, once("swap", die)))
    assert naming(cabinet, run_id)

    withdraw(factory, run_id)
    sync_snapshot(cabinet)

    assert naming(cabinet, run_id) == []
    assert_nothing_left_over(cabinet)


def test_a_writer_that_lost_its_lease_switches_nothing_and_leaves_nothing(factory, cabinet):
    sync_snapshot(cabinet)
    run_id = factory.published()
    newer = []

    def overtake(method, key):
        if key.startswith("documents/runs/"):
            withdraw(factory, run_id)
            factory.published()
            newer.append(sync_snapshot(cabinet).index)

    with pytest.raises(LeaseLost):
        sync_snapshot(watching(cabinet, overtake))

    assert [sync_snapshot(cabinet).index] == newer
    assert naming(cabinet, run_id) == []
    assert_nothing_left_over(cabinet)


def test_a_switch_that_outlasts_its_lease_shows_no_withdrawn_run(factory, cabinet):
    sync_snapshot(cabinet)
    run_id = factory.published()

    def overtake():
        withdraw(factory, run_id)
        sync_snapshot(cabinet)

    with pytest.raises(WriteConflict):
        sync_snapshot(watching(cabinet, once("swap", overtake)))

    assert naming(cabinet, run_id) == []
    assert_nothing_left_over(cabinet)


def test_a_writer_that_lost_its_lease_deletes_nothing(factory, cabinet):
    run_id = factory.published()
    sync_snapshot(cabinet)
    factory.review(run_id, by="reviewer-2")
    sync_snapshot(cabinet)
    let_time_pass(cabinet)
    stale = claim_snapshot(cabinet)
    claim_snapshot(cabinet)

    with pytest.raises(LeaseLost):
        cabinet.public.delete(ledger.find_expired(cabinet.db, stale))

    assert len(naming(cabinet, run_id)) == 4


def test_a_delete_that_outlasts_its_lease_is_mended(factory, cabinet):
    run_id = factory.published()
    sync_snapshot(cabinet)
    withdraw(factory, run_id)

    def overtake():
        factory.mark_published(run_id)
        sync_snapshot(cabinet)

    with pytest.raises(LeaseLost):
        sync_snapshot(watching(cabinet, once("delete", overtake)))

    assert sync_snapshot(cabinet).find_run(run_id)
    assert_nothing_left_over(cabinet)


@on_each_column
def test_an_index_that_changed_meanwhile_is_not_overwritten(factory, cabinet):
    sync_snapshot(cabinet)
    factory.published()

    def intrude():
        cabinet.public.put(INDEX_KEY, b"{}", content_type="application/json")

    with pytest.raises(WriteConflict):
        sync_snapshot(watching(cabinet, once("put", intrude)))

    assert cabinet.public.read(INDEX_KEY) == b"{}"
    assert sync_snapshot(cabinet).index.run_count == 1


@on_sqlite
def test_a_database_restored_from_before_a_publish_takes_the_bucket_back(factory, cabinet):
    cabinet.public.put(FRAME, PNG, content_type="image/png")
    kept, unknown = factory.published(), factory.published()
    sync_snapshot(cabinet)
    withdraw(factory, unknown)
    with cabinet.db.write() as session:
        for table in (SnapshotObject, SharedValue, SnapshotChange):
            session.exec(sa.delete(table))
    factory.review(kept, by="reviewer-2")

    assert [run.id for run in sync_snapshot(cabinet).runs()] == [kept]

    let_time_pass(cabinet)
    sync_snapshot(cabinet)
    assert public_objects(cabinet) == reachable(cabinet) | {FRAME: PNG}


@on_sqlite
def test_a_rebuild_mends_lost_and_damaged_objects(factory, cabinet):
    run_id = factory.published()
    snapshot = sync_snapshot(cabinet)
    before = public_objects(cabinet)
    cabinet.public.delete([snapshot.find_run(run_id).document.key])
    cabinet.public.put(snapshot.index.models.key, b"{}", content_type="application/json")

    request_rebuild(cabinet.db)
    sync_snapshot(cabinet)

    assert public_objects(cabinet) == before
