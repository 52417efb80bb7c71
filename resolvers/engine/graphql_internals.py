"""Every use of a name that graphql-core keeps internal. An upgrade may move any of them."""

from typing import Any

from graphql import Executor, GraphQLError
from graphql.execution.collect_fields import (
    FieldDetailsList,
    FragmentDetails,
    collect_fields,
    collect_subfields,
)

__all__ = ["FieldDetailsList", "FragmentDetails", "collect_fields", "collect_subfields"]


def is_too_many_tokens(error: GraphQLError) -> bool:
    return "Parsing aborted" in error.message


def is_too_much_to_validate(error: GraphQLError) -> bool:
    return error.message == "Validation aborted."


class ExecutorHooks(Executor[Any]):
    """Turns two internal steps of the executor into hooks for a subclass."""

    def after_mutation(self, key: str) -> None:
        """Called when the mutation with this response key has returned."""

    def read_mutation_result(self, key: str, result: object) -> Any:
        """Return the whole answer for a mutation's result, or None to resolve it field by field."""

    def complete_value(self, kind: Any, fields: Any, info: Any, path: Any, *rest: Any) -> Any:
        if path.typename == "Mutation" and info.field_name != "__typename":
            self.after_mutation(path.key)
        return super().complete_value(kind, fields, info, path, *rest)

    def complete_object_value(
        self, kind: Any, fields: Any, info: Any, path: Any, result: Any, *rest: Any
    ) -> Any:
        is_result = path.prev is None and path.typename == "Mutation"
        if is_result and (answer := self.read_mutation_result(path.key, result)) is not None:
            return answer
        return super().complete_object_value(kind, fields, info, path, result, *rest)
