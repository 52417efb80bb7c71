"""Every use of a name that Strawberry does not document. An upgrade may move any of them."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import strawberry
from graphql import GraphQLField, GraphQLOutputType, GraphQLSchema
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext as StrawberryExecutor
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.arguments import convert_arguments
from strawberry.types.field import StrawberryField

__all__ = ["StrawberryExecutor", "StrawberryField"]


def core_schema(schema: strawberry.Schema) -> GraphQLSchema:
    return schema._schema


def find_strawberry_field(definition: GraphQLField) -> StrawberryField | None:
    return definition.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)


def python_arguments(
    schema: strawberry.Schema, field: StrawberryField, values: dict[str, Any]
) -> dict[str, Any]:
    """Convert graphql-core's argument values to those that the field's resolver takes."""
    scalars = schema.schema_converter.scalar_registry
    return convert_arguments(values, field.arguments, scalar_registry=scalars, config=schema.config)


def current_field(info: strawberry.Info) -> tuple[GraphQLOutputType, Mapping[Any, Any]]:
    """Return the type and the metadata of the field that is being resolved."""
    return info._raw_info.return_type, info._field.metadata


def describe_enum_values(enum: type[Enum], descriptions: Mapping[str, str]) -> None:
    for value in enum.__strawberry_definition__.values:  # type: ignore[attr-defined]
        value.description = descriptions.get(value.name)
