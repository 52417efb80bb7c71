"""`tcab verify` on a snapshot that the workers replace while it reads."""

import pytest

from models.publishing.requests import request_withdrawal
from models.snapshot import verify
from models.snapshot.reader import Snapshot
from tests.support.snapshots import sync_snapshot

pytestmark = pytest.mark.slow


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def verify_during(command, cabinet, factory, monkeypatch):
    """Run the command, and withdraw one more of `withdrawn` as each of its checks begins."""
    for run_id in ("first", "second", "kept"):
        factory.published(run_id)
    sync_snapshot(cabinet)
    check = verify.verify_snapshot

    def run(withdrawn, *, status):
        def check_after_a_withdrawal(snapshot):
            if withdrawn:
                request_withdrawal(cabinet.db, withdrawn.pop(), "Wrong.", by=factory.caller())
                sync_snapshot(cabinet)
            return check(snapshot)

        monkeypatch.setattr(verify, "verify_snapshot", check_after_a_withdrawal)
        return command("verify", cabinet.public.root, "--json", status=status).json

    return run


def test_it_starts_over_and_reports_the_snapshot_that_it_ended_on(verify_during, cabinet):
    found = verify_during(["first", "second"], status=0)

    current = Snapshot(cabinet.public.stream).index
    assert (found["snapshotId"], found["runs"], found["faults"]) == (current.snapshot_id, 1, [])


def test_real_damage_is_still_named(verify_during, cabinet):
    lost = Snapshot(cabinet.public.stream).find_run("kept").document.key
    cabinet.public.delete([lost])

    assert verify_during(["first"], status=1)["faults"] == [f"{lost}: is missing"]


def test_a_snapshot_that_never_holds_still_is_not_called_sound(verify_during, monkeypatch):
    monkeypatch.setattr(verify, "ATTEMPTS", 2)

    [fault] = verify_during(["first", "second"], status=1)["faults"]

    assert "was replaced during each of 2 checks" in fault
