"""Turns selected fields into one SQL statement whose result is the JSON of the answer.

Where a value needs Python, the database writes a marker: a JSON list of a function's number and its
inputs, between two control characters that JSON text cannot hold. `Plan.finish` replaces it.
"""

import itertools
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import graphql
import orjson
import sqlalchemy as sa

from models.cabinet import Cabinet
from resolvers.engine.budget import TOO_LARGE, AnswerTooLarge
from resolvers.engine.conversion import Convert, input_decoder, output_converter
from resolvers.engine.parsing import Selection
from resolvers.engine.sources import (
    Computed,
    Deferred,
    Expression,
    Nested,
    Rows,
    Source,
    Unplannable,
    Value,
)
from resolvers.engine.sql import (
    JSON_DIALECTS,
    Part,
    SqlTemplate,
    Statement,
    compile_statement,
    or_null,
)
from resolvers.engine.visibility import restrict_sql

_MARKER = "\x01"
_TOO_LARGE = ord(TOO_LARGE)
# The most that SQLite binds in one statement. PostgreSQL takes twice as many.
_MOST_PARAMETERS = 32_766
_VIEWER = Deferred(lambda given: given.viewer, needs_viewer=True)

Filler = Callable[[list[Any]], object]


@dataclass(frozen=True)
class Plan:
    """A statement, and the Python functions for the values that SQL cannot compute."""

    statement: Statement
    fillers: Sequence[Filler]
    number: int = field(default_factory=itertools.count().__next__)

    def finish(self, text: bytes) -> bytes:
        """Replace each marker in what the database wrote by the value that Python computes.

        The database writes nothing if the whole answer is too large.
        """
        if not text or _TOO_LARGE in text:
            raise AnswerTooLarge
        if not self.fillers:
            return text
        pieces = text.split(b"\x01")
        for place in range(1, len(pieces), 2):
            number, *inputs = orjson.loads(pieces[place])
            pieces[place] = orjson.dumps(self.fillers[number](inputs))
        return b"".join(pieces)


class Planner:
    """Builds one plan, and is then thrown away."""

    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        self._dialect = cabinet.db.engine.dialect
        self._json = JSON_DIALECTS[self._dialect.name]
        self._fillers: list[Filler] = []

    def plan(self, selections: Sequence[Selection], of: Rows[Any] | None = None) -> Plan:
        """Plan a query's root fields, or the fields of one row."""
        answer = self._json.join(self._object(selections, of.row if of else None))
        query = sa.select(self._first(of, answer) if of else answer)
        statement = compile_statement(query, self._dialect)
        if len(statement.parameters) > _MOST_PARAMETERS:
            raise Unplannable
        if self._cabinet.db.is_sqlite:
            self._check_sqlite_compiles(statement.sql)
        return Plan(statement, self._fillers)

    def _check_sqlite_compiles(self, sql: str) -> None:
        """How deeply SQLite lets a statement nest depends on its version and on every operand."""
        deepest = restrict_sql(sql, 0, self._dialect)
        with closing(self._cabinet.db.engine.raw_connection()) as connection:
            try:
                # A script needs no parameters, and is not kept in the connection's cache.
                connection.executescript(f"EXPLAIN {deepest}")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
                    raise Unplannable from None
                raise

    def _object(self, selections: Sequence[Selection], parent: Any) -> list[Part]:
        parts: list[Part] = ["{"]
        for place, selection in enumerate(selections):
            parts += ["," * bool(place), f'"{selection.key}":']
            parts += self._field(selection, parent)
        return [*parts, "}"]

    def _field(self, selection: Selection, parent: Any) -> list[Part]:
        if selection.name == "__typename":
            return [f'"{selection.parent_type}"']
        if selection.declaration is None:
            raise Unplannable
        source = selection.declaration(parent, selection.arguments, self._cabinet, lambda: _VIEWER)
        return self._source(source, selection)

    def _source(self, source: Source[Any], selection: Selection) -> list[Part]:
        match source:
            case Nested(parent):
                return self._object(selection.children, parent)
            case Value(expression) if selection.is_leaf:
                return self._leaf(expression, selection)
            case Value(expression):
                return self._marker(selection, lambda value: value, [expression], [None])
            case Computed(function, inputs, over):
                marker = self._marker(
                    selection, function, inputs, [input_decoder(each) for each in inputs]
                )
                return [self._first(over, self._json.join(marker))] if over else marker
            case Rows():
                return self._rows(source, selection)
        raise Unplannable

    def _leaf(self, expression: Expression, selection: Selection) -> list[Part]:
        scalar = graphql.get_named_type(selection.type).name
        if scalar == "ID" and isinstance(expression.type, sa.Integer):
            expression = sa.cast(expression, sa.Text)
        return self._json.value(expression, is_json=scalar == "JSON")

    def _rows(self, rows: Rows[Any], selection: Selection) -> list[Part]:
        item = self._json.join(self._object(selection.children, rows.row))
        if not selection.is_list:
            return [self._first(rows, item)]
        return ["[", SqlTemplate(self._json.items, rows.scalar(item.label("item"))), "]"]

    def _first(self, rows: Rows[Any], item: Expression) -> Expression:
        whole = SqlTemplate(self._json.whole, item)
        return or_null((replace(rows, limit=1) if rows.order else rows).scalar(whole))

    def _marker(
        self,
        selection: Selection,
        function: Callable[..., object],
        inputs: Sequence[Expression],
        decoders: Sequence[Convert | None],
    ) -> list[Part]:
        complete = output_converter(selection)
        to_decode = [(place, decode) for place, decode in enumerate(decoders) if decode]

        def fill(values: list[Any]) -> object:
            for place, decode in to_decode:
                values[place] = decode(values[place])
            return complete(function(*values)) if complete else function(*values)

        parts: list[Part] = [f"{_MARKER}[{len(self._fillers)}"]
        self._fillers.append(fill)
        for expression in inputs:
            parts += [",", *self._json.value(expression)]
        return [*parts, f"]{_MARKER}"]
