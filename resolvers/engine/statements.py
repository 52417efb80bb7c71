"""SQL that is compiled once, and bound for each request."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import sqlalchemy as sa

from resolvers.engine.readings import Bindings, Late


@dataclass(frozen=True)
class Statement:
    sql: str
    parameters: list[Callable[[Bindings], Any]]
    needs_viewer: bool

    def bind(self, bindings: Bindings) -> list[Any]:
        return [get(bindings) for get in self.parameters]


def compile_statement(query: sa.Select[Any], dialect: sa.Dialect, placeholder: str) -> Statement:
    """Numbers and enums are written in, so that partial indexes apply. Text is always bound."""
    slots: list[Late] = []
    parameters: list[Callable[[Bindings], Any]] = []

    class Compiler(dialect.statement_compiler):  # type: ignore[name-defined, misc]
        def visit_bindparam(self, parameter: sa.BindParameter[Any], **options: Any) -> Any:
            value: Any = parameter.effective_value
            samples = value if parameter.expanding else [value]
            if all(isinstance(each, int | Enum) for each in samples):
                return super().visit_bindparam(parameter, **options | {"literal_binds": True})
            late = value if isinstance(value, Late) else Late(lambda _: value)
            store = parameter.type.dialect_impl(dialect).bind_processor(dialect)
            slots.append(late)
            parameters.append((lambda given: store(late.get(given))) if store else late.get)
            return f"{placeholder}{len(slots)}"

    sql = str(Compiler(dialect, query))
    return Statement(sql, parameters, any(late.needs_viewer for late in slots))
