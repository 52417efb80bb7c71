"""Takes back whatever of a run reached a host, however far its publication came."""

from jobs.release.errand import Step, Underway
from jobs.runtime.attempts import Workshop
from models.operations.leases import Lease
from models.operations.progress import complete_errand
from models.operations.snapshots import awaits_purge
from models.rules.reports import ReleaseReport

_BEYOND_RECALL = (
    "Clones and forks of the repository, and copies of the build or the snapshot that others "
    "made or cached, cannot be recalled. Revoke any key that was public."
)


def withdraw(shop: Workshop, lease: Lease) -> None:
    errand = Underway(shop, lease)
    if errand.assignment.step != Step.SNAPSHOT:
        errand.enter(Step.SNAPSHOT, _clear_hosts(errand))
    errand.wait_for_snapshot(awaits_purge)
    complete_errand(errand.db, lease)


def _clear_hosts(errand: Underway) -> ReleaseReport:
    name, notes = None, []
    if errand.assignment.scope.repository:
        errand.enter(Step.REPOSITORY)
        name = _hide_repository(errand)
        notes.append(f"{name} is no longer public." if name else "No repository was found.")
    if errand.assignment.scope.build and errand.run.has_build:
        errand.enter(Step.RETIRE)
        deleted = errand.shop.hosts.builds.retire(errand.run.id, keep=None)
        notes.append(f"Deployments deleted: {deleted}. None is left.")
    return ReleaseReport(repository=name, notes=(*notes, _BEYOND_RECALL))


def _hide_repository(errand: Underway) -> str | None:
    listing = errand.listing()
    # A worker may have died between creating a repository and noting its name.
    names = dict.fromkeys(filter(None, [listing.noted_name, *errand.repository_names()]))
    hidden = [name for name in names if errand.shop.hosts.source.withdraw(name, listing)]
    return errand.shop.scrubber.scrub_text(hidden[0]) if hidden else None
