"""The job that lists what the hosts have in public, and compares it with the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from jobs.context import WorkerContext
from jobs.failures import explain
from jobs.hosts.interfaces import Host, HostError, RateLimited, RepositoryInfo, waiting_for
from jobs.release.references import keep_references
from models.common.clock import in_seconds, now
from models.common.enums import Discrepancy, SurfaceKind
from models.job_queue import Lease, LeaseLost
from models.publishing.rate_limits import find_rate_limit, note_rate_limit
from models.publishing.reconciliation import (
    HostListing,
    Seen,
    begin_reconciliation,
    end_reconciliation,
    find_discrepancies,
    list_noted_repositories,
    list_released_runs,
    note_repository_ids,
    resolve,
)
from models.publishing.requests import retry_failed_restaging
from models.publishing.surfaces import read_cabinet_id
from models.rules.publishing import Owner, find_owner
from models.rules.reports import Difference
from models.snapshot.schedule import queue_snapshot_if_outdated
from models.tables.publishing import Reconciliation

Lister = Callable[[], Iterator[tuple[str, Seen]]]


def reconcile(context: WorkerContext, lease: Lease) -> None:
    """Compare each host in turn. One that fails is named, and the others go on."""
    db, hosts = context.cabinet.db, context.hosts
    asked, cabinet_id = begin_reconciliation(db, lease), read_cabinet_id(db)
    compare = partial(_compare, context, lease, asked)
    with_repository: set[str] = set()
    list_repositories = partial(_list_repositories, context, cabinet_id, with_repository)
    list_builds = partial(_list_builds, context, cabinet_id, with_repository)
    differences: list[Difference] = []
    errors = []
    for host, comparison in (
        (hosts.source, compare(SurfaceKind.REPOSITORY, list_repositories, None)),
        (hosts.builds, compare(SurfaceKind.BUILD, list_builds, hosts.builds.retention)),
        (hosts.builds, keep_references(context, dry_run=asked.dry_run)),
    ):
        try:
            _check_not_limited(context, host)
            differences += comparison
        except LeaseLost:
            raise
        except Exception as error:
            if isinstance(error, RateLimited):
                note_rate_limit(db, error.host, until=in_seconds(error.seconds))
            errors.append(explain(error, context.scrubber))
    if not asked.dry_run:
        retry_failed_restaging(db)
        queue_snapshot_if_outdated(context.cabinet)
    end_reconciliation(db, lease, asked.id, differences, errors)


def _check_not_limited(context: WorkerContext, host: Host) -> None:
    if find_rate_limit(context.cabinet.db, host.name):
        raise HostError(waiting_for(host.name))


def _compare(
    context: WorkerContext,
    lease: Lease,
    asked: Reconciliation,
    kind: SurfaceKind,
    list_host: Lister,
    retention: timedelta | None,
) -> Iterator[Difference]:
    db, runs = context.cabinet.db, defaultdict[str, list[Seen]](list)
    listing = HostListing(kind, now(), runs, retention)
    # An entry can slip between two pages of a listing, so nothing is missing until a second look.
    for _ in range(2):
        for run_id, seen in list_host():
            if seen not in runs[run_id]:
                runs[run_id].append(seen)
        found = find_discrepancies(db, listing)
        if {Discrepancy.MISSING, Discrepancy.GONE}.isdisjoint(found.values()):
            break
    if kind is SurfaceKind.REPOSITORY and not asked.dry_run:
        note_repository_ids(db, listing)
    yield from filter(
        None, (resolve(db, lease, listing, run_id, asked) for run_id in sorted(found))
    )


def _list_repositories(
    context: WorkerContext, cabinet_id: str, with_repository: set[str]
) -> Iterator[tuple[str, Seen]]:
    noted = {
        host_id or name: RepositoryInfo(Owner(run_id, cabinet_id), "", name, host_id)
        for run_id, name, host_id in list_noted_repositories(context.cabinet.db)
    }
    for found in context.hosts.source.list_public():
        if marked := find_owner(found.description):
            info: RepositoryInfo | None = RepositoryInfo(Owner(marked.run_id, cabinet_id), "")
        else:
            info = noted.get(found.id) or noted.get(found.name)
        if info and info.owns(found):
            with_repository.add(info.owner.run_id)
            yield info.owner.run_id, Seen((found.name,), host_id=found.id)


def _list_builds(
    context: WorkerContext, cabinet_id: str, with_repository: set[str]
) -> Iterator[tuple[str, Seen]]:
    run_ids = list_released_runs(context.cabinet.db) | with_repository
    for deployment in context.hosts.builds.list_all(run_ids):
        owner = find_owner(deployment.mark)
        if owner and owner.cabinet_id in (None, cabinet_id):
            yield owner.run_id, Seen(deployment.links, deployment.digest)
