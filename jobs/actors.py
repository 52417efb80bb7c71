"""One Dramatiq actor for each kind of job. A message holds a job's id, and may come twice."""

from dramatiq import Actor, Broker, actor

from jobs.release.publication import preview, publish
from jobs.release.withdrawal import withdraw
from jobs.runtime.attempts import Work, Workshop
from jobs.runtime.outages import Outage
from jobs.runtime.runner import Runner
from jobs.snapshot.writer import write_snapshot
from models.operations.leases import Lease
from models.vocabulary import JobKind


def snapshot(shop: Workshop, lease: Lease) -> None:
    shop.sequel.watch(lambda: write_snapshot(shop.cabinet, shop.scrubber, lease))
    # The job has ended, so the workers' upkeep is what tries again.
    with Outage("following the snapshot", shop.scrubber).survive():
        shop.sequel.catch_up()


WORK: dict[JobKind, Work] = {
    JobKind.PUBLISH: publish,
    JobKind.PREVIEW: preview,
    JobKind.WITHDRAW: withdraw,
    JobKind.SNAPSHOT: snapshot,
}


def declare_actors(broker: Broker, runner: Runner) -> dict[JobKind, Actor[[int], None]]:
    def declare(kind: JobKind) -> Actor[[int], None]:
        @actor(broker=broker, actor_name=kind.value, queue_name=kind.value)
        def run_job(job_id: int) -> None:
            runner.run(job_id, WORK[kind])

        return run_job

    return {kind: declare(kind) for kind in JobKind}
