"""A quick way from a mutation's variables to its resolver's arguments.

It takes only input that is plainly valid. All else goes to Strawberry, which says what is wrong.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import graphql
from graphql import FieldNode, GraphQLField, GraphQLSchema, OperationDefinitionNode, VariableNode
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from resolvers.engine.completion import Convert, Unplannable
from resolvers.engine.fields import BATCHED, BatchedMutation
from resolvers.engine.selections import Selection


@dataclass(frozen=True)
class WritePlan:
    mutation: BatchedMutation
    read_arguments: Callable[[dict[str, Any]], dict[str, Any]]


def plan_write(
    schema: GraphQLSchema, operation: OperationDefinitionNode, selections: tuple[Selection, ...]
) -> WritePlan | None:
    """There is one only for a single batched mutation whose arguments are all variables."""
    match selections, operation.selection_set.selections:
        case [Selection(field=StrawberryField(metadata=metadata), name=name)], [
            FieldNode() as node
        ] if schema.mutation_type and BATCHED in metadata:
            with suppress(Unplannable):
                read = _argument_reader(operation, node, schema.mutation_type.fields[name])
                return WritePlan(metadata[BATCHED], read)
    return None


def _argument_reader(
    operation: OperationDefinitionNode, field: FieldNode, definition: GraphQLField
) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """Raises Unplannable for a document with literals, and the reader for input that it doubts."""
    declared = {each.variable.name.value: each for each in operation.variable_definitions or ()}
    readers = []
    for argument in field.arguments or ():
        if not isinstance(argument.value, VariableNode):
            raise Unplannable
        variable, wanted = declared[argument.value.name.value], definition.args[argument.name.value]
        # Leaving it out means null only where neither side has another default or forbids it.
        may_be_null = not (
            variable.default_value
            or _strawberry(wanted).default is not None
            or isinstance(variable.type, graphql.NonNullTypeNode)
        )
        coerce = (_coercer if may_be_null else _required)(graphql.get_nullable_type(wanted.type))
        readers.append((_strawberry(wanted).python_name, variable.variable.name.value, coerce))

    def read(variables: dict[str, Any]) -> dict[str, Any]:
        try:
            return {name: coerce(variables.get(variable)) for name, variable, coerce in readers}
        except (KeyError, TypeError, graphql.GraphQLError):
            raise Unplannable from None

    return read


def _coercer(kind: Any) -> Convert:
    if isinstance(kind, graphql.GraphQLNonNull):
        return _required(kind.of_type)
    coerce = _required(kind)
    return lambda value: None if value is None else coerce(value)


def _required(kind: Any) -> Convert:
    if isinstance(kind, graphql.GraphQLList):
        item = _coercer(kind.of_type)
        return lambda values: [item(value) for value in list.copy(values)]
    if isinstance(kind, graphql.GraphQLEnumType):
        return {name: kind.coerce_input_value(name) for name in kind.values}.__getitem__
    if isinstance(kind, graphql.GraphQLInputObjectType):
        make = _strawberry(kind).origin
        fields = {
            name: (_strawberry(f).python_name, _coercer(f.type)) for name, f in kind.fields.items()
        }
        return lambda value: make(
            **{fields[name][0]: fields[name][1](each) for name, each in dict.items(value)}
        )
    if not graphql.is_specified_scalar_type(kind):
        raise Unplannable
    coerce: Convert = kind.coerce_input_value
    return coerce


def _strawberry(definition: Any) -> Any:
    return definition.extensions[GraphQLCoreConverter.DEFINITION_BACKREF]
