"""The steps of a publication, and of its preview. Any of them may be cut short and repeated."""

from dataclasses import replace

from jobs.context import WorkerContext
from jobs.hosts.interfaces import Commit, HostRefusal
from jobs.redaction.scrubber import POLICY_VERSION
from jobs.release.builds import StagedBuild, check_within_limits
from jobs.release.staging import StagedRelease, stage
from jobs.release.task import ActiveTask, Step
from jobs.scratch import scratch_folder
from models.job_queue import Lease
from models.publishing.placements import find_placement, note_deploying, note_repository
from models.publishing.progress import complete_task, record_step, relink_run
from models.rules.reports import Release
from models.snapshot.schedule import awaits_snapshot

_REPLACED = (
    "This release replaces an earlier commit. Clones and forks keep that one, and GitHub serves "
    "it by its id until it collects garbage. Revoke any key that it held."
)


def preview(context: WorkerContext, lease: Lease) -> None:
    task = ActiveTask(context, lease)
    task.enter(Step.STAGE)
    with scratch_folder(context.cabinet.settings) as folder:
        staged = stage(context, task.inputs, folder)
    report = staged.report(_planned_name(task, staged), with_files=True)
    complete_task(task.db, lease, report=report)


def publish(context: WorkerContext, lease: Lease) -> None:
    task = ActiveTask(context, lease)
    run = task.run
    if run.published and task.inputs.step in (Step.SNAPSHOT, Step.RETIRE):
        release = task.inputs.release
    else:
        release = _release(task)
    if run.published:
        _move_links(task, release)
    _retire_superseded(task, release.playable_build)
    complete_task(task.db, lease, release=release)


def _release(task: ActiveTask) -> Release:
    task.wait_out_rate_limits(Step.REPOSITORY, Step.DEPLOY)
    task.enter(Step.STAGE)
    with scratch_folder(task.context.cabinet.settings) as folder:
        staged = stage(task.context, task.inputs, folder)
        if staged.source and task.run.commit_id not in (None, staged.source.commit.id):
            staged.notes.append(_REPLACED)
        record_step(task.db, task.lease, Step.STAGE, staged.report(_planned_name(task, staged)))
        check_within_limits(staged.breaches)
        if staged.source is None:
            return Release(policy_version=POLICY_VERSION)
        commit, digest = staged.source.commit, staged.build.digest if staged.build else None
        current = replace(task.inputs.release, policy_version=POLICY_VERSION)
        is_same = (commit.id, digest) == (current.commit_id, current.build_digest)
        if is_same and task.inputs.only_removes:
            return current
        name = _push(task, staged, commit)
        build = _deploy(task, staged.build) if staged.build else None
    task.enter(Step.LINK)
    link = task.context.hosts.source.present(name, task.listing(), homepage=build)
    return Release(link, build, commit.id, digest, POLICY_VERSION)


def _planned_name(task: ActiveTask, staged: StagedRelease) -> str | None:
    return task.repository_names()[0] if staged.source else None


def _push(task: ActiveTask, staged: StagedRelease, commit: Commit) -> str:
    host, names = task.context.hosts.source, task.repository_names()
    task.enter(Step.REPOSITORY)
    listing = task.listing()
    if listing.noted_name and listing.noted_name not in names:
        # Its name holds a key that was not known to be one when it was made.
        host.withdraw(listing.noted_name, listing)
    name = next((name for name in names if host.claim(name, listing)), None)
    if name is None:
        raise HostRefusal(f"Other repositories have the names {', '.join(names)}. Rename one.")
    note_repository(task.db, task.lease, task.run.id, name)
    task.enter(Step.PUSH, staged.report(name))
    host.push(name, commit)
    return name


def _deploy(task: ActiveTask, build: StagedBuild) -> str:
    task.enter(Step.DEPLOY)
    since = note_deploying(task.db, task.lease, task.run.id)
    return task.context.hosts.builds.deploy(
        build.folder, branch=task.run.id, digest=build.digest, since=since
    )


def _move_links(task: ActiveTask, release: Release) -> None:
    """The deployment that a public run links to stays until the snapshot links to the next."""
    relink_run(task.db, task.lease, release)
    task.enter(Step.SNAPSHOT)
    task.wait_for_snapshot(awaits_snapshot)


def _retire_superseded(task: ActiveTask, keep: str | None) -> None:
    if since := find_placement(task.db, task.run.id).deploying_since:
        task.enter(Step.RETIRE)
        task.context.hosts.builds.retire(task.run.id, keep=keep, since=since)
