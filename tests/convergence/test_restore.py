"""A restore respects what a surviving snapshot shows to have happened since the backup."""

import pytest

from tests.support.simulation import SECRET

pytestmark = pytest.mark.slow

BOTH_HOSTS = pytest.mark.parametrize("outside", [True, False], ids=["outside", "embedded"])


def at_hosts(world, run_id):
    """Name the surfaces in which the run can be found, on either kind of host."""
    if world.settings.uses_outside_hosts:
        return world.reachable(run_id)
    patterns = {"REPOSITORY": f"source/*-{run_id}.git", "BUILD": f"builds/{run_id}-*"}
    found = {kind for kind, each in patterns.items() if any(world.settings.public_dir.glob(each))}
    return found | world.reachable(run_id)


def did(world, action, run_id):
    world.do(action, run_id)
    world.work()


@BOTH_HOSTS
@pytest.mark.parametrize("empty_server", [False, True], ids=["at once", "after an empty server"])
def test_a_run_that_was_withdrawn_after_the_backup_stays_withdrawn(world, empty_server):
    world.published("gone")
    world.published("kept")
    backup = world.back_up()
    did(world, "withdraw", "gone")
    if empty_server:
        world.lose_database()
        world.start().work()

    restored = world.restore(backup)

    assert (list(restored.withdrawn), at_hosts(world, "gone")) == (["gone"], set())
    world.reconcile()
    assert (world.visibility("gone"), at_hosts(world, "gone")) == ("WITHDRAWN", set())
    assert (world.visibility("kept"), len(at_hosts(world, "kept"))) == ("PUBLIC", 3)
    did(world, "publish", "gone")
    assert len(at_hosts(world, "gone")) == 3


@BOTH_HOSTS
def test_a_run_that_was_redacted_after_the_backup_does_not_show_its_secret_again(world):
    world.published("a")
    backup = world.back_up()
    did(world, "redact", "a")

    world.restore(backup)
    embedded = world.settings.public_dir.glob("builds/*/config.js")
    assert not [file for file in embedded if SECRET in file.read_text()]
    world.clock.advance(days=20)
    world.reconcile()

    assert (world.visibility("a"), at_hosts(world, "a")) == ("WITHDRAWN", set())


@BOTH_HOSTS
@pytest.mark.parametrize("in_backup", ["unknown", "private", "queued", "withdrawn"])
def test_a_run_that_was_published_after_the_backup_is_listed_and_can_be_withdrawn(world, in_backup):
    world.factory.token("driver")
    world.factory.token()
    if in_backup != "unknown":
        world.report("a")
    if in_backup in ("queued", "withdrawn"):
        world.do("publish", "a")
    if in_backup == "withdrawn":
        did(world, "withdraw", "a")
    backup = world.back_up()
    world.published("a")

    assert world.restore(backup).untracked == ["a"]
    assert in_backup == "unknown" or world.visibility("a") == "UNTRACKED"
    world.pass_days()

    assert at_hosts(world, "a") == {"REPOSITORY", "BUILD"}
    assert world.worklist() == {("a", kind, "UNTRACKED", False) for kind in ("REPOSITORY", "BUILD")}
    did(world, "withdraw untracked" if in_backup == "unknown" else "withdraw", "a")
    assert (at_hosts(world, "a"), world.worklist()) == (set(), set())


@BOTH_HOSTS
def test_a_publication_that_was_queued_in_the_backup_waits_for_an_operator(world):
    world.do("publish", world.report("a"))
    backup = world.back_up()
    world.work()
    did(world, "withdraw", "a")

    assert world.restore(backup).held == 1
    world.reconcile()

    state = world.state("a")
    assert (state["visibility"], state["publication"]["status"]) == ("PRIVATE", "FAILED")
    assert at_hosts(world, "a") == set()


def test_a_run_that_is_only_in_the_snapshot_is_not_private_until_it_has_left(world):
    world.factory.report("a", state="hung")
    world.factory.token()
    backup = world.back_up()
    did(world, "publish", "a")

    world.restore(backup)
    assert (world.visibility("a"), at_hosts(world, "a")) == ("REMOVING", {"SNAPSHOT"})
    world.work()

    assert (world.visibility("a"), at_hosts(world, "a")) == ("PRIVATE", set())


def test_publishing_an_untracked_run_deletes_the_deployments_from_before_the_restore(world):
    world.report("a")
    world.factory.token()
    backup = world.back_up()
    did(world, "publish", "a")
    world.clock.advance(hours=1)
    world.restore(backup)

    world.do("redact", "a")
    did(world, "publish", "a")

    assert (world.visibility("a"), world.showing_secret("a")) == ("PUBLIC", set())


@pytest.mark.parametrize("left", ["REPOSITORY", "BUILD"])
def test_publishing_an_untracked_run_keeps_out_what_was_redacted_from_it(world, left):
    world.report("a")
    world.factory.token()
    backup = world.back_up()
    did(world, "publish", "a")
    did(world, "redact", "a")
    world.restore(backup)
    if left == "BUILD":
        world.github.repositories.clear()
    else:
        world.take_down("a", "BUILD")

    did(world, "publish", "a")

    assert (world.visibility("a"), world.showing_secret("a")) == ("PUBLIC", set())


def test_with_no_snapshot_left_the_comparison_finds_what_was_published_since(world):
    world.published("a")
    backup = world.back_up()
    world.published("b")
    world.cabinet.public.delete(["index.json"])

    world.restore(backup)
    world.work()

    assert world.worklist() == {("b", kind, "UNTRACKED", False) for kind in ("REPOSITORY", "BUILD")}
    did(world, "withdraw untracked", "b")
    assert (at_hosts(world, "b"), len(at_hosts(world, "a"))) == (set(), 3)
