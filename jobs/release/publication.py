"""The steps of a publication, and of its preview. Any of them may be cut short and repeated."""

from dataclasses import replace

from jobs.hosts.errors import HostRefusal
from jobs.hosts.interfaces import Commit
from jobs.redaction.scrubber import POLICY_VERSION
from jobs.release.builds import StagedBuild, check_within_limits
from jobs.release.errand import Step, Underway
from jobs.release.staging import Staged, stage
from jobs.runtime.attempts import Workshop
from jobs.runtime.scratch import scratch_folder
from models.operations.leases import Lease
from models.operations.placements import find_placement, note_deploying, note_repository
from models.operations.progress import complete_errand, record_step, relink_run
from models.operations.snapshots import awaits_snapshot
from models.rules.reports import Release

_REPLACED = (
    "This release replaces an earlier commit. Clones and forks keep that one, and GitHub serves "
    "it by its id until it collects garbage. Revoke any key that it held."
)


def preview(shop: Workshop, lease: Lease) -> None:
    errand = Underway(shop, lease)
    errand.enter(Step.STAGE)
    with scratch_folder(shop.cabinet.settings) as folder:
        staged = stage(shop, errand.assignment, folder)
    report = staged.report(_planned_name(errand, staged), with_files=True)
    complete_errand(errand.db, lease, report=report)


def publish(shop: Workshop, lease: Lease) -> None:
    errand = Underway(shop, lease)
    run = errand.run
    if run.published and errand.assignment.step in (Step.SNAPSHOT, Step.RETIRE):
        release = errand.assignment.release
    else:
        release = _release(errand)
    if run.published:
        _move_links(errand, release)
    _retire_superseded(errand, release.playable_build)
    complete_errand(errand.db, lease, release=release)


def _release(errand: Underway) -> Release:
    errand.wait_out_rate_limits(Step.REPOSITORY, Step.DEPLOY)
    errand.enter(Step.STAGE)
    with scratch_folder(errand.shop.cabinet.settings) as folder:
        staged = stage(errand.shop, errand.assignment, folder)
        if staged.source and errand.run.commit_id not in (None, staged.source.commit.id):
            staged.notes.append(_REPLACED)
        record_step(
            errand.db, errand.lease, Step.STAGE, staged.report(_planned_name(errand, staged))
        )
        check_within_limits(staged.breaches)
        if staged.source is None:
            return Release(policy_version=POLICY_VERSION)
        commit, digest = staged.source.commit, staged.build.digest if staged.build else None
        current = replace(errand.assignment.release, policy_version=POLICY_VERSION)
        is_same = (commit.id, digest) == (current.commit_id, current.build_digest)
        if is_same and errand.assignment.only_removes:
            return current
        name = _push(errand, staged, commit)
        build = _deploy(errand, staged.build) if staged.build else None
    errand.enter(Step.LINK)
    link = errand.shop.hosts.source.present(name, errand.listing(), homepage=build)
    return Release(link, build, commit.id, digest, POLICY_VERSION)


def _planned_name(errand: Underway, staged: Staged) -> str | None:
    return errand.repository_names()[0] if staged.source else None


def _push(errand: Underway, staged: Staged, commit: Commit) -> str:
    host, names = errand.shop.hosts.source, errand.repository_names()
    errand.enter(Step.REPOSITORY)
    listing = errand.listing()
    if listing.noted_name and listing.noted_name not in names:
        # Its name holds a key that was not known to be one when it was made.
        host.withdraw(listing.noted_name, listing)
    name = next((name for name in names if host.claim(name, listing)), None)
    if name is None:
        raise HostRefusal(f"Other repositories have the names {', '.join(names)}. Rename one.")
    note_repository(errand.db, errand.lease, errand.run.id, name)
    errand.enter(Step.PUSH, staged.report(name))
    host.push(name, commit)
    return name


def _deploy(errand: Underway, build: StagedBuild) -> str:
    errand.enter(Step.DEPLOY)
    since = note_deploying(errand.db, errand.lease, errand.run.id)
    return errand.shop.hosts.builds.deploy(
        build.folder, branch=errand.run.id, digest=build.digest, since=since
    )


def _move_links(errand: Underway, release: Release) -> None:
    """The deployment that a public run links to stays until the snapshot links to the next."""
    relink_run(errand.db, errand.lease, release)
    errand.enter(Step.SNAPSHOT)
    errand.wait_for_snapshot(awaits_snapshot)


def _retire_superseded(errand: Underway, keep: str | None) -> None:
    if since := find_placement(errand.db, errand.run.id).deploying_since:
        errand.enter(Step.RETIRE)
        errand.shop.hosts.builds.retire(errand.run.id, keep=keep, since=since)
