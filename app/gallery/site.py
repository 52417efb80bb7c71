"""What every page of one build shares: the catalog, the runs' cards, and the templates."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from app.gallery import snapshot_views
from app.gallery.output import Cover, Files, IndexedRun, OutputFolder, RunIndex
from app.gallery.paths import RelativeUrls, is_web_url, root_from
from app.pages import views
from app.pages.rendering import render
from app.pages.viewers import script_sources
from models.common.digests import fingerprint, sha256
from models.config.settings import origin_of
from models.snapshot.documents import CaseDocument, PublishedVariant
from models.snapshot.reader import BrokenSnapshot, Snapshot

APP_DIR = Path(__file__).parents[1]
_STATIC = (
    "icon.svg",
    *(f"css/{name}.css" for name in ("base", "parts", "results", "gallery")),
    *(f"js/{name}.js" for name in ("theme", "stage", "slots", "compare")),
    "viewers/*",
    "vendor/three/**/*",
)
_SOURCES = (
    "templates/**/*.html",
    "pages/*.py",
    "gallery/*.py",
    "edition/*.py",
    "exports.py",
    "vendor.json",
    "../models/rules/**/*.py",
)


class Site:
    """One build. With `snapshot_url`, pages link to the snapshot's media instead of copies."""

    def __init__(self, snapshot: Snapshot, output: OutputFolder, snapshot_url: str | None) -> None:
        self.snapshot = snapshot
        self.output = output
        self.snapshot_url = snapshot_url
        self._media_sources = "'self'"
        if snapshot_url and is_web_url(snapshot_url):
            self._media_sources += f" {origin_of(snapshot_url)}"
        self.code_stamp = _stamp_of([_own_stamp(), snapshot_url or ""])
        self.standings = snapshot.standings()
        self.overall = self.standings[0].standings if self.standings else ()
        """The standings over all cases, by score and by tier."""
        self.runs = RunIndex(output.ledger)
        self.thumbnails: dict[str, Cover] = {}
        """The small covers by run id, as far as this build has come."""
        self.cases: dict[str, list[CaseDocument]] = {}
        """The versions of each case by slug, newest first."""
        self.variant_stamp = cache(lambda *names: _stamp_of([repr(self.variant(*names))]))
        self._leading_variants: dict[tuple[str, str], str] = {}
        for entry in snapshot.cases():
            case = snapshot.case(entry)
            if not case.variants:
                raise BrokenSnapshot(entry.document.key, "has no variant")
            self.cases.setdefault(case.slug, []).insert(0, case)
            self._leading_variants[case.slug, case.version] = leading_variant(case).slug
        self.case_names = {slug: versions[0].name for slug, versions in self.cases.items()}
        cases = [case for versions in self.cases.values() for case in versions]
        self.published_variants = [(case, variant) for case in cases for variant in case.variants]
        self._variants = {
            (case.slug, case.version, variant.slug): snapshot_views.run_variant(case, variant)
            for case, variant in self.published_variants
        }

    def variant(self, slug: str, version: str, variant: str) -> views.RunVariant:
        if found := self._variants.get((slug, version, variant)):
            return found
        raise BrokenSnapshot(
            self.snapshot.index.cases.key, f"lacks {slug} {version} {variant}, which has a run"
        )

    def stamp(self, runs: Iterable[IndexedRun], *more: object) -> str:
        """Return the stamp of a page that shows these runs and `more`."""
        shown = (
            run.digest
            + self.variant_stamp(run.slug, run.version, run.variant)
            + ("small" if run.id in self.thumbnails else "")
            for run in runs
        )
        return _stamp_of([self.code_stamp, repr(more), *shown])

    def card(self, run_id: str) -> snapshot_views.RunCard:
        entry = self.runs.entry(run_id)
        of = entry.subject
        variant = self.variant(of.test_case_slug, of.test_case_version, of.variant)
        return snapshot_views.run_card(entry, variant, self.find_cover(run_id))

    def find_cover(self, run_id: str) -> Cover | None:
        return self.thumbnails.get(run_id) or self.runs.find_cover(run_id)

    def urls(self, path: str) -> RelativeUrls:
        return RelativeUrls(root_from(path), self._leading_variants)

    def page(self, path: str, template: str, **context: object) -> dict[str, bytes]:
        urls = self.urls(path)
        text = render(
            f"gallery/{template}.html",
            urls=urls,
            layout="gallery/layout.html",
            script_sources=_script_sources(urls.static()),
            media_sources=self._media_sources,
            **context,
        )
        return {f"{path}index.html": text.encode()}


def leading_version(newest_first: list[CaseDocument]) -> CaseDocument:
    """Return the version that a case opens with: the newest that has runs, if any has."""
    return next((case for case in newest_first if case.run_count), newest_first[0])


def leading_variant(case: CaseDocument) -> PublishedVariant:
    """Return the variant that a version opens with: the first that has runs, if any has."""
    return next((variant for variant in case.variants if variant.leaderboard), case.variants[0])


def _stamp_of(parts: Iterable[str]) -> str:
    return fingerprint("\n".join(parts), 24)


def static_files(home: str) -> Files:
    missing_page = render("gallery/missing.html", home=home).encode()
    return _read(f"static/{pattern}" for pattern in _STATIC) | {"404.html": missing_page}


def _read(patterns: Iterable[str]) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in APP_DIR.glob(pattern) if path.is_file())
    return {path.relative_to(APP_DIR).as_posix(): path.read_bytes() for path in paths}


@cache
def _own_stamp() -> str:
    """Return a digest of the code and templates, so that an upgrade rewrites the pages."""
    return sha256(b"".join((_read(_SOURCES) | _read(f"static/{p}" for p in _STATIC)).values()))


_script_sources = cache(script_sources)
