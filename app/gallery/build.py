"""Builds the public static site from a snapshot, rewriting only the pages that changed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from app.gallery import snapshot_views
from app.gallery.case_pages import (
    BEST_RUNS_SHOWN,
    best_runs,
    case_cards,
    find_cover_run,
    update_cases,
)
from app.gallery.covers import update_thumbnails
from app.gallery.downloads import update_downloads
from app.gallery.model_comparison import update_comparisons
from app.gallery.output import BuildCounts, Files, IndexedRun, RunIndex, open_output
from app.gallery.paths import PAGE_RUNS, model_path, run_path
from app.gallery.run_pages import group_runs, run_files, update_run_list
from app.gallery.site import Site, static_files
from app.gallery.standings import update_standings
from app.pages import views
from models.cabinet import Cabinet
from models.snapshot.documents import INDEX_KEY, copy_fields
from models.snapshot.reader import Snapshot

_LATEST_RUNS_SHOWN = 8


def build_gallery(
    snapshot: Snapshot,
    folder: Path,
    *,
    snapshot_url: str | None = None,
    home: str = "/",
    repair: bool = True,
) -> BuildCounts:
    """Bring the folder up to date with the snapshot. It is safe to repeat, also after a crash.

    With `snapshot_url`, absolute or relative to the gallery's root, pages link to the snapshot's
    media, and none is copied. `home` is where the 404 page leads in a browser without scripts.
    `repair` looks for files that were deleted since the last build.
    """
    with open_output(folder) as output:
        if repair:
            output.check_for_missing_files()
        site = Site(snapshot, output, snapshot_url)
        site.runs.update(snapshot)
        runs = list(site.runs.oldest_first())
        models = [snapshot_views.model_card(ring) for ring in snapshot.models()]
        # No page is written before what it links to, and runs' pages choose their cards' covers.
        output.update("static/", site.stamp([], home), partial(static_files, home))
        for run in runs:
            output.update(run_path(run.id), site.stamp([run]), partial(run_files, site, run))
        update_downloads(site, runs)
        update_thumbnails(site, _runs_seen_first(site, runs))
        update_cases(site, runs)
        _update_models(site, models, runs)
        update_standings(site, models)
        update_comparisons(site, models)
        update_run_list(site, runs, "runs/")
        stamp = site.stamp([], snapshot.index.snapshot_id)
        output.update("/", stamp, lambda: _front_pages(site, models, runs))
        output.remove_unused()
        return output.counts


def list_release_links(snapshot: Snapshot, folder: Path) -> list[str]:
    """Return the links to sources and builds in the gallery that was just built in the folder."""
    variants = (variant for entry in snapshot.cases() for variant in snapshot.case(entry).variants)
    references = [variant.reference_build for variant in variants]
    with open_output(folder) as output:
        links = [*references, *RunIndex(output.ledger).links()]
    return [link for link in links if link]


class EmbeddedGallery:
    """The gallery that the embedded default serves beside its snapshot."""

    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        self._is_repaired = False

    def refresh(self) -> None:
        """The workers call this at start and after each snapshot, until it succeeds."""
        if not self._cabinet.public.exists(INDEX_KEY):
            return
        build_gallery(
            Snapshot(self._cabinet.public.stream),
            self._cabinet.settings.public_dir / "gallery",
            snapshot_url="../snapshot/",
            home=urlsplit(self._cabinet.links.gallery or "/").path,
            repair=not self._is_repaired,
        )
        self._is_repaired = True


def _runs_seen_first(site: Site, runs: list[IndexedRun]) -> list[IndexedRun]:
    """Return the runs on the first page of all runs, and on the pages of cases and models."""
    latest = [
        run for own in group_runs(runs, lambda run: run.model).values() for run in _latest(own)
    ]
    ids = {run.id for run in (*runs[-2 * PAGE_RUNS :], *latest)}
    for case, variant in site.published_variants:
        ids.update(islice(best_runs(site, case, variant), BEST_RUNS_SHOWN))
    ids.update(filter(None, (find_cover_run(site, versions) for versions in site.cases.values())))
    return [run for run in runs if run.id in ids]


def _update_models(site: Site, models: Sequence[views.ModelCard], runs: list[IndexedRun]) -> None:
    results = defaultdict(list)
    for case, variant in site.published_variants:
        for result in snapshot_views.model_results(case, variant):
            results[result.model_id].append(result)

    def make(model: views.ModelPage, latest: list[IndexedRun]) -> Files:
        cards = [site.card(run.id) for run in latest]
        return site.page(
            model_path(model.id),
            "model",
            model=model,
            places=places[model.id],
            runs=cards,
            case_names=site.case_names,
        )

    places = views.find_places(site.overall)
    by_model = group_runs(runs, lambda run: run.model)
    for card in models:
        model = copy_fields(card, views.ModelPage, results=results[card.id])
        path, latest = model_path(model.id), _latest(by_model[model.id])
        update_run_list(site, by_model[model.id], f"{path}runs/", model.id, path)
        stamp = site.stamp(latest, model, places[model.id], site.case_names)
        site.output.update(path, stamp, partial(make, model, latest))


def _front_pages(site: Site, models: Sequence[views.ModelCard], runs: list[IndexedRun]) -> Files:
    cases, latest = case_cards(site), [site.card(run.id) for run in _latest(runs)]
    return site.page("cases/", "cases", cases=cases) | site.page(
        "",
        "home",
        tables=site.overall,
        cases=cases,
        models=models,
        runs=latest,
        run_count=len(runs),
    )


def _latest(oldest_first: list[IndexedRun]) -> list[IndexedRun]:
    return oldest_first[-_LATEST_RUNS_SHOWN:][::-1]
