"""Strawberry fields that are declared by what they read."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import strawberry
from strawberry.types.field import StrawberryField

from models.links import Links
from resolvers.engine.nodes import Node, resolve_reading
from resolvers.engine.readings import Reading, Row, Value

DECLARATION = "declaration"
COST = "cost"

_SUPPLIED = frozenset({"viewer", "links"})


@dataclass(frozen=True)
class Declaration:
    """`supplied` names the parameters, `viewer` or `links`, that the server fills in."""

    read: Callable[..., Reading[Any]]
    supplied: frozenset[str] = frozenset()

    def __call__(
        self, parent: Any, arguments: Mapping[str, Any], links: Links, viewer: Callable[[], object]
    ) -> Reading[Any]:
        extra = {name: links if name == "links" else viewer() for name in self.supplied}
        return self.read(parent, **arguments, **extra)


def column(name: str, description: str, *, cost: int = 1) -> Any:
    """A field that is one of its table's columns."""

    def read(row: Row) -> Reading[Any]:
        return Value(row[name])

    return _field(Declaration(read), [], description, cost)


def reads(description: str, *, cost: int = 1) -> Callable[[Callable[..., Reading[Any]]], Any]:
    """Make a field of a function `(parent, arguments...) -> Reading[field type]`.

    With `Reading[Any]`, the type is the annotation of the attribute that the field is assigned to.
    """

    def declare(read: Callable[..., Reading[Any]]) -> Any:
        signature = inspect.signature(read)
        _, *parameters = signature.parameters.values()
        arguments = [each for each in parameters if each.name not in _SUPPLIED]
        declaration = Declaration(read, _SUPPLIED.intersection(signature.parameters))
        [field_type] = get_args(signature.return_annotation)
        return _field(
            declaration, arguments, description, cost, None if field_type is Any else field_type
        )

    return declare


def resolves(description: str, *, cost: int = 1) -> Callable[[Callable[..., object]], Any]:
    """Make a field of an ordinary resolver. A query that selects it is not planned."""
    field: StrawberryField = strawberry.field(description=description, metadata={COST: cost})
    return field


def plain(description: str) -> Any:
    """A field of a Python value: its attribute, or its key, of the same name."""
    return strawberry.field(description=description)


def attribute_or_key(value: Any, name: str) -> Any:
    return value[name] if isinstance(value, dict) else getattr(value, name)


def _field(
    declaration: Declaration,
    arguments: list[inspect.Parameter],
    description: str,
    cost: int,
    field_type: Any = None,
) -> Any:
    def resolve(root: Node | None, info: strawberry.Info, **given: Any) -> Any:
        context = info.context
        return resolve_reading(
            root,
            info,
            lambda parent: declaration(parent, given, context.cabinet.links, context.find_viewer),
        )

    # Strawberry takes a field's arguments from its resolver's signature.
    root, info, _ = inspect.signature(resolve).parameters.values()
    named = [each.replace(kind=each.KEYWORD_ONLY) for each in arguments]
    resolve.__signature__ = inspect.Signature([root, info, *named])  # type: ignore[attr-defined]
    resolve.__module__ = declaration.read.__module__
    return strawberry.field(
        resolver=resolve,
        graphql_type=field_type,
        description=description,
        metadata={DECLARATION: declaration, COST: cost},
    )
