"""Parses and validates a request, and turns it into a tree of the fields that it selects."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import graphql
import strawberry
from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLObjectType,
    GraphQLOutputType,
    GraphQLSchema,
    OperationDefinitionNode,
    VariableValues,
    get_argument_values,
    get_named_type,
    get_nullable_type,
)
from graphql.language import FieldNode, FragmentDefinitionNode, VariableNode, Visitor, visit

from models.common import limits
from models.common.refusals import TooLarge
from resolvers.engine.fields import SQL_FIELD, SqlField
from resolvers.engine.graphql_internals import (
    FieldDetailsList,
    FragmentDetails,
    collect_fields,
    collect_subfields,
    is_too_many_tokens,
    is_too_much_to_validate,
)
from resolvers.engine.literals import defer_literals, with_deferred_text
from resolvers.engine.nodes import COST
from resolvers.engine.strawberry_internals import (
    StrawberryField,
    core_schema,
    find_strawberry_field,
    python_arguments,
)

# What the cost of a query assumes of a list that no `first` bounds, and of introspection.
_USUAL_LIST_LENGTH = 10
_INTROSPECTION_COST = {"__schema": limits.QUERY_COST // 5, "__type": limits.QUERY_COST // 50}


class InvalidRequest(Exception):
    def __init__(self, errors: list[GraphQLError]) -> None:
        self.errors = errors


@dataclass(frozen=True, eq=False)
class ParsedRequest:
    """A request's text, parsed and validated.

    `plan_variables` names the variables that affect what is read, unlike a mutation's input.
    """

    tree: DocumentNode
    operation: OperationDefinitionNode
    fragments: dict[str, FragmentDetails]
    plan_variables: tuple[str, ...]
    size: int

    def pick_plan_variables(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: given[name] for name in self.plan_variables if name in given}


class RequestText(NamedTuple):
    """A request as it was sent, or as the template that `split_literals` makes of it."""

    query: str
    operation_name: str | None
    is_template: bool = False


def parse_request(schema: GraphQLSchema, request: RequestText) -> ParsedRequest:
    text, operation_name, is_template = request
    tree = defer_literals(_parse(text)) if is_template else _parse(text)
    operation = graphql.get_operation_ast(tree, operation_name)
    survey = _Survey(schema.mutation_type.fields if schema.mutation_type else ())
    visit(tree, survey)
    # Checked first, since validation takes time with the square of the fields.
    if survey.fields > limits.QUERY_FIELDS:
        raise TooLarge(f"The query names more than {limits.QUERY_FIELDS:,} fields.")
    if survey.aliases > limits.QUERY_ALIASES:
        raise TooLarge(f"The query has more than {limits.QUERY_ALIASES:,} aliases.")
    if errors := graphql.validate(schema, tree):
        if is_too_much_to_validate(errors[0]):
            raise TooLarge("The query repeats its fields or fragments too often to be validated.")
        raise InvalidRequest(errors)
    if operation is None:
        raise InvalidRequest([GraphQLError("operationName must name one of the operations.")])
    fragments = {
        each.name.value: FragmentDetails(each)
        for each in tree.definitions
        if isinstance(each, FragmentDefinitionNode)
    }
    return ParsedRequest(tree, operation, fragments, tuple(survey.plan_variables), len(text))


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
        if is_too_many_tokens(error):
            raise too_long from None
        raise InvalidRequest([error]) from None


class _Survey(Visitor):
    """Counts fields and aliases, and collects the variables that affect what is read."""

    def __init__(self, mutations: Container[str]) -> None:
        super().__init__()
        self.fields = self.aliases = 0
        self.plan_variables: dict[str, None] = {}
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
        self.plan_variables[variable.name.value] = None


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
    def declaration(self) -> SqlField | None:
        return self.field.metadata.get(SQL_FIELD) if self.field else None

    @property
    def is_list(self) -> bool:
        return graphql.is_list_type(get_nullable_type(self.type))

    @property
    def is_leaf(self) -> bool:
        return graphql.is_leaf_type(get_named_type(self.type))


def build_selections(
    schema: strawberry.Schema, document: ParsedRequest, variables: dict[str, Any]
) -> tuple[Selection, ...]:
    """Merge fragments, apply directives, and check the limits on depth and cost."""
    try:
        selections = _Selector(schema, document, VariableValues({}, variables)).root()
    except graphql.GraphQLError as error:
        raise InvalidRequest([error]) from None
    cost = _cost(selections, _USUAL_LIST_LENGTH)
    if cost > limits.QUERY_COST:
        raise TooLarge(
            f"The query costs {cost:,}, and the limit is {limits.QUERY_COST:,}. "
            "Ask for a smaller page, or for fewer lists inside lists."
        )
    return selections


def _cost(selections: tuple[Selection, ...], list_length: int) -> int:
    """Estimate how many values the answer holds. A page's `first` bounds its own list."""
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
        self, schema: strawberry.Schema, document: ParsedRequest, variables: VariableValues
    ) -> None:
        self.schema = schema
        self.operation = document.operation
        self.variables = variables
        self.core = core_schema(schema)
        self.scope = (self.core, document.fragments, variables)
        self.count = 0

    def root(self) -> tuple[Selection, ...]:
        root = cast(GraphQLObjectType, self.core.get_root_type(self.operation.operation))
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
        definition = self.core.get_field(parent, name)
        assert definition is not None
        field = find_strawberry_field(definition)
        arguments = {}
        if field and SQL_FIELD in field.metadata:
            values = get_argument_values(definition, uses[0].node, self.variables)
            arguments = python_arguments(self.schema, field, with_deferred_text(values))
        inner = get_named_type(definition.type)
        children: tuple[Selection, ...] = ()
        if field and isinstance(inner, GraphQLObjectType):
            subfields = collect_subfields(*self.scope, self.operation, inner, uses)[0]
            children = self._object(inner, subfields, depth + 1)
        return Selection(key, name, parent.name, definition.type, field, arguments, children)
