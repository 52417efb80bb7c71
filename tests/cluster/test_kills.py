"""`kill -9` at each step. A request that is stalled keeps its job at that step for the kill."""

import math

import pytest

from jobs.release.publication import Step
from models.tables.runs import RunTree
from tests.support.cluster.operator import GAME, SOURCE_ONLY, STATISTIC

# The step, the host and the request, and whether the request takes effect before the kill.
RELEASE = [
    (Step.STAGE, "artifacts", "read", False),
    (Step.REPOSITORY, "github", "create", False),
    (Step.REPOSITORY, "github", "create", True),
    (Step.REPOSITORY, "github", "set_actions", False),
    (Step.PUSH, "github", "receive", False),
    (Step.PUSH, "github", "receive", True),
    (Step.DEPLOY, "cloudflare", "create", False),
    (Step.DEPLOY, "cloudflare", "create", True),
    (Step.LINK, "github", "update", False),
    (Step.RETIRE, "cloudflare", "delete", True),
]
WITHDRAWAL = [("github", "update", False), ("cloudflare", "delete", True)]
SNAPSHOT = [
    ("r2", "put", True),
    ("r2", "switch", False),
    ("r2", "switch", True),
    ("r2", "delete", False),
    ("site", "build", False),
]


def stall(cluster, host, operation, after, about=""):
    return getattr(cluster, host).stall(operation, times=math.inf, after=after, about=about)


def mark_of(cluster, run_id, step):
    """A text that only this run's requests hold at that step."""
    if step is Step.STAGE:
        with cluster.db.read() as session:
            return f"{session.get_one(RunTree, run_id).key}.pack"
    if step is Step.RETIRE:
        return cluster.cloudflare.add_deployment(run_id).id
    return run_id[:8]


def test_release_killed_at_each_step_is_finished_by_other_workers(cluster, operator, settle):
    cluster.workers.scale_to(1)
    steps, stalls = {}, []
    for step, *request in RELEASE:
        needs_build = step in (Step.DEPLOY, Step.LINK, Step.RETIRE)
        run_id = operator.report(GAME if needs_build else SOURCE_ONLY)
        steps[run_id] = step
        stalls.append(stall(cluster, *request, about=mark_of(cluster, run_id, step)))
    operator.publish(*steps)
    for each in stalls:
        each.wait()

    cluster.crash()

    assert {run_id: operator.publication(run_id)["step"] for run_id in steps} == steps
    assert not any(operator.run(run_id)["published"] for run_id in steps)
    cluster.workers.scale_to(2)
    settle()


def test_withdrawal_killed_at_each_step_is_finished_by_other_workers(cluster, operator, settle):
    cluster.workers.scale_to(1)
    run_id = operator.publish_new(GAME)
    settle()
    cluster.cloudflare.add_deployment(run_id)

    stalls = [stall(cluster, *request) for request in WITHDRAWAL]
    operator.withdraw(run_id)
    for each in stalls:
        each.wait()

    cluster.crash()

    run = operator.run(run_id)
    assert (run["visibility"], run["withdrawal"]["step"]) == ("REMOVING", Step.REPOSITORY)
    cluster.workers.scale_to(1)
    settle()


@pytest.mark.parametrize(("host", "operation", "after"), SNAPSHOT)
def test_snapshot_killed_at_each_step_is_finished_by_another_worker(
    cluster, operator, settle, host, operation, after
):
    cluster.workers.scale_to(1)
    leaving = operator.publish_new(STATISTIC)
    settle()
    stalled = stall(cluster, host, operation, after)
    operator.withdraw(leaving)
    operator.publish_new(STATISTIC)
    stalled.wait()

    cluster.crash()

    assert operator.run(leaving)["withdrawal"]["status"] in ("QUEUED", "RUNNING")
    cluster.workers.scale_to(1)
    settle()
