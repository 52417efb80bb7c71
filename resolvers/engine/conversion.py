"""Converts the values that a plan leaves to Python: from the database's JSON, and to the answer."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import graphql
import sqlalchemy as sa
from graphql import GraphQLEnumType, GraphQLOutputType, GraphQLScalarType

from models.tables.columns import JsonColumn, Timestamp
from resolvers.engine.parsing import Selection
from resolvers.engine.sources import Expression, Unplannable

Convert = Callable[[Any], Any]


def input_decoder(expression: Expression) -> Convert | None:
    """Return a function that turns the database's JSON into the column's Python value."""
    match expression.type:
        case JsonColumn() as document:
            return _keeping_null(document.adapter.validate_python)
        case sa.Enum(enum_class=enum) if enum:
            return dict(enum.__members__).get
        case Timestamp():
            return _keeping_null(datetime.fromisoformat)
        case sa.Float():
            return _keeping_null(float)
    return None


def output_converter(selection: Selection) -> Convert | None:
    """Return a function that gives a Python value its selected form, or None if it has it."""
    return _of_type(selection.type, selection.children)


def _of_type(declared: GraphQLOutputType, children: tuple[Selection, ...]) -> Convert | None:
    kind = graphql.get_nullable_type(declared)
    if isinstance(kind, graphql.GraphQLList):
        if graphql.is_object_type(graphql.get_nullable_type(kind.of_type)):
            return _keeping_null(_picking(children, "lambda values: [%s for value in values]"))
        item = _of_type(kind.of_type, children)
        return item and _keeping_null(lambda values: list(map(item, values)))
    if isinstance(kind, GraphQLEnumType):
        return {each.value: name for name, each in kind.values.items()}.get
    if isinstance(kind, GraphQLScalarType):
        as_it_is = kind.name in ("String", "Int", "Boolean")
        return None if as_it_is else _keeping_null(kind.coerce_output_value)
    return _picking(children, "lambda value: %s")


def _picking(children: tuple[Selection, ...], function: str) -> Convert:
    """Compile `function`, whose `%s` picks the selected fields of a dictionary or object `value`.

    It is three times as fast as a loop over the fields. Its text holds only numbers and the
    schema's own names: a client's aliases are passed to it as values.
    """
    values: dict[str, object] = {}
    of_dictionary, of_object = [], []
    for place, child in enumerate(children):
        name, convert = _attribute_of(child)
        values |= {f"key_{place}": child.key, f"convert_{place}": convert}
        item = f"key_{place}: convert_{place}(%s)" if convert else f"key_{place}: %s"
        of_dictionary.append(item % f"value.get({name!r})")
        of_object.append(item % f"value.{name}")
    picked = (
        f"{{{', '.join(of_dictionary)}}} if type(value) is dict"
        f" else None if value is None else {{{', '.join(of_object)}}}"
    )
    compiled: Convert = eval(function % picked, values)
    return compiled


def _attribute_of(selection: Selection) -> tuple[str, Convert | None]:
    """Return the attribute or key that a field comes from, and its conversion."""
    if selection.name == "__typename":
        return "__class__", lambda _: selection.parent_type
    if selection.field is None or selection.field.base_resolver:
        raise Unplannable
    return selection.field.python_name, output_converter(selection)


def _keeping_null(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)
