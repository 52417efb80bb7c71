"""Reads models.toml, which gives models their names and says which ids mean the same model."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from models.common.refusals import quoted, suggestion
from models.formats.manifests import Line, Table
from models.formats.records import check_name
from models.formats.toml_files import read_toml
from models.rules.model_names import ModelSpec

MODEL_LIST = "models.toml"

_Name = Annotated[Line, AfterValidator(check_name)]


class _ClosedTable(Table):
    """A table that refuses unknown keys, since a misspelt one would undo aliases."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key.lower() not in cls.model_fields:
                raise ValueError(f"{quoted(key)} is not read; {suggestion(key, cls.model_fields)}")
        return table


class _ModelTable(_ClosedTable):
    id: _Name
    name: _Name | None = None
    aliases: list[_Name] = Field(default_factory=list)


class _ModelFile(_ClosedTable):
    model: list[_ModelTable] = Field(default_factory=list)


def read_model_list(checkout: Path) -> list[ModelSpec]:
    """Return no models if there is no such file. Any fault in it raises InvalidInput."""
    if not os.path.lexists(checkout / MODEL_LIST):
        return []
    file, place = read_toml(checkout / MODEL_LIST, MODEL_LIST, _ModelFile)
    owners: dict[str, str] = {}
    specs = []
    for position, table in enumerate(file.model):
        aliases = tuple(sorted(set(table.aliases) - {table.id}))
        for spelling in (table.id, *aliases):
            if spelling in owners:
                at = place / "model" / position / ("id" if spelling == table.id else "aliases")
                raise at.fault(
                    f"{quoted(spelling)} already means the model {quoted(owners[spelling])}; "
                    "list it once"
                )
            owners[spelling] = table.id
        specs.append(ModelSpec(table.id, table.name or table.id, aliases))
    return specs
