"""Keeps the reference builds alive at their host, and deletes those that were superseded.

No worker runs a case's build commands, so a renewal is a copy of the site that is being served.
Its message names the lockfile's URL, by which a restored or a new database finds it again.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from jobs.context import WorkerContext
from jobs.failures import explain
from jobs.hosts.embedded import EmbeddedBuilds
from jobs.hosts.interfaces import BuildHost, Deployment, HostError
from jobs.hosts.pages import Pages
from jobs.scratch import scratch_folder
from models.catalog.ingest import move_reference_build, read_reference_rows
from models.common.clock import now
from models.common.digests import file_sha256, listing_sha256
from models.common.enums import Discrepancy, Environment, SurfaceKind
from models.config.settings import Settings
from models.publishing.reconciliation import REFERENCE, note_reference_troubles
from models.rules.publishing import Owner, reference_branch, renewal_time
from models.rules.reports import Difference
from models.snapshot.deploy_hook import update_site_now
from models.snapshot.schedule import awaits_catalog
from models.stores.buckets import is_key
from models.tables.catalog import ReferenceBuild

PAGES_PROJECTS: dict[str, str] = {
    Environment.PROD: "test-cabinet-references",
    Environment.STAGING: "test-cabinet-references-staging",
}

_RENEWAL = re.compile(r"Renewal of (\S+), first deployed (\S+)")


def open_reference_host(settings: Settings, env: str) -> BuildHost:
    if env in PAGES_PROJECTS:
        return Pages(settings, PAGES_PROJECTS[env])
    return EmbeddedBuilds(settings, "references")


def keep_references(context: WorkerContext, *, dry_run: bool) -> Iterator[Difference]:
    """Yield what was superseded, and put each reference that needs a person on the worklist."""
    settings, db = context.cabinet.settings, context.cabinet.db
    rows = read_reference_rows(db)
    troubles: dict[str, str] = {}
    if settings.env in PAGES_PROJECTS and not settings.uses_outside_hosts:
        return
    branches = [reference_branch(row.slug, row.version, row.variant) for row in rows]
    with closing(open_reference_host(settings, settings.env)) as host:
        listed = host.find(set(branches)) if rows else []
        for row, branch in zip(rows, branches, strict=True):
            ours = [each for each in listed if each.branch == branch and _is_ours(each)]
            try:
                yield from _keep(context, host, row, ours, dry_run=dry_run)
            except HostError as error:
                troubles[_name(row)] = explain(error, context.scrubber)
    if not dry_run:
        note_reference_troubles(db, troubles)
    if troubles:
        raise HostError("\n".join(f"{name}: {why}" for name, why in troubles.items()))


def _name(row: ReferenceBuild) -> str:
    return f"{REFERENCE}{row.slug} {row.version} {row.variant}"


def _keep(
    context: WorkerContext,
    host: BuildHost,
    row: ReferenceBuild,
    deployments: list[Deployment],
    *,
    dry_run: bool,
) -> Iterator[Difference]:
    cabinet, locked = context.cabinet, row.locked_url or row.url
    current = next((d for d in deployments if cabinet.links.public(d.url) == row.url), None)
    renewals = (d for d in deployments if _origin(d)[0] == locked and not _is_due(host, d))
    current = next((d for d in renewals if d == current or host.answers(d.url)), current)
    if current is None:
        # A lockfile may also name a site on some other host.
        if PAGES_PROJECTS.get(cabinet.settings.env, ".localhost") in row.url:
            raise HostError(f"{row.url} is gone. Run `tcab publish-reference`, and ingest.")
        return
    superseded = [each for each in deployments if _origin(each)[1] < _origin(current)[1]]
    if superseded:
        links = tuple(each.url for each in superseded)
        yield Difference(_name(row), SurfaceKind.BUILD, Discrepancy.SUPERSEDED, links)
    if dry_run:
        return
    if superseded and not awaits_catalog(cabinet.db):
        update_site_now(cabinet.db)
        for each in superseded:
            host.delete(each)
    if _is_due(host, current):
        with scratch_folder(cabinet.settings) as folder:
            current = _renew(host, current, folder)
    move_reference_build(cabinet.db, row, cabinet.links.public(current.url) or current.url)


def _renew(host: BuildHost, deployment: Deployment, folder: Path) -> Deployment:
    digests = {}
    for path in filter(is_key, host.list_files(deployment)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(host.read(deployment.url, path) or b"")
        digests[path] = file_sha256(folder / path)
    digest = listing_sha256(digests)
    if not digest.startswith(deployment.digest or "unknown"):
        raise HostError(
            f"What {deployment.url} serves is not what was deployed, so it was not renewed. "
            "Run `tcab publish-reference` before it expires."
        )
    url, first_deployed = _origin(deployment)
    mark = f"Renewal of {url}, first deployed {first_deployed.isoformat()}"
    return host.deploy(folder, branch=deployment.branch, digest=digest, mark=mark, reuse_since=None)


def _origin(deployment: Deployment) -> tuple[str, datetime]:
    """Return the URL and time of the deployment that `tcab publish-reference` made."""
    if renewal := _RENEWAL.fullmatch(deployment.mark or ""):
        return renewal[1], datetime.fromisoformat(renewal[2])
    return deployment.url, deployment.created_at


def _is_ours(deployment: Deployment) -> bool:
    is_renewal = _RENEWAL.fullmatch(deployment.mark or "") is not None
    return is_renewal or deployment.mark == Owner(deployment.branch, None).mark


def _is_due(host: BuildHost, deployment: Deployment) -> bool:
    due_at = renewal_time(deployment.created_at, host.retention)
    return due_at is not None and due_at <= now()
