"""A variant's effective domains and checklist, from the tables that declare them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from models.common.refusals import quoted, suggestion
from models.formats.manifests import Declarations, ItemTable, SubItemTable, title_of
from models.formats.toml_files import TomlPosition
from models.rules.checklists import Domain, Point, ReviewItem, Rubric

Entry = TypeVar("Entry")
Layer = tuple[Declarations, TomlPosition]

OVERALL = Domain("overall", "Overall")


def with_positions(
    entries: Iterable[Entry], place: TomlPosition
) -> list[tuple[Entry, TomlPosition]]:
    return [(entry, place / index) for index, entry in enumerate(entries)]


def check_distinct(ids: Iterable[tuple[str, TomlPosition]]) -> None:
    """Refuse a repeated id. Letter case tells none apart, since writeups ignore it."""
    seen: set[str] = set()
    for identifier, place in ids:
        if identifier.casefold() in seen:
            raise place.fault(f"{quoted(identifier)} is declared twice")
        seen.add(identifier.casefold())


def resolve(name: str, declared: Collection[str], place: TomlPosition) -> str:
    """Return the declared id that `name` stands for, in any letter case."""
    if name in declared:
        return name
    for identifier in declared:
        if identifier.casefold() == name.casefold():
            return identifier
    raise place.fault(f"{quoted(name)} is not declared; {suggestion(name, declared)}")


def build_rubric(case: Layer, variant: Layer) -> Rubric:
    layers = (case, variant)
    domains = _domains(layers)
    if case[0].review.format == 2 or any(table.review.categories for table, _ in layers):
        return Rubric(domains, _categories(layers))
    return Rubric(domains, _items(layers, {domain.id for domain in domains}))


def _domains(layers: Sequence[Layer]) -> tuple[Domain, ...]:
    tables = [
        pair for layer, place in layers for pair in with_positions(layer.domain, place / "domain")
    ]
    check_distinct((table.id, place / "id") for table, place in tables)
    domains = tuple(
        Domain(table.id, table.name or title_of(table.id), table.description) for table, _ in tables
    )
    return domains or (OVERALL,)


def _items(layers: Sequence[Layer], domains: set[str]) -> tuple[ReviewItem, ...]:
    tables = [
        pair
        for layer, place in layers
        for pair in with_positions(layer.review_item, place / "review_item")
    ]
    check_distinct((table.id, place / "id") for table, place in tables)
    check_distinct(
        (point.id, at / "id") for table, place in tables for point, at in _points(table, place)
    )
    return tuple(
        ReviewItem(
            id=table.id,
            title=table.title or title_of(table.id),
            points=tuple(point for point, _ in _points(table, place)),
            text=table.text or table.description,
            domain=table.domain and resolve(table.domain, domains, place / "domain"),
            proof=table.proof,
            sequences=tuple(table.sequences),
            frames=tuple(table.frames),
        )
        for table, place in tables
    )


def _points(item: ItemTable, place: TomlPosition) -> Iterator[tuple[Point, TomlPosition]]:
    subs = with_positions(item.sub_items, place / "sub_items") + with_positions(
        item.sub_item, place / "sub_item"
    )
    if not subs:
        yield _point(item.id, item, Fraction(item.weight)), place
    for sub, at in subs:
        yield _point(f"{item.id}.{sub.id}", sub, Fraction(item.weight, len(subs))), at


def _point(verdict_id: str, table: SubItemTable, weight: Fraction) -> Point:
    title = table.title or title_of(table.id)
    return Point(verdict_id, title, weight, table.text or table.description, table.proof)


def _categories(layers: Sequence[Layer]) -> tuple[ReviewItem, ...]:
    """Read `format = 2`, where a variant that reuses a category's id appends to it."""
    categories: dict[str, ReviewItem] = {}
    verdict_ids: list[tuple[str, TomlPosition]] = []
    for layer, place in layers:
        if layer.review_item:
            raise (place / "review_item").fault("cannot be mixed with [review] format = 2")
        tables = with_positions(layer.review.categories, place / "review" / "categories")
        check_distinct((table.id, at / "id") for table, at in tables)
        for table, at in tables:
            empty = ReviewItem(table.id, table.title or title_of(table.id), (), table.description)
            category = categories.get(table.id.casefold(), empty)
            points = [
                _point(f"{category.id}.{item.id}", item, Fraction(item.weight))
                for item in table.items
            ]
            verdict_ids += [
                (point.id, spot / "id") for point, spot in with_positions(points, at / "items")
            ]
            categories[table.id.casefold()] = replace(category, points=(*category.points, *points))
    check_distinct(verdict_ids)
    return tuple(category for category in categories.values() if category.points)
