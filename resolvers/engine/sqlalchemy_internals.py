"""Every use of the internals of SQLAlchemy's compiler. An upgrade may move any of them."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import sqlalchemy as sa

ToStored = Callable[[Any], Any] | None


def compile_numbered(
    query: sa.Select[Any], dialect: sa.Dialect, prefix: str
) -> tuple[str, list[tuple[Any, ToStored]]]:
    """Return SQL with numbered parameters, and each one's value and its type's conversion.

    Numbers and enums are written into the SQL, so that partial indexes apply. Text is always bound.
    """
    parameters: list[tuple[Any, ToStored]] = []

    class Compiler(dialect.statement_compiler):  # type: ignore[name-defined, misc]
        def visit_bindparam(self, parameter: sa.BindParameter[Any], **options: Any) -> Any:
            value: Any = parameter.effective_value
            samples = value if parameter.expanding else [value]
            if all(isinstance(each, int | Enum) for each in samples):
                return super().visit_bindparam(parameter, **options | {"literal_binds": True})
            parameters.append((value, parameter.type.dialect_impl(dialect).bind_processor(dialect)))
            return f"{prefix}{len(parameters)}"

    return str(Compiler(dialect, query)), parameters
