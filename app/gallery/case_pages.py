"""The gallery's pages for each variant of a case, and the cases' cards."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from urllib.parse import quote

from app.gallery import snapshot_views
from app.gallery.output import Files, IndexedRun
from app.gallery.pass_rates import keep_variant_tallies
from app.gallery.paths import board_runs_path, case_path, from_root, root_from, switched_path
from app.gallery.run_pages import group_runs, update_run_list
from app.gallery.site import Site, leading_variant, leading_version
from app.pages import views
from models.common.enums import BoardMeasure
from models.rules.statistics.agreement import pass_rates
from models.rules.statistics.cells import ALL_SWITCHES, DEFAULT_SWITCHES, Switches
from models.snapshot.documents import CaseDocument, PublishedVariant, copy_fields

BEST_RUNS_SHOWN = 12

_CopiedSheet = tuple[views.ReferenceSheet | None, dict[str, bytes]]


def update_cases(site: Site, runs: list[IndexedRun]) -> None:
    by_variant = group_runs(runs, lambda run: (run.slug, run.version, run.variant))
    for slug, versions in site.cases.items():
        variants = [(case, variant) for case in versions for variant in case.variants]
        sheets = {
            (case.version, variant.slug): _reference_sheet(site, case, variant)
            for case, variant in variants
        }
        for case, variant in variants:
            own_runs = by_variant[slug, case.version, variant.slug]
            _update_variant(site, case, variant, own_runs, sheets)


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
            runs=list(map(site.card, islice(best_runs(site, case, variant), BEST_RUNS_SHOWN))),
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
        update_run_list(site, runs, f"{path}runs/", title, path)
    for own in group_runs(runs, lambda run: run.model).values():
        model_id = own[0].model
        at = board_runs_path(*names, model_id)
        update_run_list(site, own, at, f"{model_id} on {title}", path)


def _other_switches(variant: PublishedVariant) -> list[Switches]:
    """Return the switches, besides the default, under which the variant's board has a page."""
    is_fuel = variant.measure is BoardMeasure.FUEL
    offered = ALL_SWITCHES[1:] if variant.cells else ()
    return [each for each in offered if not (is_fuel and each.failures_as_zero)]


def _tabs(variant: PublishedVariant, sheet: views.ReferenceSheet | None) -> list[str]:
    reference = ["reference"] if sheet or snapshot_views.web_url(variant.reference_build) else []
    checklist = ["items"] if variant.review_items else []
    return ["results", *checklist, *reference, "about"]


def case_cards(site: Site) -> list[snapshot_views.CaseCard]:
    """Return a card for each case: first those with a picture, then those with the most runs."""
    cards = []
    for versions in site.cases.values():
        case = leading_version(versions)
        variant, pictured = leading_variant(case), find_cover_run(site, versions)
        card = copy_fields(
            case,
            snapshot_views.CaseCard,
            run_count=sum(row.completed + row.failures for row in variant.leaderboard),
            board=snapshot_views.board(variant),
            cover=site.find_cover(pictured) if pictured else None,
        )
        cards.append(card)
    return sorted(cards, key=lambda card: (not card.cover, -card.run_count))


def best_runs(site: Site, case: CaseDocument, variant: PublishedVariant) -> Iterator[str]:
    """Yield the id of each model's best run, in the board's order."""
    for row in variant.leaderboard:
        if best := site.runs.find_best(case.slug, case.version, variant.slug, row.model_id):
            yield best


def find_cover_run(site: Site, versions: list[CaseDocument]) -> str | None:
    """Return the id of the run whose cover is also the case's."""
    boards = ((case, variant) for case in versions for variant in case.variants)
    best = (run_id for board in boards for run_id in best_runs(site, *board))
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
