"""Takes back whatever of a run reached a host, however far its publication came."""

from jobs.context import WorkerContext
from jobs.release.task import ActiveTask, Step
from models.job_queue import Lease
from models.publishing.progress import complete_task
from models.rules.reports import ReleaseReport
from models.snapshot.schedule import awaits_purge

_BEYOND_RECALL = (
    "Clones and forks of the repository, and copies of the build or the snapshot that others "
    "made or cached, cannot be recalled. Revoke any key that was public."
)


def withdraw(context: WorkerContext, lease: Lease) -> None:
    task = ActiveTask(context, lease)
    if task.inputs.step != Step.SNAPSHOT:
        task.enter(Step.SNAPSHOT, _clear_hosts(task))
    task.wait_for_snapshot(awaits_purge)
    complete_task(task.db, lease)


def _clear_hosts(task: ActiveTask) -> ReleaseReport:
    name, notes = None, []
    if task.inputs.scope.repository:
        task.enter(Step.REPOSITORY)
        name = _hide_repository(task)
        notes.append(f"{name} is no longer public." if name else "No repository was found.")
    if task.inputs.scope.build and task.run.has_build:
        task.enter(Step.RETIRE)
        deleted = task.context.hosts.builds.retire(task.run.id, keep=None)
        notes.append(f"Deployments deleted: {deleted}. None is left.")
    return ReleaseReport(repository=name, notes=(*notes, _BEYOND_RECALL))


def _hide_repository(task: ActiveTask) -> str | None:
    listing = task.listing()
    # A worker may have died between creating a repository and noting its name.
    names = dict.fromkeys(filter(None, [listing.noted_name, *task.repository_names()]))
    hidden = [name for name in names if task.context.hosts.source.withdraw(name, listing)]
    return task.context.scrubber.scrub_text(hidden[0]) if hidden else None
