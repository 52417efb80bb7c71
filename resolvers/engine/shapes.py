"""The shape of a request's variables: all of them but their text.

A plan serves every request whose variables have the same shape: the same nulls, flags, numbers,
enums and list lengths. Only text is bound later, so `@skip` and `@include` are always followed,
and variables of a shape that has a plan are known to be valid.
"""

from collections.abc import Callable, Hashable
from typing import Any

from graphql import GraphQLEnumType, GraphQLSchema
from graphql.execution.values import get_variable_values

from models.common import limits
from models.common.limits import check_batch
from models.common.refusals import TooLarge
from resolvers.engine.documents import Document, InvalidDocument
from resolvers.engine.readings import Bindings, Late


class Shapes:
    def __init__(self, schema: GraphQLSchema) -> None:
        self._schema = schema
        self._enum_names = {
            name
            for kind in schema.type_map.values()
            if isinstance(kind, GraphQLEnumType)
            for name in kind.values
        }

    def of(self, value: Any, depth: int = 0) -> Hashable:
        kind: Any = type(value)
        if kind is str:
            return value if value in self._enum_names else str
        if depth > limits.RECORD_DEPTH:
            raise TooLarge(f"The variables are nested more than {limits.RECORD_DEPTH} deep.")
        if kind is dict:
            return kind, *[(name, self.of(each, depth + 1)) for name, each in value.items()]
        if kind is list:
            check_batch("A list in the variables", value)
            return kind, *[self.of(each, depth + 1) for each in value]
        return kind, value

    def coerce(self, document: Document, steering: dict[str, Any]) -> dict[str, Any]:
        """Check the variables, and return their values with a `Late` in place of each text."""
        declared = [
            each
            for each in document.operation.variable_definitions or ()
            if each.variable.name.value in document.steering
        ]
        marked = self._mark_text(steering, lambda given: given.variables)
        values = get_variable_values(self._schema, declared, marked, max_errors=20)
        if isinstance(values, list):
            raise InvalidDocument(values)
        return {name: _with_late_text(each) for name, each in values.coerced.items()}

    def _mark_text(self, value: Any, get: Callable[[Bindings], Any]) -> Any:
        def at(key: object) -> Any:
            return self._mark_text(value[key], lambda given: get(given)[key])

        if type(value) is dict:
            return {name: at(name) for name in value}
        if type(value) is list:
            return [at(place) for place in range(len(value))]
        if self.of(value) is str:
            value = _Text(value)
            value.late = Late(get)
        return value


class _Text(str):
    """Text from the variables that remembers, through coercion, where it stood."""

    late: Late


def _with_late_text(value: Any) -> Any:
    if type(value) is dict:
        return {name: _with_late_text(each) for name, each in value.items()}
    if type(value) is list:
        return [_with_late_text(each) for each in value]
    return value.late if isinstance(value, _Text) else value
