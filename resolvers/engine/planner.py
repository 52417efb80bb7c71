"""Turns a selection into one SQL statement whose result is the JSON of the answer.

A value that needs Python leaves the database as a hole: a JSON list of its filler's number and its
inputs, between two control characters that JSON text cannot hold.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import graphql
import orjson
import sqlalchemy as sa

from models.cabinet import Cabinet
from models.common import limits
from resolvers.engine.completion import Convert, Unplannable, completer, decoder
from resolvers.engine.errors import AnswerTooLarge
from resolvers.engine.readings import Computed, Expression, Late, Reading, Rows, Value, Within
from resolvers.engine.selections import Selection
from resolvers.engine.spelling import SPELLINGS, Fragment, Part, or_null
from resolvers.engine.statements import Statement, compile_statement

_HOLE = "\x01"
# The most that SQLite binds in one statement. PostgreSQL takes twice as many.
_MOST_PARAMETERS = 32_766
_VIEWER = Late(lambda given: given.viewer, needs_viewer=True)
# An answer that is too large stays in PostgreSQL, and a null comes in its place.
_BOUNDED = "SELECT (SELECT t FROM ({0} OFFSET 0) AS whole (t) WHERE octet_length(t) <= {1})"

Filler = Callable[[list[Any]], object]


@dataclass(frozen=True)
class Plan:
    statement: Statement
    fillers: Sequence[Filler]
    number: int = field(default_factory=itertools.count().__next__)

    def finish(self, text: bytes) -> bytes:
        """Fill the holes in what the database wrote."""
        if not 0 < len(text) <= limits.ANSWER_BYTES:
            raise AnswerTooLarge
        if not self.fillers:
            return text
        pieces = text.split(b"\x01")
        for place in range(1, len(pieces), 2):
            number, *inputs = orjson.loads(pieces[place])
            pieces[place] = orjson.dumps(self.fillers[number](inputs))
        return b"".join(pieces)


class Planner:
    """Makes one plan."""

    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        self._dialect = cabinet.db.engine.dialect
        self._spelling = SPELLINGS[self._dialect.name]
        self._fillers: list[Filler] = []

    def plan(self, selections: Sequence[Selection], of: Rows[Any] | None = None) -> Plan:
        """Plan a query's root fields, or the fields of one row."""
        answer = self._spelling.join(self._object(selections, of.row if of else None, depth=0))
        query = sa.select(self._first(of, answer) if of else answer)
        statement = compile_statement(query, self._dialect, self._spelling.placeholder)
        if len(statement.parameters) > _MOST_PARAMETERS:
            raise Unplannable
        if self._dialect.name == "postgresql":
            statement = replace(statement, sql=_BOUNDED.format(statement.sql, limits.ANSWER_BYTES))
        return Plan(statement, self._fillers)

    def _object(self, selections: Sequence[Selection], parent: Any, depth: int) -> list[Part]:
        parts: list[Part] = ["{"]
        for place, selection in enumerate(selections):
            parts += ["," * bool(place), f'"{selection.key}":']
            parts += self._field(selection, parent, depth)
        return [*parts, "}"]

    def _field(self, selection: Selection, parent: Any, depth: int) -> list[Part]:
        if selection.name == "__typename":
            return [f'"{selection.parent_type}"']
        if selection.declaration is None:
            raise Unplannable
        reading = selection.declaration(parent, selection.arguments, self._cabinet, lambda: _VIEWER)
        return self._reading(reading, selection, depth)

    def _reading(self, reading: Reading[Any], selection: Selection, depth: int) -> list[Part]:
        match reading:
            case Within(parent):
                return self._object(selection.children, parent, depth)
            case Value(expression) if selection.is_leaf:
                return self._leaf(expression, selection)
            case Value(expression):
                return self._hole(selection, lambda value: value, [expression], [None])
            case Computed(function, inputs, over):
                hole = self._hole(selection, function, inputs, [decoder(each) for each in inputs])
                return [self._first(over, self._spelling.join(hole))] if over else hole
            case Rows() if depth < self._spelling.deepest:
                return self._rows(reading, selection, depth + 1)
        raise Unplannable

    def _leaf(self, expression: Expression, selection: Selection) -> list[Part]:
        scalar = graphql.get_named_type(selection.type).name
        if scalar == "ID" and isinstance(expression.type, sa.Integer):
            expression = sa.cast(expression, sa.Text)
        return self._spelling.value(expression, is_json=scalar == "JSON")

    def _rows(self, rows: Rows[Any], selection: Selection, depth: int) -> list[Part]:
        item = self._spelling.join(self._object(selection.children, rows.row, depth))
        if not selection.is_list:
            return [self._first(rows, item)]
        return ["[", Fragment(self._spelling.items, rows.scalar(item.label("item"))), "]"]

    def _first(self, rows: Rows[Any], item: Expression) -> Expression:
        return or_null((replace(rows, limit=1) if rows.order else rows).scalar(item))

    def _hole(
        self,
        selection: Selection,
        function: Callable[..., object],
        inputs: Sequence[Expression],
        decoders: Sequence[Convert | None],
    ) -> list[Part]:
        complete = completer(selection)
        to_decode = [(place, decode) for place, decode in enumerate(decoders) if decode]

        def fill(values: list[Any]) -> object:
            for place, decode in to_decode:
                values[place] = decode(values[place])
            return complete(function(*values)) if complete else function(*values)

        parts: list[Part] = [f"{_HOLE}[{len(self._fillers)}"]
        self._fillers.append(fill)
        for expression in inputs:
            parts += [",", *self._spelling.value(expression)]
        return [*parts, f"]{_HOLE}"]
