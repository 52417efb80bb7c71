"""Builds the public static site from a snapshot, rewriting only what changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from app.gallery import shapes
from app.gallery.case_pages import case_cards, keep_variant
from app.gallery.output import Files, Tally, open_output
from app.gallery.paths import model_path
from app.gallery.run_index import Listed
from app.gallery.run_pages import keep_list, keep_run
from app.gallery.shapes import Shape
from app.gallery.site import Site, static_files
from jobs.snapshot.reader import Snapshot
from models.formats.snapshot import Ring

_LATEST_RUNS_SHOWN = 8


def build_gallery(
    snapshot: Snapshot, folder: Path, *, snapshot_url: str | None = None, repair: bool = True
) -> Tally:
    """Safe to repeat, also after a crash.

    With `snapshot_url`, relative to the gallery's root, pages link to the snapshot's media, and
    none is copied. `repair` looks for files that were deleted since the last build.
    """
    with open_output(folder) as output:
        if repair:
            output.notice_missing_files()
        site = Site(snapshot, output, snapshot_url)
        site.runs.follow(snapshot)
        runs = list(site.runs.oldest_first())
        rings = snapshot.models()
        # No page is written before what it links to, and runs' pages choose their cards' covers.
        output.keep("static/", site.edition, static_files)
        for run in runs:
            keep_run(site, run)
        _keep_cases(site, runs)
        _keep_models(site, rings, runs)
        keep_list(site, "runs/", runs, of=None)
        stamp = site.stamp([], snapshot.index.snapshot_id)
        output.keep("/", stamp, lambda: _front_pages(site, rings, runs))
        output.remove_the_rest()
        return output.tally


def _keep_cases(site: Site, runs: list[Listed]) -> None:
    by_variant = _grouped(runs, lambda run: (run.slug, run.version, run.variant))
    for versions in site.cases.values():
        for case in versions:
            for variant in case.variants:
                keep_variant(site, case, variant, by_variant[case.slug, case.version, variant.slug])


def _keep_models(site: Site, rings: Sequence[Ring], runs: list[Listed]) -> None:
    results: dict[str, list[Shape]] = defaultdict(list)
    for case in (case for versions in site.cases.values() for case in versions):
        names = {"slug": case.slug, "version": case.version, "name": case.name}
        for variant in case.variants:
            about = {"variant": {"slug": variant.slug, "name": variant.name, "caseVersion": names}}
            for row in variant.leaderboard:
                results[row.model_id].append(shapes.board_entry(row) | about)
    by_model = _grouped(runs, lambda run: run.model)
    for ring in rings:
        model = shapes.model(ring) | {"results": results[ring.model_id]}
        _keep_model(site, model, by_model[ring.model_id])


def _keep_model(site: Site, model: Shape, runs: list[Listed]) -> None:
    path, latest = model_path(model["id"]), _latest(runs)

    def make() -> Files:
        return site.page(path, "model", model=model, runs=[site.card(run.id) for run in latest])

    keep_list(site, f"{path}runs/", runs, of={"name": model["id"], "path": path})
    site.output.keep(path, site.stamp(latest, model), make)


def _front_pages(site: Site, rings: Sequence[Ring], runs: list[Listed]) -> Files:
    cases, models = case_cards(site), [shapes.model(ring) for ring in rings]
    latest = [site.card(run.id) for run in _latest(runs)]
    home = site.page("", "home", cases=cases, models=models, runs=latest, run_count=len(runs))
    return (
        site.page("cases/", "cases", cases=cases)
        | site.page("models/", "models", models=models)
        | home
    )


def _latest(oldest_first: list[Listed]) -> list[Listed]:
    return oldest_first[-_LATEST_RUNS_SHOWN:][::-1]


def _grouped(runs: list[Listed], key: Callable[[Listed], object]) -> dict[object, list[Listed]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups
