"""How each database is made to write JSON text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from models.tables.columns import JsonColumn, Timestamp
from resolvers.engine.readings import Expression

Part = str | Expression
"""Text that stands as it is, or an expression that gives text."""

# Both databases take about 100 arguments in one call.
_ARGUMENTS_AT_ONCE = 90


class Fragment(sa.ColumnElement[str]):
    """SQL made of a template with `{0}`, `{1}`... and the expressions that fill them."""

    inherit_cache = False
    type = sa.Text()

    def __init__(self, template: str, *operands: sa.ClauseElement) -> None:
        self.template = template
        self.operands = operands


@compiles(Fragment)
def _compile_fragment(fragment: Fragment, compiler: SQLCompiler, **_: Any) -> str:
    return fragment.template.format(*map(compiler.process, fragment.operands))


@dataclass(frozen=True)
class Spelling:
    """Templates that turn a value into JSON. `deepest` bounds the nesting of subqueries.

    A template of None stands for a value that needs only quotes around it.
    """

    placeholder: str
    deepest: int
    format: str
    text: str
    real: str
    boolean: str
    instant: str | None
    items: str

    def value(self, expression: Expression, *, is_json: bool = False) -> list[Part]:
        """The expression's value as JSON. `is_json` says that it is JSON text already."""
        template, operand = self._template(expression, is_json), expression.self_group()
        if not getattr(expression, "nullable", True):
            return ['"', operand, '"'] if template is None else [Fragment(template, operand)]
        spelled = Fragment(template or "'\"' || {0} || '\"'", operand)
        is_number = isinstance(expression.type, sa.Integer | sa.Float)
        return [or_null(Fragment("CAST({0} AS TEXT)", spelled) if is_number else spelled)]

    def _template(self, expression: Expression, is_json: bool) -> str | None:
        match expression.type:
            case JsonColumn() | sa.Integer():
                return "{0}"
            case sa.Enum():
                return None
            case Timestamp():
                return self.instant
            case sa.Boolean():
                return self.boolean
            case sa.Float():
                return self.real
        return "{0}" if is_json else self.text

    def join(self, parts: Sequence[Part]) -> Expression:
        """Concatenate. Fixed text is GraphQL names and JSON's punctuation, so never ' or %."""
        operands = [part for part in parts if not isinstance(part, str)]
        if len(operands) > _ARGUMENTS_AT_ONCE:
            starts = range(0, len(parts), _ARGUMENTS_AT_ONCE)
            return self.join([self.join(parts[at : at + _ARGUMENTS_AT_ONCE]) for at in starts])
        layout = "".join(part if isinstance(part, str) else "%s" for part in parts)
        escaped = layout.replace("{", "{{").replace("}", "}}")
        return Fragment(f"{self.format}('{escaped}'{', {}' * len(operands)})", *operands)


def or_null(text: Expression) -> Expression:
    return Fragment("coalesce({0}, 'null')", text)


_POSTGRESQL = Spelling(
    placeholder="$",
    deepest=15,
    format="format",
    text="to_json({0})",
    real="{0}",
    boolean="{0}::text",
    instant="to_json({0})",
    items="array_to_string(ARRAY{0}, ',')",
)

# SQLite's parser has a stack of 100, and its own JSON keeps only 15 digits of a float.
_SQLITE = Spelling(
    placeholder="?",
    deepest=4,
    format="printf",
    text="json_quote({0})",
    real="exact_json({0})",
    boolean="CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
    instant=None,
    items="(SELECT group_concat(item, ',') FROM {0})",
)

SPELLINGS = {"postgresql": _POSTGRESQL, "sqlite": _SQLITE}
