"""Builds the public static site from a snapshot, rewriting only the pages that changed."""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from app.gallery import snapshot_views
from app.gallery.covers import choose_cover, cover_fit, update_thumbnails
from app.gallery.downloads import keep_rows, update_downloads
from app.gallery.model_comparison import update_comparisons
from app.gallery.output import (
    BuildCounts,
    Cover,
    Files,
    IndexedRun,
    LazyFile,
    RunIndex,
    open_output,
)
from app.gallery.pass_rates import keep_run_tally, keep_variant_tallies
from app.gallery.paths import (
    PAGE_RUNS,
    RunListPage,
    board_runs_path,
    case_path,
    from_root,
    model_path,
    paginate,
    root_from,
    run_path,
    switched_path,
)
from app.gallery.site import Site, leading_variant, leading_version, static_files
from app.gallery.standings import update_standings
from app.pages import views
from models.cabinet import Cabinet
from models.common import limits
from models.common.enums import BoardMeasure
from models.rules.statistics.agreement import pass_rates
from models.rules.statistics.cells import ALL_SWITCHES, DEFAULT_SWITCHES, Switches
from models.snapshot import documents as public
from models.snapshot.documents import (
    INDEX_KEY,
    CaseDocument,
    PublishedVariant,
    copy_fields,
    media_key,
    safe_extension,
)
from models.snapshot.reader import BrokenSnapshot, Snapshot

_LATEST_RUNS_SHOWN = 8
_BEST_RUNS_SHOWN = 12
_EVENTS_SHOWN = 100
_EVENT_BYTES_SHOWN = 100 * limits.KIB

_CopiedSheet = tuple[views.ReferenceSheet | None, dict[str, bytes]]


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
            output.update(run_path(run.id), site.stamp([run]), partial(_run_files, site, run))
        update_downloads(site, runs)
        update_thumbnails(site, _met_first(site, runs))
        _update_cases(site, runs)
        _update_models(site, models, runs)
        update_standings(site, models)
        update_comparisons(site, models)
        _update_run_list(site, runs, "runs/")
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


def _met_first(site: Site, runs: list[IndexedRun]) -> list[IndexedRun]:
    """Return the runs on the first page of all runs, and on the pages of cases and models."""
    latest = [run for own in _grouped(runs, lambda run: run.model).values() for run in _latest(own)]
    ids = {run.id for run in (*runs[-2 * PAGE_RUNS :], *latest)}
    for case, variant in site.published_variants:
        ids.update(islice(_best_runs(site, case, variant), _BEST_RUNS_SHOWN))
    ids.update(filter(None, (_find_pictured(site, versions) for versions in site.cases.values())))
    return [run for run in runs if run.id in ids]


def _update_cases(site: Site, runs: list[IndexedRun]) -> None:
    by_variant = _grouped(runs, lambda run: (run.slug, run.version, run.variant))
    for slug, versions in site.cases.items():
        variants = [(case, variant) for case in versions for variant in case.variants]
        sheets = {
            (case.version, variant.slug): _reference_sheet(site, case, variant)
            for case, variant in variants
        }
        for case, variant in variants:
            own_runs = by_variant[slug, case.version, variant.slug]
            _update_variant(site, case, variant, own_runs, sheets)


def _update_models(site: Site, models: Sequence[views.ModelCard], runs: list[IndexedRun]) -> None:
    results = defaultdict(list)
    for case, variant in site.published_variants:
        for result in snapshot_views.model_results(case, variant):
            results[result.model_id].append(result)

    def make(model: views.ModelPage, latest: list[IndexedRun]) -> Files:
        cards = [site.card(run.id) for run in latest]
        return site.page(
            model_path(model.id), "model", model=model, places=places[model.id], runs=cards
        )

    places = views.find_places(site.overall)
    by_model = _grouped(runs, lambda run: run.model)
    for card in models:
        model = copy_fields(card, views.ModelPage, results=results[card.id])
        path, latest = model_path(model.id), _latest(by_model[model.id])
        _update_run_list(site, by_model[model.id], f"{path}runs/", model.id, path)
        stamp = site.stamp(latest, model, places[model.id])
        site.output.update(path, stamp, partial(make, model, latest))


