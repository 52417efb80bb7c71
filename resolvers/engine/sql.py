"""Builds and compiles SQL that writes JSON text, for PostgreSQL and for SQLite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from models.tables.columns import JsonColumn, LargeText, Timestamp
from resolvers.engine.budget import MOST_BYTES, TOO_LARGE
from resolvers.engine.sources import Bindings, Deferred, Expression
from resolvers.engine.sqlalchemy_internals import ToStored, compile_numbered

Part = str | Expression
"""Text that stands as it is, or an expression that gives text."""

# Both databases take about 100 arguments in one call.
_ARGUMENTS_AT_ONCE = 90


class SqlTemplate(sa.ColumnElement[str]):
    """A piece of SQL, written as a template whose `{0}`, `{1}` and so on are expressions."""

    inherit_cache = False
    type = sa.Text()

    def __init__(self, template: str, *operands: sa.ClauseElement) -> None:
        self.template = template
        self.operands = operands


@compiles(SqlTemplate)
def _compile_fragment(fragment: SqlTemplate, compiler: SQLCompiler, **_: Any) -> str:
    return fragment.template.format(*map(compiler.process, fragment.operands))


@dataclass(frozen=True)
class JsonDialect:
    """One database's SQL templates for writing values as JSON.

    A template of None stands for a value that needs only quotes around it. What `join` gives is
    null if it is too long: `whole` and `items` raise an error then. `large` wraps the template of a
    value that may be past the budget by itself.
    """

    placeholder: str
    format: str
    whole: str
    large: Callable[[str], str]
    text: str
    real: str
    boolean: str
    timestamp: str | None
    items: str

    def value(self, expression: Expression, *, is_json: bool = False) -> list[Part]:
        """Write the expression's value as JSON. `is_json` says that it is JSON text already."""
        template, operand = self._template(expression, is_json), expression.self_group()
        if not getattr(expression, "nullable", True):
            return ['"', operand, '"'] if template is None else [SqlTemplate(template, operand)]
        written = SqlTemplate(template or "'\"' || {0} || '\"'", operand)
        is_number = isinstance(expression.type, sa.Integer | sa.Float)
        return [or_null(SqlTemplate("CAST({0} AS TEXT)", written) if is_number else written)]

    def _template(self, expression: Expression, is_json: bool) -> str | None:
        match expression.type:
            case JsonColumn() | sa.Integer():
                return "{0}"
            case sa.Enum():
                return None
            case Timestamp():
                return self.timestamp
            case sa.Boolean():
                return self.boolean
            case sa.Float():
                return self.real
        template = "{0}" if is_json else self.text
        return self.large(template) if isinstance(expression.type, LargeText) else template

    def join(self, parts: Sequence[Part]) -> Expression:
        """Concatenate the parts. Fixed text is only names and punctuation, never ' or %."""
        operands = [part for part in parts if not isinstance(part, str)]
        if len(operands) > _ARGUMENTS_AT_ONCE:
            starts = range(0, len(parts), _ARGUMENTS_AT_ONCE)
            groups = [self.join(parts[at : at + _ARGUMENTS_AT_ONCE]) for at in starts]
            return self.join([SqlTemplate(self.whole, each) for each in groups])
        layout = "".join(part if isinstance(part, str) else "%s" for part in parts)
        escaped = layout.replace("{", "{{").replace("}", "}}")
        return SqlTemplate(f"{self.format}('{escaped}'{', {}' * len(operands)})", *operands)


def or_null(text: Expression) -> Expression:
    return SqlTemplate("coalesce({0}, 'null')", text)


def _unless_too_large(template: str) -> str:
    """PostgreSQL knows a value's size without reading it, and would otherwise write it out."""
    written = f"CAST({template.format('v')} AS TEXT)"
    return (
        f"(SELECT CASE WHEN octet_length(v) > {MOST_BYTES} THEN '{TOO_LARGE}' ELSE {written} END"
        " FROM (SELECT {0} OFFSET 0) AS large (v))"
    )


_POSTGRESQL = JsonDialect(
    placeholder="$",
    format="format",
    whole="{0}",
    large=_unless_too_large,
    text="to_json({0})",
    real="{0}",
    boolean="{0}::text",
    timestamp="to_json({0})",
    items="array_to_string(ARRAY{0}, ',')",
)

# SQLite's printf gives null for a text past the connection's limit. This raises an error instead.
_TOO_BIG = "zeroblob(1 << 40)"

# SQLite's text of a float is not exact, and a call to Python waits for the interpreter's lock. So
# SQLite writes those that have at most 5 digits before the point and 9 after it, and no others.
_SQLITE_REAL = (
    "CASE WHEN abs({0}) >= 1e5 OR {0} <> round({0} * 1e9) / 1e9 THEN exact_json({0})"
    " WHEN {0} NOTNULL THEN printf('%!.14g', {0}) END"
)

_SQLITE = JsonDialect(
    placeholder="?",
    format="printf",
    whole=f"ifnull({{0}}, {_TOO_BIG})",
    large=lambda template: template,
    text="json_quote({0})",
    real=_SQLITE_REAL,
    boolean="CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
    timestamp=None,
    items=f"(SELECT group_concat(ifnull(item, {_TOO_BIG}), ',') FROM {{0}})",
)

JSON_DIALECTS = {"postgresql": _POSTGRESQL, "sqlite": _SQLITE}


@dataclass(frozen=True)
class Statement:
    """SQL that is compiled once, and whose parameters are bound for each request."""

    sql: str
    parameters: list[tuple[Callable[[Bindings], Any], ToStored]]
    needs_viewer: bool

    def bind(self, bindings: Bindings) -> list[Any]:
        return [store(get(bindings)) if store else get(bindings) for get, store in self.parameters]


def compile_statement(query: sa.Select[Any], dialect: sa.Dialect) -> Statement:
    sql, found = compile_numbered(query, dialect, JSON_DIALECTS[dialect.name].placeholder)
    values = [each if isinstance(each, Deferred) else _constant(each) for each, _ in found]
    parameters = [(value.get, store) for value, (_, store) in zip(values, found, strict=True)]
    return Statement(sql, parameters, any(value.needs_viewer for value in values))


def _constant(value: object) -> Deferred:
    return Deferred(lambda _: value)
