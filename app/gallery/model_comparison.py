"""The one page that sets any model against any other, and the files that its script reads.

Each model has a file with its games, its figures on cases and points, and its comparisons with the
models that sort after it. A comparison names figures by their keys, which keeps the files small.
So two files hold all about a pair, and `js/compare.js` computes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import orjson

from app.gallery.output import Files
from app.gallery.pass_rates import read_variant_tallies
from app.gallery.paths import COMPARE_PATH, segment
from app.gallery.site import Site
from app.pages import views
from app.pages.formatting import label, percent
from app.pages.model_comparison import Figure, Link, Section, Wording
from models.rules.statistics.cells import BoardCells
from models.rules.statistics.model_comparison import BoardName, BoardVerdicts, Comparer
from models.rules.statistics.standings import STANDINGS_MEASURES


@dataclass
class _Game:
    """A model's best run of a variant. It is shown by its `build`, or else by its `picture`.

    The note of a picture holds its CSS classes.
    """

    board: str
    run: Link
    build: Link | None
    picture: Link | None


@dataclass
class _ModelFile:
    games: dict[str, _Game] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    against: dict[str, list[object]] = field(default_factory=dict)


def update_comparisons(site: Site, models: Sequence[views.ModelCard]) -> None:
    """Call it once the pages of runs and cases are up to date."""

    def make() -> Files:
        files = _compare_all(site, sorted(model.id for model in models))
        names = {model_id: f"{segment(model_id)}.json" for model_id in files}
        # The query keeps a browser from mixing the files of two builds.
        sources = {model_id: f"{name}?{stamp}" for model_id, name in names.items()}
        page = site.page(COMPARE_PATH, "model_comparison", models=models, sources=sources)
        return page | {COMPARE_PATH + names[key]: orjson.dumps(each) for key, each in files.items()}

    stamp = site.stamp([], site.snapshot.index.snapshot_id)
    site.output.update(COMPARE_PATH, stamp, make)


def _compare_all(site: Site, model_ids: list[str]) -> dict[str, _ModelFile]:
    boards, verdicts = [], {}
    for case, variant in site.published_variants:
        if variant.cells:
            name = case.slug, case.version, variant.slug
            boards.append(BoardCells(*name, variant.measure, variant.cells))
            verdicts[name] = BoardVerdicts(variant.rubric, read_variant_tallies(site, name))
    # A snapshot from before standings has no cells to compare.
    files = {model_id: _ModelFile() for model_id in model_ids if boards}
    wording = Wording(site.urls(COMPARE_PATH), site.case_names)
    for measure in STANDINGS_MEASURES:
        comparer = Comparer(boards, verdicts, measure)
        for a, b in combinations(files, 2):
            found = comparer.compare(a, b)
            if not found.cases:
                continue
            section = _without_figures(wording.section(found), files[a], files[b])
            played = [board for case in found.cases for board in case.a.boards]
            section["games"] = [f"{each.slug}/{each.version}/{each.variant}" for each in played]
            files[a].against.setdefault(b, []).append(section)
    for board in boards:
        for model_id in files:
            if run_id := site.runs.find_best(*board[:3], model_id):
                files[model_id].games["/".join(board[:3])] = _game(site, wording, board[:3], run_id)
    return files


def _without_figures(section: Section, a: _ModelFile, b: _ModelFile) -> dict[str, object]:
    """Move a section's figures to their models' files. A row keeps their key and their marks."""
    tables = []
    for table in section.tables:
        rows = []
        for _, (of_a, of_b) in table.rows:
            key = of_a.figure.key
            a.figures[key], b.figures[key] = of_a.figure, of_b.figure
            rows.append((key, of_a.mark, of_b.mark))
        tables.append(table._asdict() | {"rows": rows})
    return section._asdict() | {"tables": tables}


def _game(site: Site, wording: Wording, board: BoardName, run_id: str) -> _Game:
    run, urls = site.card(run_id), site.urls(COMPARE_PATH)
    result = [run.rating and label(run.rating), run.score is not None and percent(run.score)]
    note = " · ".join(each for each in (*result, f"with {run.harness}") if each)
    build = picture = None
    if run.playable_build:
        build = Link(f"The build of {run.model_id}", run.playable_build)
    elif run.cover:
        picture = Link(
            f"The work of {run.model_id}", urls.media(run.cover.url), f"cover hue-0 {run.cover.fit}"
        )
    return _Game(
        wording.board_name(*board), Link(run.model_id, urls.run(run_id), note), build, picture
    )
