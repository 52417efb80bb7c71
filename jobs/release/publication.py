"""The steps of a publication, and of its preview. Any of them may be cut short and repeated."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum, auto

import structlog

from jobs.context import WorkerContext
from jobs.failures import Postponed, explain
from jobs.hosts.interfaces import Host, HostError, RateLimited
from jobs.redaction.scrubber import POLICY_VERSION
from jobs.release.builds import StagedBuild, check_within_limits
from jobs.release.hosting import RunHosting
from jobs.release.source import StagedSource
from jobs.release.staging import StagedRelease, stage
from jobs.scratch import scratch_folder
from models.common.clock import in_seconds, now
from models.common.enums import SurfaceKind, SurfaceState
from models.common.refusals import Unavailable
from models.job_queue import Lease
from models.publishing.progress import (
    begin_task,
    complete_task,
    record_step,
    record_surface,
    relink_run,
)
from models.publishing.rate_limits import note_rate_limit
from models.publishing.surfaces import find_surface
from models.rules.reports import Release, ReleaseReport
from models.snapshot.deploy_hook import update_site_now
from models.snapshot.schedule import awaits_snapshot

_REPLACED = (
    "This release replaces an earlier commit. Clones and forks keep that one. "
    "Revoke any key that it held."
)

log = structlog.get_logger()


class Step(StrEnum):
    STAGE = auto()
    REPOSITORY = auto()
    PUSH = auto()
    DEPLOY = auto()
    LINK = auto()
    SNAPSHOT = auto()
    RETIRE = auto()


def preview(context: WorkerContext, lease: Lease) -> None:
    _Publication(context, lease).preview()


def publish(context: WorkerContext, lease: Lease) -> None:
    _Publication(context, lease).publish()


class _Publication:
    def __init__(self, context: WorkerContext, lease: Lease) -> None:
        self._context = context
        self._lease = lease
        self._db, self._hosts = context.cabinet.db, context.hosts
        self._inputs = begin_task(self._db, lease)
        self._run = self._inputs.run
        self._hosting = RunHosting(context, lease, self._run.id, self._run)
        self._step = Step.STAGE
        # An imported run is public, but at the hosts its release is a first one.
        self._is_released = self._run.published and not self._run.imported

    def preview(self) -> None:
        self._enter(Step.STAGE)
        with scratch_folder(self._context.cabinet.settings) as folder:
            staged = stage(self._context, self._inputs, folder)
        report = staged.report(self._planned_name(staged), with_files=True)
        complete_task(self._db, self._lease, report=report)

    def publish(self) -> None:
        if self._run.published and self._inputs.step in (Step.SNAPSHOT, Step.RETIRE):
            release = self._inputs.release
        else:
            release = self._release()
        if self._run.published:
            # The deployment that a public run links to stays until the snapshot links to the next.
            relink_run(self._db, self._lease, release)
            self._enter(Step.SNAPSHOT)
            self._hosting.wait_for_snapshot(awaits_snapshot)
        build = find_surface(self._db, self._run.id, SurfaceKind.BUILD)
        # Of a build that somebody deleted, an earlier deployment may be left, unredacted.
        keep = None if build and build.state is SurfaceState.MISSING else release.playable_build
        if build and (build.needs_retiring or keep is None):
            self._wait_for_host(self._hosts.builds)
            self._enter(Step.RETIRE)
            self._hosting.delete_deployments(keep=keep, since=build.created_at)
        if not release.source_repo and self._is_restoring(SurfaceKind.REPOSITORY):
            update_site_now(self._db)
            self._enter(Step.REPOSITORY)
            self._hosting.wait_out_creation_limit()
            raise Postponed(now())
        complete_task(self._db, self._lease, release=release)

    def _wait_until_ready(self) -> None:
        """Put the job off until it can finish. A redaction starts even if only a part can."""
        scope, only_removes = self._inputs.scope, self._inputs.only_removes
        if not only_removes:
            try:
                self._db.check_room()
            except Unavailable as refusal:
                raise self._postponed(refusal.message) from None
        # Under policy 0, staging reads the public repository.
        if scope.repository and (not only_removes or self._run.policy_version == 0):
            self._wait_for_host(self._hosts.source)
            if not (self._is_released or self._hosting.repository_info().noted_name):
                self._hosting.wait_out_creation_limit()
        if scope.build and self._run.has_build and not only_removes:
            self._wait_for_host(self._hosts.builds)

    def _wait_for_host(self, host: Host) -> None:
        """Hand the job back if this worker cannot use the host, since another may be able to.

        Leaving the queue unread would hide the cause, and keep a withdrawal waiting behind the job.
        """
        self._hosting.wait_out_rate_limit(host)
        if refusal := self._context.host_checks.find_refusal(host):
            cause = explain(refusal, self._context.scrubber)
            log.error("this worker cannot publish", error=cause)
            raise self._postponed(f"Waiting for a worker that can use {host.name}. {cause}")

    def _postponed(self, why: str) -> Postponed:
        return Postponed(in_seconds(self._context.cabinet.settings.lease_seconds / 3), why)

    def _release(self) -> Release:
        self._wait_until_ready()
        self._enter(Step.STAGE)
        release = replace(
            self._inputs.release, policy_version=POLICY_VERSION, imported=self._inputs.is_imported
        )
        with scratch_folder(self._context.cabinet.settings) as folder:
            staged = stage(self._context, self._inputs, folder)
            if staged.source and release.commit_id not in (None, staged.source.commit.id):
                staged.notes.append(_REPLACED)
            record_step(
                self._db, self._lease, Step.STAGE, staged.report(self._planned_name(staged))
            )
            check_within_limits(staged.breaches)
            if staged.source is None:
                return release
            try:
                release, name = self._with_source(release, staged, staged.source)
            except (HostError, Postponed):
                if self._inputs.only_removes:
                    self._replace_build_alone(staged.build)
                raise
            release = self._with_build(release, staged.build)
        if name:
            self._enter(Step.LINK)
            info, homepage = self._hosting.repository_info(), release.playable_build
            link = self._hosts.source.present(name, info, homepage=homepage)
            release = replace(release, source_repo=link)
            record_surface(self._db, self._lease, SurfaceKind.REPOSITORY)
        return release

    def _with_source(
        self, release: Release, staged: StagedRelease, source: StagedSource
    ) -> tuple[Release, str | None]:
        """Push the commit if it is to be sent, and then return its repository's name too."""
        self._wait_for_host(self._hosts.source)
        if not self._should_send(SurfaceKind.REPOSITORY, self._replaces(source)):
            return release, None
        if (name := self._claim_repository(source)) is None:
            return replace(release, source_repo=None), None
        self._enter(Step.PUSH, staged.report(name))
        self._hosts.source.push(name, source.commit)
        return replace(release, commit_id=source.commit.id), name

    def _replaces(self, source: StagedSource) -> bool:
        """Tell whether the repository that the run has, if any, must give way to a new one."""
        return source.commit.id != self._run.commit_id or self._hosting.has_secret_in_name()

    def _replace_build_alone(self, build: StagedBuild | None) -> None:
        """Take a secret out of the build, although the source's host has failed or is waited for.

        The run's record changes last, so a later attempt repeats whatever was left undone.
        """
        stopped_at, earlier = self._step, self._inputs.release
        with suppress(HostError, Postponed):
            if (release := self._with_build(earlier, build)) != earlier:
                self._hosting.delete_deployments(keep=release.playable_build)
                relink_run(self._db, self._lease, release)
        self._enter(stopped_at)

    def _claim_repository(self, source: StagedSource) -> str | None:
        """Return the repository's name, or None if a public run has to wait for a new one.

        Such a run goes on, so that the wait keeps no secret in its build or in the snapshot.
        """
        self._enter(Step.REPOSITORY)
        # A replacement hides the old repository, which a later attempt must not take for
        # somebody's takedown.
        is_replaced = self._is_released and self._replaces(source)
        is_restoring = is_replaced or self._is_restoring(SurfaceKind.REPOSITORY)
        state = SurfaceState.RESTORING if is_restoring else SurfaceState.PUBLIC
        record_surface(self._db, self._lease, SurfaceKind.REPOSITORY, state)
        try:
            name, host_id = self._hosting.claim_repository(source.commit)
        except RateLimited as limit:
            if not self._is_released or limit.host != self._hosts.source.creation_limit:
                raise
            until = in_seconds(limit.seconds)
            note_rate_limit(self._db, limit.host, until=until, grows=limit.grows)
            record_surface(self._db, self._lease, SurfaceKind.REPOSITORY, SurfaceState.RESTORING)
            return None
        record_surface(self._db, self._lease, SurfaceKind.REPOSITORY, name=name, host_id=host_id)
        return name

    def _is_restoring(self, kind: SurfaceKind) -> bool:
        surface = find_surface(self._db, self._run.id, kind)
        return surface is not None and surface.state is SurfaceState.RESTORING

    def _with_build(self, release: Release, build: StagedBuild | None) -> Release:
        if build is None:
            return replace(release, playable_build=None, build_digest=None)
        if not self._should_send(SurfaceKind.BUILD, build.digest != release.build_digest):
            return release
        self._wait_for_host(self._hosts.builds)
        self._enter(Step.DEPLOY)
        # One that is being put back stays so until the end, so that a later attempt sends it too.
        is_restoring = self._is_restoring(SurfaceKind.BUILD)
        state = SurfaceState.RESTORING if is_restoring else SurfaceState.PUBLIC
        surface = record_surface(self._db, self._lease, SurfaceKind.BUILD, state)
        deployed = self._hosting.deploy(build, reuse_since=surface.created_at)
        record_surface(self._db, self._lease, SurfaceKind.BUILD, deployed=deployed)
        return replace(release, playable_build=deployed.link, build_digest=build.digest)

    def _should_send(self, kind: SurfaceKind, differs: bool) -> bool:
        """Only an operator's word puts back what somebody deleted or hid at the host."""
        if not self._inputs.only_removes:
            return True
        surface = find_surface(self._db, self._run.id, kind)
        if surface is None or surface.state is not SurfaceState.PUBLIC or not differs:
            return surface is not None and surface.state is SurfaceState.RESTORING
        if kind is SurfaceKind.REPOSITORY:
            is_there = self._hosting.is_repository_public()
        else:
            self._wait_for_host(self._hosts.builds)
            link = self._run.playable_build
            is_there = link is not None and not self._hosting.was_taken_down(surface, link)
        if not is_there:
            record_surface(self._db, self._lease, kind, SurfaceState.MISSING)
        return is_there

    def _enter(self, step: Step, report: ReleaseReport | None = None) -> None:
        """Record the step, which also proves that the job is still ours and still wanted."""
        record_step(self._db, self._lease, step, report)
        self._step = step
        log.info("step", step=step.value, run=self._context.scrubber.scrub_text(self._run.id))

    def _planned_name(self, staged: StagedRelease) -> str | None:
        return self._hosting.repository_names()[0] if staged.source else None
