"""Each variant's tabs, and the cards that lead to them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from urllib.parse import quote

from app.gallery import shapes
from app.gallery.paths import case_path, root_from
from app.gallery.run_index import Cover, Listed
from app.gallery.run_pages import keep_list
from app.gallery.shapes import Shape
from app.gallery.site import Site
from models.formats.snapshot import CaseDocument, PublishedVariant

_BEST_RUNS_SHOWN = 12


def keep_variant(
    site: Site, case: CaseDocument, variant: PublishedVariant, runs: Sequence[Listed]
) -> None:
    path = case_path(case.slug, case.version, variant.slug)
    setting = site.setting(case.slug, case.version, variant.slug)
    pickers = [(each.version, each.variants[0].slug) for each in site.cases[case.slug]]
    sheet, copies = _reference_sheet(site, variant, f"{path}reference/")
    stamp = site.stamp(runs, variant, setting.stamp, pickers, copies)
    site.output.keep(path, stamp, lambda: copies | _tabs(site, case, variant, sheet, len(runs)))
    if runs:
        name = f"{case.name} · {variant.name} · {case.version}"
        keep_list(site, f"{path}runs/", runs, of={"name": name, "path": path})


def case_cards(site: Site) -> list[Shape]:
    """Those with a picture come first, and then those with the most runs."""
    cards = [
        shapes.case(versions[0])
        | {
            "runCount": sum(each.run_count for each in versions),
            "board": shapes.board(versions[0].variants[0]),
            "cover": next(filter(None, _covers(site, versions)), None),
        }
        for versions in site.cases.values()
    ]
    return sorted(cards, key=lambda card: (not card["cover"], -card["runCount"]))


def _tabs(
    site: Site, case: CaseDocument, variant: PublishedVariant, sheet: Shape | None, run_count: int
) -> dict[str, bytes]:
    path = case_path(case.slug, case.version, variant.slug)
    shape = site.setting(case.slug, case.version, variant.slug).shape
    build = shapes.web_url(variant.reference_build)
    tabs = ["reference", "about"] if build or sheet else ["about"]
    page = partial(
        site.page,
        template="case",
        case=shape["caseVersion"],
        versions=[each.version for each in site.cases[case.slug]],
        variant=shape | {"referenceBuild": build, "referenceSheet": sheet},
        board=shapes.board(variant),
        tabs=["results", *tabs],
        runs=[site.card(run) for run in islice(_best_runs(site, case, variant), _BEST_RUNS_SHOWN)],
        run_count=run_count,
    )
    files = page(path, tab="results")
    if case is site.cases[case.slug][0] and variant is case.variants[0]:
        files |= page(case_path(case.slug), tab="results")
    for tab in tabs:
        files |= page(f"{path}{tab}/", tab=tab)
    return files


def _best_runs(site: Site, case: CaseDocument, variant: PublishedVariant) -> Iterator[str]:
    """One for each model, in the board's order."""
    for row in variant.leaderboard:
        if best := site.runs.find_best(case.slug, case.version, variant.slug, row.model_id):
            yield best


def _covers(site: Site, versions: list[CaseDocument]) -> Iterator[Cover | None]:
    for case in versions:
        for variant in case.variants:
            yield from map(site.runs.find_cover, _best_runs(site, case, variant))


def _reference_sheet(
    site: Site, variant: PublishedVariant, page_path: str
) -> tuple[Shape | None, dict[str, bytes]]:
    """The sheet and the copies of its files. They have no digest, so every build reads them."""
    copies: dict[str, bytes] = {}

    def locate(key: str, name: str) -> str | None:
        if site.snapshot_url:
            return root_from(page_path) + site.snapshot_url + quote(key)
        if (content := site.snapshot.find_reference_file(key)) is None:
            return None
        copies[page_path + name] = content
        return name

    files = [
        {"index": frame.index, "imageUrl": image, "actionsUrl": actions}
        for frame in (variant.reference_sheet.files if variant.reference_sheet else ())
        if (image := locate(frame.image_key, f"{frame.index}.png"))
        for actions in [locate(frame.actions_key, f"{frame.index}.actions.json")]
    ]
    return {"files": files} if files else None, copies
