"""Reads the stored cells and groups, from which standings and comparisons are computed."""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.common.enums import BoardMeasure
from models.common.refusals import NotFound, quoted
from models.rules.statistics.cells import BoardCells, Cell, Switches
from models.rules.statistics.groups import Group, in_group_order
from models.rules.statistics.rankings import RankingEntry, ranking
from models.rules.statistics.standings import Standings, newest_versions, standings
from models.tables.catalog import CaseGroup, CellList, Variant


def find_groups(session: Session) -> list[Group]:
    return in_group_order(Group(**row.model_dump()) for row in session.exec(select(CaseGroup)))


def require_group(session: Session, slug: str) -> Group:
    groups = {group.slug: group for group in find_groups(session)}
    if slug not in groups:
        others = "It has:" if groups else "It has no groups."
        raise NotFound(f"The catalog has no group {quoted(slug)}. {others}", list(groups))
    return groups[slug]


def find_boards(session: Session, group: str | None, *, by_harness: bool) -> list[BoardCells]:
    """Return the boards that standings cover: those of each case's newest version with runs.

    They hold either the cells of single harnesses or those of whole models. No run is read.
    """
    name = col(Variant.case_slug), col(Variant.case_version)
    with_runs = sa.select(*name).join(CellList).where(col(CellList.by_harness) == by_harness)
    if group is not None:
        with_runs = with_runs.where(col(Variant.case_slug).in_(require_group(session, group).cases))
    connection = session.connection()
    newest = newest_versions((slug, version) for slug, version in connection.execute(with_runs))
    boards = with_runs.add_columns(col(Variant.slug), col(Variant.measure), col(CellList.cells))
    found = connection.execute(boards.where(sa.tuple_(*name).in_(newest)))
    return list(map(BoardCells._make, found))


def find_standings(
    session: Session, group: str | None, measure: BoardMeasure, switches: Switches
) -> Standings:
    return standings(find_boards(session, group, by_harness=switches.by_harness), measure, switches)


def find_cells(session: Session, variant_id: int) -> list[Cell]:
    """Return a board's cells: those of whole models, and those of single harnesses."""
    lists = select(col(CellList.cells)).filter_by(variant_id=variant_id)
    return [cell for cells in session.exec(lists) for cell in cells]


def find_ranking(session: Session, variant_id: int, switches: Switches) -> list[RankingEntry]:
    measure = session.exec(select(col(Variant.measure)).filter_by(id=variant_id)).one()
    return ranking(measure, find_cells(session, variant_id), switches)
