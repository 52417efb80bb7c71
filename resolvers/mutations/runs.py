"""Reporting runs, keeping house, and ingesting the catalog."""

import strawberry
from strawberry.scalars import JSON

from models.cabinet import Cabinet
from models.catalog import ingest
from models.common.enums import Role
from models.database.connection import Database
from models.rules.access import Caller
from models.runs import amending, dismissal, reporting
from resolvers.engine.fields import attribute, mutation
from resolvers.engine.nodes import node, nodes
from resolvers.types.runs import Run


@strawberry.type(description="What an ingest found.")
class IngestReport:
    versions: int = attribute("Case versions that were read from the checkout.")
    problems: list[str] = attribute(
        "What could not be taken: a line each, with the path and the cause."
    )
    passed_over: list[str] = attribute(
        "Those of the problems that need no mending: game jams, and runs under a former slug."
    )
    notes: list[str] = attribute(
        "A line for each model id whose runs now count for another model, as models.toml says, "
        "and for each case with runs that has left the checkout."
    )


@strawberry.type
class RunMutations:
    @mutation(
        "Store a run record privately, even if its case is not ingested yet. `secrets` are the "
        "keys that the run was given, of 8 characters or more: they are redacted from all that it "
        "releases, and never shown. The same record again only adds its secrets, and so does "
        "one that an amendment has replaced. Refusals: "
        "INVALID_INPUT, TOO_LARGE, CONFLICT (another record or account has this id).",
        role=Role.DRIVER,
    )
    def report_run(
        self, db: Database, by: Caller, record: JSON, secrets: list[str] | None = None
    ) -> Run:
        return node(Run, reporting.report_run(db, record, secrets or (), by=by))

    @mutation(
        "Replace the record of the run with this record's id. The earlier record is kept and never "
        "published. `reason` is published with the run. The record that the run already has "
        "changes nothing. Refusals: NOT_FOUND, INVALID_INPUT, TOO_LARGE, CONFLICT (another case, "
        "version or variant for a run with reviews, or another state for one that is public).",
        role=Role.OPERATOR,
    )
    def amend_run(self, cabinet: Cabinet, by: Caller, record: JSON, reason: str) -> Run:
        return node(Run, amending.amend_run(cabinet, record, reason, by=by))

    @mutation(
        "Take a run off the worklists, as for a token refresh that looks like a harness error. "
        "Refusals: NOT_FOUND, CONFLICT (it is public).",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def dismiss_run(
        self, db: Database, by: Caller, run_id: strawberry.ID, reason: str | None = None
    ) -> Run:
        dismissal.dismiss_run(db, run_id, reason, by=by)
        return node(Run, run_id)

    @mutation("Undo `dismissRun`. Refusal: NOT_FOUND.", role=Role.OPERATOR)
    def restore_run(self, db: Database, by: Caller, run_id: strawberry.ID) -> Run:
        dismissal.restore_run(db, run_id, by=by)
        return node(Run, run_id)

    @mutation(
        "Delete the files of dismissed runs for good. Records and reviews stay. Also deletes "
        "uploads of no run that are over a day old, even with an empty list. Refusals, which "
        "delete nothing: NOT_FOUND, CONFLICT (not dismissed).",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def prune_runs(self, cabinet: Cabinet, by: Caller, run_ids: list[strawberry.ID]) -> list[Run]:
        dismissal.prune_runs(cabinet, run_ids, by=by)
        return nodes(Run, run_ids)

    @mutation(
        "Read the checkout's catalog, models.toml and lockfile, and list the reference sheets. A "
        "file that cannot be taken is reported and the rest is taken.",
        role=Role.OPERATOR,
    )
    def ingest_catalog(self, cabinet: Cabinet) -> IngestReport:
        found = ingest.ingest_catalog(cabinet)
        return IngestReport(
            versions=found.versions,
            problems=found.problems,
            passed_over=found.passed_over,
            notes=found.notes,
        )
