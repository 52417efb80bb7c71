"""Shapes a Python value as its selection asks, with closures that are made once for a plan."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import graphql
import sqlalchemy as sa
from graphql import GraphQLEnumType, GraphQLOutputType, GraphQLScalarType

from models.tables.columns import JsonColumn, Timestamp
from resolvers.engine.readings import Expression
from resolvers.engine.selections import Selection

Convert = Callable[[Any], Any]


class Unplannable(Exception):
    """The selection is left to Strawberry's executor."""


def completer(selection: Selection) -> Convert | None:
    """None stands for a value that is right as it is."""
    return _of_type(selection.type, selection.children)


def decoder(expression: Expression) -> Convert | None:
    """From the JSON that the database wrote to the value that SQLAlchemy would have given."""
    match expression.type:
        case JsonColumn() as document:
            return _keeping_null(document.adapter.validate_python)
        case sa.Enum(enum_class=words) if words:
            return dict(words.__members__).get
        case Timestamp():
            return _keeping_null(datetime.fromisoformat)
        case sa.Float():
            return _keeping_null(float)
    return None


def _of_type(declared: GraphQLOutputType, children: tuple[Selection, ...]) -> Convert | None:
    kind = graphql.get_nullable_type(declared)
    if isinstance(kind, graphql.GraphQLList):
        item = _of_type(kind.of_type, children)
        return item and _keeping_null(lambda values: [item(value) for value in values])
    if isinstance(kind, GraphQLEnumType):
        return {each.value: name for name, each in kind.values.items()}.get
    if isinstance(kind, GraphQLScalarType):
        as_it_is = kind.name in ("String", "Int", "Boolean")
        return None if as_it_is else _keeping_null(kind.coerce_output_value)
    fields = [(child.key, *_source(child)) for child in children]

    def complete(value: Any) -> dict[str, Any] | None:
        if value is None:
            return None
        get = value.get if type(value) is dict else partial(getattr, value)
        return {key: convert(get(name)) if convert else get(name) for key, name, convert in fields}

    return complete


def _source(selection: Selection) -> tuple[str, Convert | None]:
    """The attribute or key that a field comes from, and what is done to it."""
    if selection.name == "__typename":
        return "__class__", lambda _: selection.parent_type
    if selection.field is None or selection.field.base_resolver:
        raise Unplannable
    return selection.field.python_name, completer(selection)


def _keeping_null(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)
