"""The job that brings one surface to its recorded state: it removes it, or keeps it alive."""

from jobs.context import WorkerContext
from jobs.release.hosting import RunHosting
from jobs.release.staging import stage
from jobs.scratch import scratch_folder
from models.common.clock import now
from models.common.enums import SurfaceKind, SurfaceState
from models.common.refusals import ArtifactsMissing
from models.job_queue import Lease
from models.publishing.progress import read_renewal_inputs
from models.publishing.surfaces import begin_surface_job, end_surface_job
from models.rules.publishing import renewal_time
from models.snapshot.schedule import awaits_purge
from models.tables.publishing import Surface


def converge(context: WorkerContext, lease: Lease) -> None:
    """Make one attempt. After any error the surface is due again, so this never gives up."""
    db, hosts = context.cabinet.db, context.hosts
    surface, run = begin_surface_job(db, lease)
    hosting = RunHosting(context, lease, surface.run_id, run)
    if surface.kind is not SurfaceKind.SNAPSHOT:
        is_build = surface.kind is SurfaceKind.BUILD
        hosting.wait_out_rate_limit(hosts.builds if is_build else hosts.source)
    match surface.state, surface.kind:
        case SurfaceState.REMOVING, kind:
            _remove(hosting, kind)
            end_surface_job(db, lease, surface.state, state=SurfaceState.REMOVED)
        case SurfaceState.PUBLIC, SurfaceKind.BUILD if run and run.playable_build:
            _renew(context, lease, hosting, surface, run.playable_build)
        case SurfaceState.PUBLIC, SurfaceKind.REPOSITORY if run and run.published and surface.name:
            if is_public := hosting.is_repository_public():
                info = hosting.repository_info()
                hosts.source.present(surface.name, info, homepage=run.playable_build)
            state = None if is_public else SurfaceState.MISSING
            end_surface_job(db, lease, surface.state, state=state)
        case _:
            end_surface_job(db, lease, surface.state)


def _remove(hosting: RunHosting, kind: SurfaceKind) -> None:
    match kind:
        case SurfaceKind.REPOSITORY:
            hosting.hide_repository()
        case SurfaceKind.BUILD:
            hosting.delete_deployments()
        case SurfaceKind.SNAPSHOT:
            hosting.wait_for_snapshot(awaits_purge)


def _renew(
    context: WorkerContext, lease: Lease, hosting: RunHosting, surface: Surface, link: str
) -> None:
    """Deploy the build again before its host deletes it.

    The earlier deployment is left to expire, so a page that still links to it goes on working.
    """
    db, host = context.cabinet.db, context.hosts.builds
    due_at = renewal_time(surface.deployed_at or now(), host.retention)
    if due_at is None or due_at > now():
        end_surface_job(db, lease, surface.state, due_at=due_at)
    elif hosting.was_taken_down(surface, link):
        end_surface_job(db, lease, surface.state, state=SurfaceState.MISSING)
    else:
        with scratch_folder(context.cabinet.settings) as folder:
            build = stage(context, read_renewal_inputs(db, surface.run_id), folder).build
            if build is None:
                raise ArtifactsMissing("No file of the build can be released, so it will expire.")
            deployed = hosting.deploy(build, reuse_since=None)
        end_surface_job(db, lease, surface.state, deployed=deployed)
