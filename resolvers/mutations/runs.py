"""Reporting runs, keeping house, and ingesting the catalog."""

import strawberry
from strawberry.scalars import JSON

from models.catalog import ingest
from models.common.enums import Role
from models.runs import dismissal, reporting
from resolvers.engine.context import Info
from resolvers.engine.fields import plain, resolves
from resolvers.engine.nodes import node, nodes
from resolvers.types.runs import Run


@strawberry.type(description="What an ingest found.")
class IngestReport:
    versions: int = plain("Case versions that were read from the checkout.")
    problems: list[str] = plain(
        "What could not be taken: a line each, with the path and the cause."
    )


@strawberry.type
class RunMutations:
    @resolves(
        "Store a run record privately, even if its case is not ingested yet. "
        "`secrets` are the keys that the run was given, of 8 characters or more: they are "
        "redacted from all that it releases, and never shown. "
        "The same record again only adds its secrets. For drivers. "
        "Refusals: INVALID_INPUT, TOO_LARGE, CONFLICT (another record or account has this id)."
    )
    def report_run(self, info: Info, record: JSON, secrets: list[str] | None = None) -> Run:
        driver = info.context.act_as(Role.DRIVER)
        return node(Run, reporting.report_run(info.context.db, record, secrets or (), by=driver))

    @resolves(
        "Take a run off the worklists, as for a token refresh that looks like a "
        "harness error. For operators. Refusals: NOT_FOUND, CONFLICT (it is public)."
    )
    def dismiss_run(self, info: Info, run_id: strawberry.ID, reason: str | None = None) -> Run:
        operator = info.context.act_as(Role.OPERATOR)
        dismissal.dismiss_run(info.context.db, run_id, reason, by=operator)
        return node(Run, run_id)

    @resolves("Undo `dismissRun`. For operators. Refusal: NOT_FOUND.")
    def restore_run(self, info: Info, run_id: strawberry.ID) -> Run:
        operator = info.context.act_as(Role.OPERATOR)
        dismissal.restore_run(info.context.db, run_id, by=operator)
        return node(Run, run_id)

    @resolves(
        "Delete the files of dismissed runs for good. Records and reviews stay. "
        "Also deletes uploads of no run that are over a day old, even with an empty list. "
        "For operators. Refusals, which delete nothing: NOT_FOUND, CONFLICT (not dismissed)."
    )
    def prune_runs(self, info: Info, run_ids: list[strawberry.ID]) -> list[Run]:
        operator = info.context.act_as(Role.OPERATOR)
        dismissal.prune_runs(info.context.cabinet, run_ids, by=operator)
        return nodes(Run, run_ids)

    @resolves(
        "Read the checkout's catalog and lockfile, and list the reference sheets. "
        "A file that cannot be taken is reported and the rest is taken. For operators."
    )
    def ingest_catalog(self, info: Info) -> IngestReport:
        info.context.act_as(Role.OPERATOR)
        return IngestReport(**vars(ingest.ingest_catalog(info.context.cabinet)))
