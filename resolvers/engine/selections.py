"""An operation as a plain tree, with fragments merged, directives applied and limits checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import graphql
import strawberry
from graphql import GraphQLObjectType, GraphQLOutputType, get_named_type, get_nullable_type
from graphql.execution.collect_fields import FieldDetailsList, collect_fields, collect_subfields
from graphql.execution.values import VariableValues, get_argument_values
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.arguments import convert_arguments
from strawberry.types.field import StrawberryField

from models.common import limits
from models.common.refusals import TooLarge
from resolvers.engine.documents import Document, InvalidDocument
from resolvers.engine.fields import DECLARATION, Declaration
from resolvers.engine.nodes import COST

# What the cost of a query assumes of a list that no `first` bounds, and of introspection.
_USUAL_LIST_LENGTH = 10
_INTROSPECTION_COST = {"__schema": limits.QUERY_COST // 5, "__type": limits.QUERY_COST // 50}


@dataclass(frozen=True)
class Selection:
    """One key of a response object. `field` is None for GraphQL's own `__` fields."""

    key: str
    name: str
    parent_type: str
    type: GraphQLOutputType
    field: StrawberryField | None
    arguments: Mapping[str, Any]
    children: tuple["Selection", ...]

    @property
    def declaration(self) -> Declaration | None:
        return self.field.metadata.get(DECLARATION) if self.field else None

    @property
    def is_list(self) -> bool:
        return graphql.is_list_type(get_nullable_type(self.type))

    @property
    def is_leaf(self) -> bool:
        return graphql.is_leaf_type(get_named_type(self.type))


def select(
    schema: strawberry.Schema, document: Document, variables: dict[str, Any]
) -> tuple[Selection, ...]:
    try:
        selections = _Selector(schema, document, VariableValues({}, variables)).root()
    except graphql.GraphQLError as error:
        raise InvalidDocument([error]) from None
    cost = _cost(selections, _USUAL_LIST_LENGTH)
    if cost > limits.QUERY_COST:
        raise TooLarge(
            f"The query costs {cost:,}, and the limit is {limits.QUERY_COST:,}. "
            "Ask for a smaller page, or for fewer lists inside lists."
        )
    return selections


def _cost(selections: tuple[Selection, ...], list_length: int) -> int:
    """About how many values the answer holds. A page's `first` bounds the list just inside it."""
    total = 0
    for each in selections:
        own = (
            each.field.metadata.get(COST, 1)
            if each.field
            else _INTROSPECTION_COST.get(each.name, 1)
        )
        # A size out of range is refused by the field itself, which can name it.
        first = min(max(each.arguments.get("first", _USUAL_LIST_LENGTH), 1), limits.PAGE_SIZE)
        total += own + _cost(each.children, first) * (list_length if each.is_list else 1)
    return total


class _Selector:
    def __init__(
        self, schema: strawberry.Schema, document: Document, variables: VariableValues
    ) -> None:
        self.schema = schema
        self.operation = document.operation
        self.variables = variables
        self.scope = (schema._schema, document.fragments, variables)
        self.count = 0

    def root(self) -> tuple[Selection, ...]:
        root = cast(GraphQLObjectType, self.schema._schema.get_root_type(self.operation.operation))
        return self._object(root, collect_fields(*self.scope, root, self.operation)[0], depth=1)

    def _object(
        self, parent: GraphQLObjectType, fields: Mapping[str, FieldDetailsList], depth: int
    ) -> tuple[Selection, ...]:
        self.count += len(fields)
        if depth > limits.QUERY_DEPTH:
            raise TooLarge(f"The query is nested more than {limits.QUERY_DEPTH} deep.")
        if self.count > limits.QUERY_FIELDS:
            raise TooLarge(f"The query selects more than {limits.QUERY_FIELDS:,} fields.")
        return tuple(self._field(parent, key, uses, depth) for key, uses in fields.items())

    def _field(
        self, parent: GraphQLObjectType, key: str, uses: FieldDetailsList, depth: int
    ) -> Selection:
        name = uses[0].node.name.value
        definition = self.schema._schema.get_field(parent, name)
        assert definition is not None
        field = definition.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
        arguments = {}
        if field and DECLARATION in field.metadata:
            arguments = convert_arguments(
                get_argument_values(definition, uses[0].node, self.variables),
                field.arguments,
                scalar_registry=self.schema.schema_converter.scalar_registry,
                config=self.schema.config,
            )
        inner = get_named_type(definition.type)
        children: tuple[Selection, ...] = ()
        if field and isinstance(inner, GraphQLObjectType):
            subfields = collect_subfields(*self.scope, self.operation, inner, uses)[0]
            children = self._object(inner, subfields, depth + 1)
        return Selection(key, name, parent.name, definition.type, field, arguments, children)
