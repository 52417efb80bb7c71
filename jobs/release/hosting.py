"""Puts one run's repository and build on their hosts, and takes them off. All is safe to repeat."""

from collections.abc import Callable, Iterator
from datetime import datetime

from jobs.context import WorkerContext
from jobs.failures import Postponed
from jobs.hosts.interfaces import Commit, Host, HostError, HostRefusal, RepositoryInfo, waiting_for
from jobs.release.builds import StagedBuild
from models.common.clock import in_seconds
from models.common.digests import fingerprint
from models.common.enums import SurfaceKind
from models.database.connection import Database
from models.job_queue import Lease
from models.publishing.rate_limits import find_rate_limit
from models.publishing.run_secrets import read_secrets
from models.publishing.surfaces import (
    Deployed,
    claim_alias,
    find_free_names,
    find_surface,
    note_links,
    read_cabinet_id,
)
from models.rules.publishing import Owner, describe_repository, renewal_time, repository_names
from models.runs.amending import find_earlier_records
from models.snapshot.deploy_hook import update_site_now
from models.snapshot.schedule import find_snapshot_job
from models.tables.publishing import Surface
from models.tables.runs import Run

_LEAST_WAIT_SECONDS = 0.2
_NO_SNAPSHOT = (
    "The workers cannot write the snapshot. Their log says why, and so may `tcab doctor`."
)


