"""Turns what a client calls a model or a case into the name under which it is stored."""

from dataclasses import replace

import sqlalchemy as sa

from models.formats.records import reported_slug
from models.names import select_case_slug
from models.rules.cases import case_key
from models.tables import catalog, runs
from models.tables.columns import StoredText
from resolvers.engine.sources import Expression, derive, lookup, related


def model_called(name: str) -> Expression:
    """Select the id of the model that has this id or alias. Space round it does not count."""
    bare = derive(str.strip, name)
    meant = lookup(catalog.ModelAlias, "model_id", alias=bare)
    return sa.func.coalesce(meant, sa.literal(bare, StoredText()))


def case_called(name: str) -> Expression:
    """Select the slug of the ingested case that has this slug or folder, in any letter case."""
    return select_case_slug(derive(case_key, name))


def case_of_runs_called(name: str) -> Expression:
    """Select the same, unless runs have this very slug, whether or not it is ingested."""
    # Ordered as an index is, or PostgreSQL may read every run to find that none has the slug.
    of_case = related(runs.Run, "finished_at", "id", case_slug=derive(reported_slug, name))
    reported = replace(of_case, limit=1)
    return sa.func.coalesce(reported.scalar(reported.row.case_slug), case_called(name))
