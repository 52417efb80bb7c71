"""Parsing and validating a request's text."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import graphql
from graphql import DocumentNode, GraphQLError, GraphQLSchema, OperationDefinitionNode
from graphql.execution.collect_fields import FragmentDetails
from graphql.language import FieldNode, FragmentDefinitionNode, VariableNode, Visitor, visit

from models.common import limits
from models.common.refusals import TooLarge


class InvalidDocument(Exception):
    def __init__(self, errors: list[GraphQLError]) -> None:
        self.errors = errors


@dataclass(frozen=True, eq=False)
class Document:
    """`steering` names the variables that can change what is read, as a mutation's input cannot."""

    tree: DocumentNode
    operation: OperationDefinitionNode
    fragments: dict[str, FragmentDetails]
    steering: tuple[str, ...]
    size: int

    def pick_steering(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: given[name] for name in self.steering if name in given}


def read_document(schema: GraphQLSchema, text: str, operation_name: str | None) -> Document:
    tree = _parse(text)
    operation = graphql.get_operation_ast(tree, operation_name)
    census = _Census(schema.mutation_type.fields if schema.mutation_type else ())
    visit(tree, census)
    # Checked first, since validation takes time with the square of the fields.
    if census.fields > limits.QUERY_FIELDS:
        raise TooLarge(f"The query names more than {limits.QUERY_FIELDS:,} fields.")
    if census.aliases > limits.QUERY_ALIASES:
        raise TooLarge(f"The query has more than {limits.QUERY_ALIASES:,} aliases.")
    if errors := graphql.validate(schema, tree):
        raise InvalidDocument(errors)
    if operation is None:
        raise InvalidDocument([GraphQLError("operationName must name one of the operations.")])
    fragments = {
        each.name.value: FragmentDetails(each)
        for each in tree.definitions
        if isinstance(each, FragmentDefinitionNode)
    }
    return Document(tree, operation, fragments, tuple(census.steering), len(text))


def _parse(text: str) -> DocumentNode:
    too_long = TooLarge(
        f"The query is longer than {limits.QUERY_CHARACTERS:,} characters or "
        f"{limits.QUERY_TOKENS:,} tokens, or nests too deeply. Send large values as variables."
    )
    if len(text) > limits.QUERY_CHARACTERS:
        raise too_long
    try:
        return graphql.parse(text, max_tokens=limits.QUERY_TOKENS)
    except RecursionError:
        raise too_long from None
    except GraphQLError as error:
        if "Parsing aborted" in error.message:
            raise too_long from None
        raise InvalidDocument([error]) from None


class _Census(Visitor):
    def __init__(self, mutations: Container[str]) -> None:
        super().__init__()
        self.fields = self.aliases = 0
        self.steering: dict[str, None] = {}
        self._inputs: set[int] = set()
        self._mutations = mutations

    def enter_field(self, field: FieldNode, *_: object) -> None:
        self.fields += 1
        self.aliases += field.alias is not None
        # Known by name, since it may stand in a fragment. No other type has these names.
        if field.name.value in self._mutations:
            self._inputs.update(map(id, field.arguments or ()))

    def enter_argument(self, argument: object, *_: object) -> object:
        return self.SKIP if id(argument) in self._inputs else None

    def enter_variable_definition(self, *_: object) -> object:
        return self.SKIP

    def enter_variable(self, variable: VariableNode, *_: object) -> None:
        self.steering[variable.name.value] = None
