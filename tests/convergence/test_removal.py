"""A removal goes on until each host has confirmed it, and the API says so all the while."""

import math

import pytest

from models.common.enums import JobKind
from models.common.refusals import ApiRefusal
from tests.support.released import queue_publish
from tests.support.snapshots import public_objects
from tests.support.workers import running_workers, wait_until

pytestmark = pytest.mark.slow

EVERYWHERE = {"REPOSITORY", "BUILD", "SNAPSHOT"}
HOSTS = [("github", "REPOSITORY"), ("cloudflare", "BUILD")]


def test_a_run_that_is_withdrawn_dismissed_and_pruned_still_leaves_the_hosts(world):
    world.published("a")

    for action in ("withdraw", "dismiss", "prune"):
        world.do(action, "a")
    assert (world.visibility("a"), world.reachable("a")) == ("REMOVING", EVERYWHERE)
    world.work()

    assert (world.visibility("a"), world.reachable("a")) == ("WITHDRAWN", set())


@pytest.mark.parametrize("status", [401, 422, 429, 500])
@pytest.mark.parametrize(("host", "kind"), HOSTS)
def test_one_hosts_failure_delays_no_other_removal_and_is_never_given_up(world, host, kind, status):
    world.published("a")
    getattr(world, host).fail("*", status, times=math.inf)

    world.do("withdraw", "a")
    world.work(seconds=0)
    assert world.reachable("a") == {kind}
    world.work()
    assert world.worklist() == {("a", kind, "REMOVING", status in (401, 422))}
    for _ in range(10):
        world.clock.advance(hours=1)
        world.work()

    state = world.state("a")
    assert (state["visibility"], state["withdrawn"]) == ("REMOVING", False)
    assert ("rate limit" if status == 429 else str(status)) in state["withdrawal"]["error"]
    assert world.worklist() == {("a", kind, "REMOVING", True)}
    getattr(world, host).heal()
    world.pass_days()
    assert (world.visibility("a"), world.reachable("a")) == ("WITHDRAWN", set())
    assert world.worklist() == set()


@pytest.mark.parametrize(("host", "kind"), HOSTS)
def test_a_silent_host_delays_no_other_removal(world, host, kind):
    world.published("a")
    silence = getattr(world, host).hold("*")
    world.do("withdraw", "a")

    with running_workers(world.cabinet):
        silence.wait()
        wait_until(lambda: world.reachable("a") == {kind})
        assert world.visibility("a") == "REMOVING"
        silence.release()


def test_removals_do_not_wait_for_a_publication_that_no_worker_is_free_for(world):
    world.published("a")
    world.do("redact", "a")

    world.do("withdraw", "a")
    world.work(but=[JobKind.PUBLISH])

    assert (world.visibility("a"), world.reachable("a")) == ("WITHDRAWN", set())


def test_a_publication_that_pages_refuses_takes_its_repository_back(world):
    assert world.context.host_checks.find_refusal(world.context.hosts.builds) is None
    world.cloudflare.fail("*", 403, times=math.inf)
    world.do("publish", world.report("a"))

    world.step()
    assert (world.visibility("a"), world.reachable("a")) == ("REMOVING", {"REPOSITORY"})
    world.work()
    assert world.reachable("a") == set()
    world.cloudflare.heal()
    world.pass_days()

    state = world.state("a")
    assert (state["visibility"], state["publication"]["status"]) == ("PRIVATE", "FAILED")


@pytest.mark.parametrize("deleted_by_hand", [False, True])
def test_a_deleted_deployment_is_not_gone_while_it_answers(world, deleted_by_hand):
    world.published("a")
    world.cloudflare.lingers = True
    if deleted_by_hand:
        world.take_down("a", "BUILD")

    world.do("withdraw", "a")
    world.pass_days(2)

    state = world.state("a")
    assert (world.cloudflare.deployments, state["visibility"]) == ({}, "REMOVING")
    assert "still serves it" in state["withdrawal"]["error"]
    world.cloudflare.lingers = False
    world.pass_days()
    assert world.visibility("a") == "WITHDRAWN"


def test_a_host_that_answers_404_to_everything_has_confirmed_no_removal(world):
    world.published("a")
    world.github.fail("*", 404, times=math.inf)

    world.do("withdraw", "a")
    world.work()

    assert world.worklist() == {("a", "REPOSITORY", "REMOVING", True)}


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_redaction_reaches_the_build_while_github_fails(world, status):
    world.published("a")
    world.github.fail("*", status, times=math.inf)

    world.do("redact", "a")
    world.work()

    assert (world.showing_secret("a"), world.reachable("a")) == ({"REPOSITORY"}, EVERYWHERE)
    assert world.state("a")["publication"]["error"]
    world.github.heal()
    world.pass_days()
    assert (world.showing_secret("a"), world.reachable("a")) == (set(), EVERYWHERE)


def test_a_redaction_that_a_host_refused_is_tried_again_the_next_day(world):
    world.published("a")
    world.cloudflare.fail("get_project", 403)
    world.do("redact", "a")
    world.work()
    assert "BUILD" in world.showing_secret("a")

    world.pass_days()

    assert (world.showing_secret("a"), world.reachable("a")) == (set(), EVERYWHERE)


@pytest.mark.parametrize("outside", [False])
def test_an_excluded_review_leaves_every_object_of_the_snapshot_at_once(world):
    queue_publish(world.factory, "a")
    world.factory.review("a", by="reviewer-2", writeup="A slander.")
    world.work()
    assert objects_with(world, b"A slander.")

    exclude = 'excludeReview(runId: "a", reviewer: "reviewer-2", reason: "Unfair.")'
    world.ask(f"mutation {{ {exclude} {{ standing }} }}")
    world.work(seconds=0)

    assert objects_with(world, b"A slander.") == objects_with(world, b"reviewer-2") == []


@pytest.mark.parametrize("outside", [False])
def test_a_withdrawn_runs_board_row_leaves_every_object_of_the_snapshot_at_once(world):
    for run_id, model in (("a", "sample/secret"), ("b", "sample/two")):
        queue_publish(world.factory, run_id, model=model)
        world.work()
    assert len([key for key in objects_with(world, b"sample/secret") if "cases/" in key]) == 2

    world.do("withdraw", "a")
    world.work(seconds=0)

    assert objects_with(world, b"sample/secret") == []


def objects_with(world, text):
    return [key for key, data in public_objects(world.cabinet).items() if text in data]


@pytest.mark.parametrize(
    "mutation", ['publishRun(runId: "a")', 'publishRuns(runIds: ["b", "a"])'], ids=["one", "batch"]
)
def test_a_dismissed_run_is_refused_with_its_reason_until_it_is_undismissed(world, mutation):
    world.report("b")
    world.do("dismiss", world.report("a"))

    with pytest.raises(ApiRefusal) as refused:
        world.ask(f"mutation {{ {mutation} {{ id }} }}")

    assert (refused.value.code, "Not wanted." in refused.value.full_text) == ("CONFLICT", True)
    assert world.factory.run("a").dismissal_reason == "Not wanted."
    assert {world.visibility(run_id) for run_id in "ab"} == {"PRIVATE"}
    world.do("undismiss", "a")
    world.ask(f"mutation {{ {mutation} {{ id }} }}")
    assert world.visibility("a") == "PUBLISHING"
