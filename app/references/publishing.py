"""Selects a case's references, and publishes each: a site to a build host, frames to a bucket.

Each environment has its own host, and never uses another's.
"""

import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from app.drawing.canvas import DrawingError
from app.references.building import ReferenceFailed, build_site, draw_frames, upload_frames
from jobs.hosts.interfaces import HostError
from jobs.redaction.scrubber import Fate, Scrubber, open_scrubber
from jobs.release.builds import stage_folder
from jobs.release.references import open_reference_host
from models.cabinet import open_public_bucket
from models.common.clock import now
from models.common.enums import CaseType, Environment
from models.common.limits import REFERENCE_SECONDS
from models.common.refusals import InvalidInput, NotFound, Refusal, quoted, suggestion
from models.config.links import Links, reference_frames_prefix
from models.config.settings import Settings
from models.formats.catalog import Catalog, read_catalog
from models.formats.lockfile import read_reference_builds, record_reference_build
from models.rules.cases import CaseSpec, case_key, folder_name
from models.rules.publishing import reference_branch
from models.rules.reports import Finding
from models.stores.buckets import Bucket, StoreError


@dataclass(frozen=True)
class Reference:
    case: CaseSpec
    variant: str
    source: Path

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.case.slug, self.case.version, self.variant

    @property
    def branch(self) -> str:
        return reference_branch(*self.identity)


def select_references(
    checkout: Path, name: str, version: str | None = None, variant: str | None = None
) -> list[Reference]:
    """`name` is a slug or a folder. The default is the newest version, with all its references."""
    case = _select_case(read_catalog(checkout), name, version)
    slugs = [spec.slug for spec in case.variants]
    if variant and variant not in slugs:
        raise NotFound(
            f"{case.slug} {case.version} has no variant {quoted(variant)}; "
            f"{suggestion(variant, slugs)}"
        )
    references = [
        Reference(case, spec.slug, checkout / case.folder / spec.reference_implementation)
        for spec in case.variants
        if spec.reference_implementation and variant in (None, spec.slug)
    ]
    if not references:
        subject = " ".join(filter(None, (case.slug, case.version, variant)))
        raise NotFound(f"{subject} declares no reference_implementation.")
    return references


def _select_case(catalog: Catalog, name: str, version: str | None) -> CaseSpec:
    key = case_key(name)
    in_folder = {case.slug for case in catalog.cases if folder_name(case.folder) == key}
    slug = key if key in {case.slug for case in catalog.cases} else min(in_folder, default=None)
    if slug != key and len(in_folder) > 1:
        raise InvalidInput(f"Several cases have a folder {name}. Give a slug:", sorted(in_folder))
    named = [case for case in catalog.cases if case.slug == slug]
    if exact := [case for case in named if case.version == version]:
        return exact[0]
    # A version that cannot be read may be the one that is meant.
    folders = {key, *(folder_name(case.folder) for case in named)}
    if broken := tuple(f for f in catalog.unreadable if folder_name(f) in folders):
        problems = [problem for problem in catalog.problems if problem.startswith(broken)]
        raise InvalidInput(f"A version of {name} cannot be read.", problems)
    if not named:
        slugs = sorted({case.slug for case in catalog.cases})
        raise NotFound(f"The catalog has no case {quoted(name)}; {suggestion(name, slugs)}")
    if version:
        versions = [case.version for case in named]
        raise NotFound(f"{name} has no version {quoted(version)}; {suggestion(version, versions)}")
    return named[-1]


@dataclass(frozen=True)
class ReferenceResult:
    """What publishing one reference did, with secrets removed. A dry run has no `url`."""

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

    def publish(self, reference: Reference) -> ReferenceResult:
        """Publish one reference. A failure is returned, so that other variants can go on."""
        scrubber = open_scrubber(self.settings)
        is_drawn = reference.case.test_type is CaseType.ASSET_GENERATION
        publish = self._publish_frames if is_drawn else self._publish_site
        try:
            with tempfile.TemporaryDirectory(prefix="tcab-reference-") as scratch:
                return publish(reference, Path(scratch), scrubber)
        except (ReferenceFailed, Refusal, DrawingError, HostError, StoreError, OSError) as error:
            cause = error.full_text if isinstance(error, Refusal) else str(error)
            return ReferenceResult(error=scrubber.scrub_text(cause))

    def _publish_site(
        self, reference: Reference, scratch: Path, scrubber: Scrubber
    ) -> ReferenceResult:
        checkout, url = self.settings.backend_checkout, None
        # A lockfile that could not take the URL is refused before anything is deployed.
        read_reference_builds(checkout, self.env)
        with closing(open_reference_host(self.settings, self.env)) as host:
            if not self.dry_run:
                check_site_credentials(self.settings, self.env)
                host.check()
            site = build_site(
                reference.case.build, reference.source, scratch / "copy", seconds=self.limit_seconds
            )
            build = stage_folder(site, scratch / "staged", host=host, scrubber=scrubber)
            if not self.dry_run:
                link = host.deploy(
                    build.folder,
                    branch=reference.branch,
                    digest=build.digest,
                    mark=reference.branch,
                    reuse_since=now() - timedelta(days=1),
                ).url
                url = Links.from_settings(self.settings).public(link) or link
                record_reference_build(checkout, self.env, *reference.identity, url)
        found = build.manifest
        return ReferenceResult(
            url, (), tuple(found.redacted), tuple(found.withheld), tuple(found.notes)
        )

    def _publish_frames(
        self, reference: Reference, scratch: Path, scrubber: Scrubber
    ) -> ReferenceResult:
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
        return ReferenceResult(frames=reference.case.profile.frames)


def check_site_credentials(settings: Settings, env: Environment) -> None:
    has_both = settings.cloudflare_api_token and settings.cloudflare_account_id
    if env is not Environment.LOCAL and not has_both:
        raise InvalidInput(f"Sites for {env} need CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID.")


def open_frames_bucket(settings: Settings, env: Environment) -> Bucket:
    if env is Environment.LOCAL:
        return open_public_bucket(settings.model_copy(update={"r2_bucket": None}))
    if not settings.r2_bucket:
        raise InvalidInput(f"Frames for {env} need its bucket: set TCAB_R2_BUCKET and its keys.")
    if settings.env != env:
        raise InvalidInput(
            f"The bucket {settings.r2_bucket} is configured for {settings.env}, not {env}. "
            f"Run this with {env}'s settings, TCAB_ENV={env} among them."
        )
    return open_public_bucket(settings)
