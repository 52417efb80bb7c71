"""Groups of test cases, each of which has standings of its own."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.rules.statistics.cells import BoardCells


@dataclass(frozen=True)
class Group:
    """`cases` holds slugs. `rank` places the group among the others."""

    slug: str
    name: str
    summary: str | None
    rank: int | None
    cases: tuple[str, ...]


def in_group_order(groups: Iterable[Group]) -> list[Group]:
    """Order groups by ascending rank, with the unranked last, and then by name."""
    return sorted(groups, key=lambda each: (each.rank is None, each.rank, each.name, each.slug))


def boards_of(group: Group | None, boards: Iterable[BoardCells]) -> list[BoardCells]:
    """Keep the boards of a group's cases, or with no group all of them."""
    return [board for board in boards if group is None or board.slug in group.cases]
