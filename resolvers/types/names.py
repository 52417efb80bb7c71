"""Turns what a client calls a model or a case into the name under which it is stored."""

import sqlalchemy as sa

from models.tables import catalog
from models.tables.columns import StoredText
from resolvers.engine.sources import Expression, derive, lookup


def model_called(name: str) -> Expression:
    """Select the id of the model that has this id or alias. Space round it does not count."""
    bare = derive(str.strip, name)
    return sa.func.coalesce(lookup(catalog.ModelAlias, "model_id", alias=bare), _text(bare))


def _text(value: str) -> Expression:
    return sa.literal(value, StoredText())