def _front_pages(site: Site, models: Sequence[views.ModelCard], runs: list[IndexedRun]) -> Files:
    cases, latest = _case_cards(site), [site.card(run.id) for run in _latest(runs)]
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


def _grouped(
    runs: Sequence[IndexedRun], key: Callable[[IndexedRun], object]
) -> dict[object, list[IndexedRun]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def _update_variant(
    site: Site,
    case: CaseDocument,
    variant: PublishedVariant,
    runs: Sequence[IndexedRun],
    sheets: Mapping[tuple[str, str], _CopiedSheet],
) -> None:
    """`sheets` has the reference of every variant of the case, by version and variant."""

    def choice(version: CaseDocument, chosen: PublishedVariant) -> views.Choice:
        sheet, _ = sheets[version.version, chosen.slug]
        name = copy_fields(chosen, views.VariantName)
        return views.Choice(version.version, name, _tabs(chosen, sheet))

    names = case.slug, case.version, variant.slug
    path = case_path(*names)
    about = copy_fields(case, views.CasePage)
    sheet, copies = sheets[case.version, variant.slug]
    versions = [choice(each, leading_variant(each)) for each in site.cases[case.slug]]
    variants = [choice(case, each) for each in case.variants]
    leads = case is leading_version(site.cases[case.slug]) and variant is leading_variant(case)

    def make() -> Files:
        view = site.variant(*names)
        build, tabs = snapshot_views.web_url(variant.reference_build), _tabs(variant, sheet)
        page = partial(
            site.page,
            template="case",
            case=about,
            versions=versions,
            variants=variants,
            variant=copy_fields(
                view, views.VariantPage, reference_build=build, reference_sheet=sheet
            ),
            board=snapshot_views.board(variant),
            switches=DEFAULT_SWITCHES if variant.cells else None,
            tabs=tabs,
            pass_rates=pass_rates(variant.rubric, keep_variant_tallies(site, names, runs)),
            runs=list(map(site.card, islice(_best_runs(site, case, variant), _BEST_RUNS_SHOWN))),
            run_count=len(runs),
        )
        files = copies | (page(case_path(case.slug), tab="results") if leads else {})
        for tab in tabs:
            files |= page(path if tab == "results" else f"{path}{tab}/", tab=tab)
        for switches in _other_switches(variant):
            board = snapshot_views.switched_board(variant, switches)
            files |= page(
                switched_path(path, switches), tab="results", board=board, switches=switches
            )
        return files

    stamp = site.stamp(runs, variant, about, versions, variants, leads, copies)
    site.output.update(path, stamp, make)
    title = f"{case.name} · {variant.name} · {case.version}"
    if runs:
        _update_run_list(site, runs, f"{path}runs/", title, path)
    for own in _grouped(runs, lambda run: run.model).values():
        model_id = own[0].model
        at = board_runs_path(*names, model_id)
        _update_run_list(site, own, at, f"{model_id} on {title}", path)


def _other_switches(variant: PublishedVariant) -> list[Switches]:
    """Return the switches, besides the default, under which the variant's board has a page."""
    is_fuel = variant.measure is BoardMeasure.FUEL
    offered = ALL_SWITCHES[1:] if variant.cells else ()
    return [each for each in offered if not (is_fuel and each.failures_as_zero)]


def _tabs(variant: PublishedVariant, sheet: views.ReferenceSheet | None) -> list[str]:
    reference = ["reference"] if sheet or snapshot_views.web_url(variant.reference_build) else []
    checklist = ["items"] if variant.review_items else []
    return ["results", *checklist, *reference, "about"]


def _case_cards(site: Site) -> list[snapshot_views.CaseCard]:
    """Return a card for each case: first those with a picture, then those with the most runs."""
    cards = []
    for versions in site.cases.values():
        case = leading_version(versions)
        variant, pictured = leading_variant(case), _find_pictured(site, versions)
        card = copy_fields(
            case,
            snapshot_views.CaseCard,
            run_count=sum(row.completed + row.failures for row in variant.leaderboard),
            board=snapshot_views.board(variant),
            cover=site.find_cover(pictured) if pictured else None,
        )
        cards.append(card)
    return sorted(cards, key=lambda card: (not card.cover, -card.run_count))


def _best_runs(site: Site, case: CaseDocument, variant: PublishedVariant) -> Iterator[str]:
    """Yield the id of each model's best run, in the board's order."""
    for row in variant.leaderboard:
        if best := site.runs.find_best(case.slug, case.version, variant.slug, row.model_id):
            yield best


def _find_pictured(site: Site, versions: list[CaseDocument]) -> str | None:
    """Return the id of the run whose cover is also the case's."""
    boards = ((case, variant) for case in versions for variant in case.variants)
    best = (run_id for board in boards for run_id in _best_runs(site, *board))
    return next(filter(site.runs.find_cover, best), None)


def _reference_sheet(site: Site, case: CaseDocument, variant: PublishedVariant) -> _CopiedSheet:
    """Return the sheet and copies of its files. They have no digest, so every build reads them."""
    page_path = f"{case_path(case.slug, case.version, variant.slug)}reference/"
    copies: dict[str, bytes] = {}

    def locate(key: str, name: str) -> str | None:
        if site.snapshot_url:
            return from_root(root_from(page_path), site.snapshot_url + quote(key))
        if (content := site.snapshot.find_reference_file(key)) is None:
            return None
        copies[page_path + name] = content
        return name

    files = [
        views.ReferenceFrame(index=frame.index, image_url=image, actions_url=actions)
        for frame in (variant.reference_sheet.files if variant.reference_sheet else ())
        if (image := locate(frame.image_key, f"{frame.index}.png"))
        for actions in [locate(frame.actions_key, f"{frame.index}.actions.json")]
    ]
    return views.ReferenceSheet(files=files) if files else None, copies


def _update_run_list(
    site: Site, runs: Sequence[IndexedRun], path: str, name: str = "", parent: str = ""
) -> None:
    """List runs, given oldest first: all, or those of `name`, whose page is `parent`."""
    of = {"name": name, "path": parent} if parent else None

    def make(page: RunListPage) -> Files:
        cards = [site.card(run.id) for run in page.runs]
        return site.page(page.path, "runs", page=page, runs=cards, newest=path, of=of)

    for page in paginate(path, runs):
        stamp = site.stamp(page.runs, page.newer, page.older, of)
        site.output.update(page.path, stamp, partial(make, page))


def _run_files(site: Site, listed: IndexedRun) -> Files:
    entry = site.runs.entry(listed.id)
    run, path = site.snapshot.run(entry), run_path(listed.id)
    copies: dict[str, bytes | LazyFile] = {}

    def place(stored: public.Stored) -> str:
        """Return the object's URL as the gallery's root links to it, and plan any copy."""
        if site.snapshot_url:
            return site.snapshot_url + stored.key
        # The snapshot's own key is not trusted to be this run's, or to be inert.
        is_log = isinstance(stored, public.Events)
        key = media_key(
            listed.id, stored.sha256, ".jsonl" if is_log else safe_extension(stored.key)
        )
        copies[key] = partial(site.snapshot.stream, stored)
        return key

    def locate(stored: public.Stored) -> str:
        return from_root(root_from(path), place(stored))

    variant = site.variant(listed.slug, listed.version, listed.variant)
    view, cover = snapshot_views.run_page(run, variant, locate), choose_cover(run)
    keep_rows(site, listed, run)
    keep_run_tally(site, listed, run)
    shown = Cover(place(cover), cover_fit(run, variant), cover.size) if cover else None
    site.runs.set_cover(listed.id, shown)
    page = site.page(
        path,
        "run",
        run=view,
        build=view.playable_build,
        omissions=run.omissions,
        events=_first_events(site, run.events) if run.events else [],
        event_count=run.events and run.events.count,
        events_url=run.events and locate(run.events),
    )
    return copies | page


def _first_events(site: Site, events: public.Events) -> list[Any]:
    """Return the events that a page shows, which end with the one that fills its share of bytes."""
    if events.size > limits.SNAPSHOT_DOCUMENT_BYTES:
        raise BrokenSnapshot(events.key, f"is too large to read, at {events.size:,} bytes")
    lines = io.BytesIO(site.snapshot.read(events)).readlines(_EVENT_BYTES_SHOWN)[:_EVENTS_SHOWN]
    try:
        return [json.loads(line) for line in lines if line.strip()]
    except (ValueError, RecursionError):
        raise BrokenSnapshot(events.key, "holds a line that is not JSON") from None
