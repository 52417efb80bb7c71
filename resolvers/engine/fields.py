"""The helpers that declare the schema's fields and mutations."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

import strawberry
from pydantic import AwareDatetime, BaseModel

from models.cabinet import Cabinet
from models.common.enums import Role
from resolvers.engine.nodes import COST, Node, resolve_source
from resolvers.engine.sources import Row, Source, T, Value

SQL_FIELD = "declaration"
ROLE = "role"

# Parameters of these names are filled in by the server, and are no arguments in the schema.
_SUPPLIED = frozenset({"viewer", "by", "cabinet", "db", "links", "read_policy"})


@dataclass(frozen=True)
class SqlField:
    """A `sql_field` function, and the names of its parameters that the server fills in."""

    read: Callable[..., Source[Any]]
    supplied: frozenset[str] = frozenset()

    def __call__(
        self,
        parent: Any,
        arguments: Mapping[str, Any],
        cabinet: Cabinet,
        viewer: Callable[[], object],
    ) -> Source[Any]:
        return self.read(parent, **arguments, **_supply(self.supplied, cabinet, viewer))


def column(name: str, description: str, *, cost: int = 1) -> Any:
    """Declare a field that is one of its table's columns."""

    def read(row: Row) -> Source[Any]:
        return Value(row[name])

    return _declared(SqlField(read), description, cost)


def with_columns(public: type[BaseModel]) -> Callable[[type[T]], type[T]]:
    """Give a class a `column` for each field of `public`, with that field's description.

    To change a field's type, as from `int` to `BigInt`, annotate its name in the class.
    """

    def add(cls: type[T]) -> type[T]:
        for name, field in public.model_fields.items():
            kind = datetime if field.annotation is AwareDatetime else field.annotation
            cls.__annotations__.setdefault(name, kind)
            setattr(cls, name, column(name, field.description or ""))
        return cls

    return add


def sql_field(description: str, *, cost: int = 1) -> Callable[[Callable[..., Source[Any]]], Any]:
    """Declare a field by a function `(parent, arguments...) -> Source[field type]`.

    With `Source[Any]`, the type is the annotation of the attribute that the field is assigned to.
    """

    def declare(read: Callable[..., Source[Any]]) -> Any:
        supplied = _SUPPLIED.intersection(inspect.signature(read).parameters)
        return _declared(SqlField(read, supplied), description, cost)

    return declare


def mutation(
    description: str, *, role: Role, on_full_disk: bool = False
) -> Callable[[Callable[..., object]], Any]:
    """Declare a mutation, which only an account of `role` or an operator may call.

    The decorated method calls one operation of `models` and returns the mutation's result. It may
    take `by` (the caller), `db`, `links` or `cabinet`. Its other parameters are the arguments.
    One that frees space or takes something back is `on_full_disk`, and may use the disk's reserve.
    """

    def declare(method: Callable[..., object]) -> Any:
        signature = inspect.signature(method)
        supplied = _SUPPLIED.intersection(signature.parameters)

        def resolve(root: None, info: strawberry.Info, **given: Any) -> Any:
            caller = info.context.begin_mutation(role)
            if not on_full_disk:
                info.context.cabinet.db.check_room()
            return method(root, **given, **_supply(supplied, info.context.cabinet, lambda: caller))

        described = f"For {role}s. {description}"
        return _field(resolve, method, signature.return_annotation, described, {ROLE: role})

    return declare


def python_field(description: str, *, cost: int = 1) -> Callable[[Callable[..., object]], Any]:
    """Declare a field with an ordinary resolver. A query that selects it is not planned."""
    return strawberry.field(description=description, metadata={COST: cost})  # type: ignore[no-any-return]


def attribute(description: str, *, name: str | None = None) -> Any:
    """Declare a field that is its parent's attribute, or key, of the same name.

    `name` is another name for it in the API. An `id` needs one unless it is unique in its type,
    since clients' caches merge all objects of a type that have the same `id`.
    """
    return strawberry.field(description=description, name=name)


def attribute_or_key(value: Any, name: str) -> Any:
    return value[name] if isinstance(value, dict) else getattr(value, name)


def _declared(declaration: SqlField, description: str, cost: int) -> Any:
    def resolve(root: Node | None, info: strawberry.Info, **given: Any) -> Any:
        context = info.context
        return resolve_source(
            root,
            info,
            lambda parent: declaration(parent, given, context.cabinet, context.find_viewer),
        )

    [field_type] = get_args(inspect.signature(declaration.read).return_annotation)
    metadata = {SQL_FIELD: declaration, COST: cost}
    return _field(resolve, declaration.read, field_type, description, metadata)


def _supply(
    names: frozenset[str], cabinet: Cabinet, caller: Callable[[], object]
) -> dict[str, Any]:
    def find(name: str) -> object:
        if name in ("viewer", "by"):
            return caller()
        return cabinet if name == "cabinet" else getattr(cabinet, name)

    return {name: find(name) for name in names}


def _field(
    resolve: Any,
    declared: Callable[..., object],
    field_type: Any,
    description: str,
    metadata: dict[str, object],
) -> Any:
    """Give `resolve` the arguments of `declared`, since Strawberry reads them off a signature."""
    _, *parameters = inspect.signature(declared).parameters.values()
    named = [
        each.replace(kind=each.KEYWORD_ONLY) for each in parameters if each.name not in _SUPPLIED
    ]
    root, info, _ = inspect.signature(resolve).parameters.values()
    resolve.__signature__ = inspect.Signature([root, info, *named])
    resolve.__module__ = declared.__module__
    return strawberry.field(
        resolver=resolve,
        graphql_type=None if field_type is Any else field_type,
        description=description,
        metadata=metadata,
    )
