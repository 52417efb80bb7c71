"""Lets one plan serve queries that differ only in their text, in variables or written in."""

import re
from typing import Any

from graphql import DocumentNode, StringValueNode, Visitor, visit

from resolvers.engine.sources import Deferred

LITERALS = "literal strings"
"""The variable that holds a query's own strings. No client can name it."""

# A longer query is not worth the event loop's time.
_LONGEST_QUERY = 20_000
# Escapes, block strings and lone surrogates are left to the parser.
_NEEDS_PARSER = re.compile(r'[\\\ud800-\udfff]|"""')
_COMMENT_OR_STRING = re.compile(r'#[^\n\r]*|"([^"\n\r]*)"')


class DeferredText(str):
    """Text that remembers, through coercion, where each request has its own value."""

    deferred: Deferred

    @classmethod
    def of(cls, text: str, deferred: Deferred) -> "DeferredText":
        marked = cls(text)
        marked.deferred = deferred
        return marked


def with_deferred_text(value: Any) -> Any:
    """Replace each `DeferredText` in a coerced value by its `Deferred`."""
    if type(value) is dict:
        return {name: with_deferred_text(each) for name, each in value.items()}
    if type(value) is list:
        return [with_deferred_text(each) for each in value]
    return value.deferred if isinstance(value, DeferredText) else value


def split_literals(query: str) -> tuple[str, list[str]]:
    """Return the query with a number in each string, and the strings that they stand for.

    Equal strings get one number, since fields can be merged only if their arguments are equal.
    """
    if '"' not in query or len(query) > _LONGEST_QUERY or _NEEDS_PARSER.search(query):
        return query, []
    numbers: dict[str, int] = {}

    def number(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else f'"{numbers.setdefault(match[1], len(numbers))}"'

    return _COMMENT_OR_STRING.sub(number, query), list(numbers)


def defer_literals(template: DocumentNode) -> DocumentNode:
    """Make each numbered string of a template stand for the request's string of that number."""

    class Deferring(Visitor):
        def leave_string_value(self, node: StringValueNode, *_: object) -> StringValueNode:
            place = int(node.value)
            own = Deferred(lambda given: given.variables[LITERALS][place])
            return StringValueNode(value=DeferredText.of(node.value, own))

    deferred: DocumentNode = visit(template, Deferring())
    return deferred
