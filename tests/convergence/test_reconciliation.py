"""The comparison of the hosts with the database."""

import math

import pytest
import sqlalchemy as sa

from models.database.shared_values import find_shared_value
from models.publishing.reconciliation import DUE_AT
from models.rules.publishing import Owner
from models.tables.publishing import ReleaseTask, Surface
from models.tables.runs import Run

pytestmark = pytest.mark.slow

EVERYWHERE = {"REPOSITORY", "BUILD", "SNAPSHOT"}
KINDS = pytest.mark.parametrize("kind", ["REPOSITORY", "BUILD"])


def renew(world):
    world.clock.advance(days=20)
    world.work(but=["RECONCILE"])


def redact(world):
    world.do("redact", "a")
    world.work()


@KINDS
@pytest.mark.parametrize("first_to_notice", [renew, redact, lambda world: world.pass_days()])
def test_what_somebody_took_down_stays_down_until_an_operator_reconciles(
    world, kind, first_to_notice
):
    world.published("a")
    world.take_down("a", kind)

    first_to_notice(world)
    for step in (redact, renew, renew):
        step(world)
        assert world.reachable("a") == EVERYWHERE - {kind}
    world.pass_days()
    assert world.reachable("a") == EVERYWHERE - {kind}
    assert world.worklist() == {("a", kind, "MISSING", False)}

    assert world.reconcile() == {("a", kind, "MISSING")}
    assert (world.reachable("a"), world.worklist()) == (EVERYWHERE, set())
    assert world.showing_secret("a") == set()


@KINDS
def test_publishing_again_puts_back_what_somebody_took_down(world, kind):
    world.take_down(world.published("a"), kind)
    world.pass_days()

    world.do("publish", "a")
    world.work()

    assert (world.reachable("a"), world.worklist()) == (EVERYWHERE, set())


@pytest.mark.parametrize(
    ("kind", "host", "operation"),
    [("REPOSITORY", "github", "update"), ("BUILD", "cloudflare", "get_project")],
)
def test_putting_back_outlasts_a_failed_attempt(world, kind, host, operation):
    world.take_down(world.published("a"), kind)
    getattr(world, host).fail(operation, 500)

    world.reconcile()
    world.work(seconds=60)

    assert (world.reachable("a"), world.worklist()) == (EVERYWHERE, set())


def test_a_redaction_deletes_what_is_left_of_a_build_that_was_taken_down(world):
    world.published("a")
    renew(world)
    world.cloudflare.remove(world.cloudflare.of_branch("a")[-1])
    world.cloudflare.fail("visit", 404)

    redact(world)

    assert world.showing_secret("a") == set()


def test_what_should_be_gone_is_removed_by_the_daily_comparison(world):
    world.published("a")
    [repository], [deployment] = world.public_repositories("a"), world.cloudflare.of_branch("a")
    world.do("withdraw", "a")
    world.work()
    repository.private = False
    world.cloudflare.add_deployment("a", form=deployment.form, files=deployment.files)

    world.pass_days()

    assert (world.visibility("a"), world.reachable("a")) == ("WITHDRAWN", set())


def test_a_host_that_cannot_be_listed_keeps_no_other_from_being_compared(world):
    world.take_down(world.published("a"), "BUILD")
    world.github.fail("*", 500, times=math.inf)

    world.pass_days()

    assert world.worklist() == {("a", "BUILD", "MISSING", False)}


@pytest.mark.parametrize("mark", [Owner("a", "0" * 12).mark, "Somebody's own work", ""])
def test_what_is_not_ours_is_never_touched_or_listed(world, mark):
    name = "tcab-rally-codex-sample-one-a"
    repository = world.github.add_repository(name, description=mark)
    deployment = world.cloudflare.add_deployment("a", form={"commit_message": mark})
    before = dict(vars(repository))

    world.published("a")
    assert world.reconcile() == set()
    world.do("withdraw", "a")
    world.work()

    assert (world.reconcile(), world.worklist()) == (set(), set())
    assert (world.visibility("a"), vars(repository)) == ("WITHDRAWN", before)
    assert list(world.cloudflare.deployments.values()) == [deployment]


@pytest.mark.parametrize("ours", ["deleted", "renamed"])
@pytest.mark.parametrize("is_from_before_ids", [False, True])
def test_a_repository_that_takes_over_the_name_is_not_the_runs(world, ours, is_from_before_ids):
    [repository] = world.public_repositories(world.published("a"))
    name = repository.name
    if is_from_before_ids:
        with world.db.write() as session:
            session.exec(sa.update(Surface).values(host_id=None))
        world.pass_days()
    world.github.edit(repository, name="a-fine-game", description="A fine game")
    if ours == "deleted":
        del world.github.repositories[repository.name]
    theirs = world.github.add_repository(name, description="Somebody's own work")
    before = dict(vars(theirs))

    world.do("withdraw", "a")
    world.work()
    assert (world.visibility("a"), repository.private) == ("WITHDRAWN", ours == "renamed")
    assert world.reconcile() == set()
    world.do("publish", "a")
    world.work()

    assert (world.reachable("a"), vars(theirs)) == (EVERYWHERE, before)


def test_a_renamed_repository_is_not_missing(world):
    [repository] = world.public_repositories(world.published("a"))
    world.github.edit(repository, name="a-fine-game", description="A fine game")

    assert world.reconcile() == set()


@pytest.mark.parametrize("pages_fails", [False, True])
def test_a_dry_run_changes_nothing(world, pages_fails):
    world.take_down(world.published("missing"), "REPOSITORY")
    world.do("withdraw", world.published("back"))
    [repository] = world.public_repositories("back")
    world.work()
    repository.private = False
    world.github.add_repository("old", description=Owner("unknown", None).mark)
    world.cloudflare.fail("*", 500, times=pages_fails)
    before = stored(world)
    for host in (world.github, world.cloudflare):
        host.requests.clear()

    found = world.reconcile(dry_run=True)

    expected = {"missing": "MISSING", "back": "NOT_REMOVED", "unknown": "UNTRACKED"}
    assert found == {(run_id, "REPOSITORY", how) for run_id, how in expected.items()}
    assert {each.method for each in world.github.requests + world.cloudflare.requests} == {"GET"}
    assert stored(world) == before


def stored(world):
    with world.db.read() as session:
        due_at = find_shared_value(session, DUE_AT)
    return due_at, [world.factory.rows(table) for table in (Surface, Run, ReleaseTask)]
