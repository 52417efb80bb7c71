"""Publishes one variant's reference: a site to a build host, or frames to the public bucket."""

import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from app.drawing.actions import DrawingError
from app.references.environments import check_site_credentials, open_frames_bucket, open_site_host
from app.references.selection import Reference
from app.references.sheets import draw_frames, upload_frames
from app.references.shell import ReferenceFailed
from app.references.sites import build_site
from jobs.hosts.interfaces import HostError
from jobs.redaction.scrubber import Fate, Scrubber, open_scrubber
from jobs.release.builds import stage_folder
from models.common.enums import CaseType, Environment
from models.common.limits import REFERENCE_SECONDS
from models.common.refusals import Refusal
from models.config.links import Links, reference_frames_prefix
from models.config.settings import Settings
from models.formats.lockfile import read_reference_builds, record_reference_build
from models.rules.reports import Finding
from models.stores.buckets import StoreError


@dataclass(frozen=True)
class Result:
    """All of it is scrubbed. A dry run of a site has no `url`."""

    url: str | None = None
    frames: tuple[int, ...] = ()
    redacted: tuple[Finding, ...] = ()
    withheld: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class ReferencePublisher:
    settings: Settings
    env: Environment
    dry_run: bool = False
    limit_seconds: float = REFERENCE_SECONDS

    def publish(self, reference: Reference) -> Result:
        """A failure is returned, so that it does not stop the other variants."""
        scrubber = open_scrubber(self.settings)
        is_drawn = reference.case.test_type is CaseType.ASSET_GENERATION
        publish = self._publish_frames if is_drawn else self._publish_site
        try:
            with tempfile.TemporaryDirectory(prefix="tcab-reference-") as scratch:
                return publish(reference, Path(scratch), scrubber)
        except (ReferenceFailed, Refusal, DrawingError, HostError, StoreError, OSError) as error:
            cause = error.full_text if isinstance(error, Refusal) else str(error)
            return Result(error=scrubber.scrub_text(cause))

    def _publish_site(self, reference: Reference, scratch: Path, scrubber: Scrubber) -> Result:
        checkout, url = self.settings.backend_checkout, None
        # A lockfile that could not take the URL is refused before anything is deployed.
        read_reference_builds(checkout, self.env)
        with closing(open_site_host(self.settings, self.env)) as host:
            if not self.dry_run:
                check_site_credentials(self.settings, self.env)
                host.check()
            site = build_site(
                reference.case.build, reference.source, scratch / "copy", seconds=self.limit_seconds
            )
            build = stage_folder(site, scratch / "staged", host=host, scrubber=scrubber)
            if not self.dry_run:
                link = host.deploy(build.folder, branch=reference.branch, digest=build.digest)
                url = Links.from_settings(self.settings).public(link) or link
                record_reference_build(checkout, self.env, *reference.identity, url)
        found = build.manifest
        return Result(url, (), tuple(found.redacted), tuple(found.withheld), tuple(found.notes))

    def _publish_frames(self, reference: Reference, scratch: Path, scrubber: Scrubber) -> Result:
        bucket = None if self.dry_run else open_frames_bucket(self.settings, self.env)
        frames = draw_frames(
            reference.case,
            reference.source,
            scratch,
            bin_dir=self.settings.asset_bin_dir,
            seconds=self.limit_seconds,
        )
        for verdict in scrubber.scrub_tree(frames, scratch / "scrubbed"):
            # Redacting a log could make it draw another image than the one beside it.
            if verdict.fate is not Fate.CLEAN:
                raise ReferenceFailed(f"{verdict.path} holds a key.")
        if bucket:
            upload_frames(frames, bucket, reference_frames_prefix(*reference.identity))
        return Result(frames=reference.case.profile.frames)
