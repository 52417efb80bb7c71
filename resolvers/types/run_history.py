"""Where an imported run came from, and how a run's record was corrected."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry.scalars import JSON

from models.config.links import Links
from models.tables import accounts, runs
from resolvers.engine.fields import column, sql_field
from resolvers.engine.nodes import TableType
from resolvers.engine.sources import Computed, Row, Source, Value, related
from resolvers.types.accounts import Account


@strawberry.type(description="One replacement of a run's record.")
class Amendment(TableType):
    table = runs.RunAmendment

    amended_at: datetime = column("amended_at", "When it was made.")
    reason: str = column("reason", "As the operator gave it. It is published with the run.")

    @sql_field("The operator who made it.")
    def amended_by(amendment: Row) -> Source[Account]:
        return related(accounts.Account, id=amendment.account_id)

    @sql_field("The record that it replaced. Not scrubbed, and never published.", cost=200)
    def earlier_record(amendment: Row) -> Source[JSON]:
        return Value(amendment.earlier_record)


@strawberry.type(description="What a run had in the snapshot that it was imported from.")
class Origin(TableType):
    table = runs.RunImport

    imported_at: datetime = column("imported_at", "When it was imported.")

    @sql_field("Its repository and build there. This cabinet never renews or removes them.")
    def links(origin: Row) -> Source[list[str]]:
        given = [origin.source_repo, origin.playable_build]
        return Computed(lambda *links: list(filter(None, links)), given)


@strawberry.type
class ImportQueries:
    @sql_field("`tcab import` POSTs its batches of runs here, with an operator's token.")
    def import_url(_: Any, links: Links) -> Source[str]:
        return Computed(links.imports, [])
