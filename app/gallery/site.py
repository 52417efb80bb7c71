"""What every page of one build shares: the catalog, the runs' cards, and the templates."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from app.gallery import shapes
from app.gallery.output import Files, Output
from app.gallery.paths import RelativeUrls, root_from
from app.gallery.run_index import Listed, RunIndex
from app.gallery.shapes import Shape
from app.pages.environment import render
from app.viewers import script_sources
from jobs.snapshot.reader import BrokenSnapshot, Snapshot
from models.digests import fingerprint, sha256
from models.formats.snapshot import CaseDocument

APP_DIR = Path(__file__).parents[1]
_STATIC = (
    "icon.svg",
    *(f"css/{name}.css" for name in ("base", "parts", "results", "gallery")),
    *(f"js/{name}.js" for name in ("theme", "stage")),
    "viewers/*",
    "vendor/three/**/*",
)
_SOURCES = ("templates/**/*.html", "pages/*.py", "gallery/*.py", "viewers.py", "vendor.json")


class Setting(NamedTuple):
    """A variant as its runs' pages show it."""

    shape: Shape
    stamp: str


class Site:
    """`snapshot_url` leads from the gallery's root to the snapshot, if its media is not copied."""

    def __init__(self, snapshot: Snapshot, output: Output, snapshot_url: str | None) -> None:
        self.snapshot = snapshot
        self.output = output
        self.snapshot_url = snapshot_url
        self.edition = stamp_of([_own_stamp(), snapshot_url or ""])
        self.runs = RunIndex(output.ledger)
        self.cases: dict[str, list[CaseDocument]] = {}
        """By slug, the newest version first."""
        self._settings: dict[tuple[str, ...], Setting] = {}
        self._first_variants: dict[tuple[str, str], str] = {}
        for entry in snapshot.cases():
            case = snapshot.case(entry)
            if not case.variants:
                raise BrokenSnapshot(entry.document.key, "has no variant")
            self._add(case)

    def setting(self, slug: str, version: str, variant: str) -> Setting:
        if found := self._settings.get((slug, version, variant)):
            return found
        raise BrokenSnapshot(
            self.snapshot.index.cases.key, f"lacks {slug} {version} {variant}, which has a run"
        )

    def stamp(self, runs: Iterable[Listed], *more: object) -> str:
        """For a page that shows these runs, and `more`."""
        shown = (
            run.digest + self.setting(run.slug, run.version, run.variant).stamp for run in runs
        )
        return stamp_of([self.edition, repr(more), *shown])

    def card(self, run_id: str) -> Shape:
        entry = self.runs.entry(run_id)
        of = entry.subject
        setting = self.setting(of.test_case_slug, of.test_case_version, of.variant)
        return shapes.run_row(entry, setting.shape) | {"cover": self.runs.find_cover(run_id)}

    def page(self, path: str, template: str, **context: object) -> dict[str, bytes]:
        urls = RelativeUrls(root_from(path), self._first_variants)
        text = render(
            f"gallery/{template}.html",
            urls=urls,
            layout="gallery/layout.html",
            script_sources=_script_sources(urls.static()),
            **context,
        )
        return {f"{path}index.html": text.encode()}

    def _add(self, case: CaseDocument) -> None:
        self.cases.setdefault(case.slug, []).insert(0, case)
        self._first_variants[case.slug, case.version] = case.variants[0].slug
        for variant in case.variants:
            shape = shapes.variant(case, variant)
            setting = Setting(shape, stamp_of([repr(shape)]))
            self._settings[case.slug, case.version, variant.slug] = setting


def stamp_of(parts: Iterable[str]) -> str:
    return fingerprint("\n".join(parts), 24)


def static_files() -> Files:
    missing_page = (APP_DIR / "templates/gallery/missing.html").read_bytes()
    return _read(f"static/{pattern}" for pattern in _STATIC) | {"404.html": missing_page}


def _read(patterns: Iterable[str]) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in APP_DIR.glob(pattern) if path.is_file())
    return {path.relative_to(APP_DIR).as_posix(): path.read_bytes() for path in paths}


@cache
def _own_stamp() -> str:
    """Changes with any upgrade that could change a page."""
    return sha256(b"".join((_read(_SOURCES) | _read(f"static/{p}" for p in _STATIC)).values()))


_script_sources = cache(script_sources)
