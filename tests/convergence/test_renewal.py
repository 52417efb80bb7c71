"""Published games stay playable, although Pages deletes a deployment after 30 days."""

import math

import pytest

from scripts.benchmarks.year import simulate

pytestmark = pytest.mark.slow


def served(world, run_id):
    return world.cloudflare.files_at(world.state(run_id)["playableBuild"])


def test_no_link_is_dead_on_any_of_seventy_days(world):
    figures = simulate(world, builds=3, days=70, keep=0)

    assert (figures["links_checked"], figures["dead_links"]) == (3 * 3 * 71, 0)
    assert (figures["renewals"], figures["deployments_left"]) == (3 * 3, 3)


def test_a_renewal_that_fails_is_on_the_worklist_and_keeps_the_link(world):
    world.published("a")
    link = world.state("a")["playableBuild"]
    world.cloudflare.next_statuses = ["failure"]

    world.clock.advance(days=20)
    world.work()
    assert (world.worklist(), bool(served(world, "a"))) == ({("a", "BUILD", "PUBLIC", False)}, True)
    world.pass_days(11)

    assert (world.worklist(), world.state("a")["playableBuild"]) == (set(), link)
    assert served(world, "a")


@pytest.mark.parametrize("status", [403, 404], ids=["bot check", "no index.html"])
def test_a_build_whose_front_page_turns_the_workers_away_is_still_renewed(world, status):
    world.published("a")
    world.cloudflare.fail("visit", status, times=math.inf)

    world.pass_days(31)

    assert ("BUILD" in world.reachable("a"), world.worklist()) == (True, set())


def test_a_build_that_expired_during_an_outage_is_put_back(world):
    world.published("a")
    world.cloudflare.fail("*", 500, times=math.inf)
    world.clock.advance(days=30)
    world.pass_days()
    assert not served(world, "a")

    world.cloudflare.heal()
    world.pass_days()

    assert served(world, "a")


def test_two_runs_that_want_one_alias_get_a_link_each(world):
    first, second = (world.published(f"{'x' * 28}-{end}") for end in "ab")
    world.do("redact", second)
    world.work()

    world.clock.advance(days=20)
    world.pass_days(11)
    assert served(world, first)["config.js"] != served(world, second)["config.js"]
    world.do("withdraw", second)
    world.work()

    assert (world.visibility(second), world.reachable(second)) == ("WITHDRAWN", set())
    assert served(world, first)