class RunHosting:
    """`run` is None for a release that this cabinet made and no longer knows."""

    def __init__(self, context: WorkerContext, lease: Lease, run_id: str, run: Run | None) -> None:
        self._context = context
        self._db = context.cabinet.db
        self._lease = lease
        self._run = run
        self._owner = Owner(run_id, read_cabinet_id(self._db))
        self._source, self._builds = context.hosts.source, context.hosts.builds

    def wait_out_rate_limit(self, host: Host) -> None:
        self._wait_out(host.name)

    def wait_out_creation_limit(self) -> None:
        self._wait_out(self._source.creation_limit)

    def _wait_out(self, limit: str) -> None:
        if until := find_rate_limit(self._db, limit):
            raise Postponed(until, waiting_for(limit))

    def wait_for_snapshot(self, is_behind: Callable[[Database, str], bool]) -> None:
        """Put the job off until the snapshot, and the gallery made from it, show the change."""
        if is_behind(self._db, self._owner.run_id):
            seconds = self._context.cabinet.settings.snapshot_coalesce_seconds / 2
            job = find_snapshot_job(self._db)
            why = _NO_SNAPSHOT if job and job.attempts > 1 else None
            raise Postponed(in_seconds(max(seconds, _LEAST_WAIT_SECONDS)), why)
        self._context.gallery.catch_up()

    def repository_names(self) -> list[str]:
        """Return the names that hold no key and are no other run's, with the one in use first.

        No alias or amendment renames a public run's repository, since people link to it.
        """
        run = self._run
        if run is None:
            return []
        names = self._safe_names(run.case_slug, run.harness, run.reported_model_id)
        if run.published:
            names += [name for name, is_safe in self._find_earlier_name() if is_safe]
        return find_free_names(self._db, run.id, list(dict.fromkeys(names)))

    def has_secret_in_name(self) -> bool:
        """Tell whether the repository was named after text that is now amended and a secret."""
        return any(not is_safe for _, is_safe in self._find_earlier_name())

    def _find_earlier_name(self) -> Iterator[tuple[str, bool]]:
        """Yield the name in use, if an earlier record gave it, and whether it holds no key."""
        run_id, in_use = self._owner.run_id, self.repository_info().noted_name
        for record in find_earlier_records(self._db, run_id):
            subject = record.case_slug, record.harness, record.model_id
            safe = self._safe_names(*subject)
            if in_use and in_use in (*safe, *repository_names(run_id, *subject)):
                yield in_use, in_use in safe
                return

    def _safe_names(self, *subject: str) -> list[str]:
        run_id = self._owner.run_id
        scrubber = self._context.scrubber.knowing(read_secrets(self._db, run_id))
        names = repository_names(run_id, *map(scrubber.scrub_text, subject))
        # Checked again, since lower case and hyphens can give a text the shape of a key.
        return [name for name in names if not scrubber.holds_secret(name)]

    def repository_info(self) -> RepositoryInfo:
        summary = ""
        if run := self._run:
            case = f"{run.case_slug} {run.case_version}"
            summary = f"{case} by {run.reported_model_id} with {run.harness}"
        description = describe_repository(self._owner, self._context.scrubber.scrub_text(summary))
        surface = find_surface(self._db, self._owner.run_id, SurfaceKind.REPOSITORY)
        noted = (surface.name, surface.host_id) if surface else ()
        return RepositoryInfo(self._owner, description, *noted)

    def is_repository_public(self) -> bool:
        info = self.repository_info()
        return bool(info.noted_name and self._source.is_public(info.noted_name, info))

    def claim_repository(self, commit: Commit) -> tuple[str, str]:
        """Create the run's repository or find it again, and return its name and its id."""
        info, names = self.repository_info(), self.repository_names()
        if info.noted_name and info.noted_name not in names:
            # Its name holds a key that was not known to be one when it was made.
            self._source.withdraw(info.noted_name, info)
        for name in names:
            if host_id := self._source.claim(name, info, commit):
                return name, host_id
            if name == info.noted_name:
                # The run's own may live on under another name, and is about to be forgotten.
                self._source.withdraw(name, info)
        raise HostRefusal(f"Other repositories have the names {', '.join(names)}. Rename one.")

    def hide_repository(self) -> None:
        info = self.repository_info()
        # A worker may have died between creating a repository and noting its name.
        for name in dict.fromkeys(filter(None, [info.noted_name, *self.repository_names()])):
            self._source.withdraw(name, info)

    def deploy(self, build: StagedBuild, *, reuse_since: datetime | None) -> Deployed:
        """Deploy the build, unless the host has had the same one since `reuse_since`.

        Its link is the branch's alias, which outlives a renewal. No two runs share an alias.
        """
        branches = (branch for branch in self._branches() if self._claims_alias(branch))
        made = self._builds.deploy(
            build.folder,
            branch=next(branches),
            digest=build.digest,
            mark=self._owner.mark,
            reuse_since=reuse_since,
        )
        renew_at = renewal_time(made.created_at, self._builds.retention)
        return Deployed(made.alias or made.url, build.digest, made.created_at, renew_at)

    def was_taken_down(self, surface: Surface, link: str) -> bool:
        """Tell whether the build is gone before its time, which only a person can have caused.

        A visit is the cheap test, but also fails without an `index.html` or behind a bot check.
        """
        if surface.has_expired(self._builds.retention) or self._builds.answers(link):
            return False
        listed = self._builds.find(self._branches(), since=surface.deployed_at)
        return not any(link in each.links for each in listed)

    def delete_deployments(self, *, keep: str | None = None, since: datetime | None = None) -> None:
        """Delete the run's deployments, except the one that the link `keep` leads to.

        A deleted deployment may go on answering, so each of its links is asked until it is dead.
        """
        run_id, deleted = self._owner.run_id, set[str]()
        surface = find_surface(self._db, run_id, SurfaceKind.BUILD)
        links = set(surface.deleted_links if surface else ())
        # Listed until nothing is left, since others' deletions can shift an entry between pages.
        while doomed := [
            each
            for each in self._builds.find(self._branches(), since=since)
            if keep not in each.links and each.id not in deleted and self._owner.owns(each.mark)
        ]:
            links.update(link for each in doomed for link in each.links)
            note_links(self._db, self._lease, run_id, tuple(sorted(links)))
            update_site_now(self._db)
            for each in doomed:
                self._builds.delete(each)
                deleted.add(each.id)
        if links:
            answering = self._find_answering(links - {keep}, deleted)
            note_links(self._db, self._lease, run_id, answering)
            if answering:
                raise HostError(
                    f"{answering[0]} was deleted, but {self._builds.name} still serves it."
                )

    def _find_answering(self, links: set[str], deleted: set[str]) -> tuple[str, ...]:
        """An alias that has passed to a deployment that stays no longer counts."""
        answering = set(filter(self._builds.answers, links))
        if answering:
            listed = self._builds.list_all(self._branches())
            answering -= {each.alias for each in listed if each.id not in deleted}
        return tuple(sorted(answering))

    def _branches(self) -> tuple[str, str]:
        """Return the run's id, and the branch that it gets if another run has that one's alias."""
        run_id = self._owner.run_id
        return run_id, f"{fingerprint(run_id, 24)}-{run_id}"

    def _claims_alias(self, branch: str) -> bool:
        alias = self._builds.alias_of(branch)
        return alias is None or claim_alias(self._db, self._owner.run_id, alias)
