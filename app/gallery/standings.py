"""The gallery's pages of standings: one for each group of cases and each pair of switches."""

from collections.abc import Sequence
from functools import partial

from app.gallery.output import Files
from app.gallery.paths import standings_path
from app.gallery.site import Site
from app.pages import views
from models.rules.statistics.cells import ALL_SWITCHES, DEFAULT_SWITCHES, BoardCells
from models.rules.statistics.groups import Group, boards_of
from models.rules.statistics.standings import standings_by_measure
from models.snapshot.documents import GroupStandings, standings_boards


def update_standings(site: Site, models: Sequence[views.ModelCard]) -> None:
    """The snapshot holds the plain standings. Those under a switch are computed from its cells."""
    groups = [each.group for each in site.standings if each.group]
    page = partial(
        site.page, template="models", models=models, groups=groups, case_names=site.case_names
    )

    def make(published: GroupStandings, boards: list[BoardCells]) -> Files:
        files: dict[str, bytes] = {}
        for switches in ALL_SWITCHES if published.standings else [DEFAULT_SWITCHES]:
            is_plain = switches == DEFAULT_SWITCHES
            tables = published.standings if is_plain else standings_by_measure(boards, switches)
            path = standings_path(_slug(published.group), switches)
            files |= page(path, group=published.group, switches=switches, tables=tables)
        return files

    every_board = standings_boards(case for versions in site.cases.values() for case in versions)
    stamp = site.stamp([], site.snapshot.index.snapshot_id)
    for published in site.standings:
        unit = standings_path(_slug(published.group), DEFAULT_SWITCHES)
        boards = boards_of(published.group, every_board)
        site.output.update(unit, stamp, partial(make, published, boards))
    if not site.standings:
        # A snapshot from before standings has only its models to show.
        only_models = partial(page, "models/", group=None, switches=None, tables=())
        site.output.update("models/", stamp, only_models)


def _slug(group: Group | None) -> str | None:
    return group.slug if group else None
