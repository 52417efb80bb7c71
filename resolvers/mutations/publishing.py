"""Publishing, previewing and withdrawing."""

import strawberry

from models.common.enums import Role
from models.database.connection import Database
from models.publishing import requests, run_secrets
from models.publishing.reconciliation import request_reconciliation
from models.rules.access import Caller
from resolvers.engine.fields import mutation
from resolvers.engine.nodes import node, nodes
from resolvers.types.publishing import Preview, Publication, Reconciliation, Surface, Withdrawal
from resolvers.types.runs import Run

_GATE = "NOT_FOUND, then NEVER_PUBLISHABLE, CASE_UNKNOWN, REVIEW_REQUIRED, ARTIFACTS_MISSING"


@strawberry.type
class PublishingMutations:
    @mutation(
        "Queue a run's release, or return the one under way. The run turns public once it "
        f"succeeds. Refusals: {_GATE}; CONFLICT while it is dismissed or being withdrawn, or "
        "while `previewOutdated`.",
        role=Role.OPERATOR,
    )
    def publish_run(self, db: Database, by: Caller, run_id: strawberry.ID) -> Publication:
        [publication] = requests.request_publish(db, [run_id], by=by)
        return node(Publication, publication)

    @mutation(
        "`publishRun` for up to 1,000 runs, all or none. The first refused run gives the error's "
        "code, and `details` names each.",
        role=Role.OPERATOR,
    )
    def publish_runs(
        self, db: Database, by: Caller, run_ids: list[strawberry.ID]
    ) -> list[Publication]:
        return nodes(Publication, requests.request_publish(db, run_ids, by=by))

    @mutation(
        "Queue a dry run that reports what a release would send out. The run needs no review yet. "
        "Refusals: those of `publishRun` but REVIEW_REQUIRED; CONFLICT if `treeDigest` is not "
        "the run's `artifacts.digest`.",
        role=Role.OPERATOR,
    )
    def preview_run(
        self, db: Database, by: Caller, run_id: strawberry.ID, tree_digest: str | None = None
    ) -> Preview:
        return node(Preview, requests.request_preview(db, run_id, by=by, tree_digest=tree_digest))

    @mutation(
        "Redact these values, of 8 characters or more, from all that the run releases, for good. A "
        "public run is released again, and its earlier objects are purged: follow its "
        "`publication`. Refusals: NOT_FOUND, INVALID_INPUT, TOO_LARGE.",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def redact_run(
        self, db: Database, by: Caller, run_id: strawberry.ID, secrets: list[str]
    ) -> Run:
        run_secrets.redact_run(db, run_id, secrets, by=by)
        return node(Run, run_id)

    @mutation(
        "Take a run off its leaderboard now, and queue its removal from the snapshot and the "
        "hosts, which never gives up. Clones and forks cannot be recalled. "
        "Refusals: NOT_FOUND, CONFLICT (it was never published).",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def withdraw_run(
        self, db: Database, by: Caller, run_id: strawberry.ID, reason: str
    ) -> Withdrawal:
        withdrawal = requests.request_withdrawal(db, run_id, reason, by=by)
        return node(Withdrawal, withdrawal)

    @mutation(
        "Remove the untracked surfaces of a run that the cabinet does not have, as after a "
        "restore. Refusals: NOT_FOUND, CONFLICT (it has the run, so use `withdrawRun`).",
        role=Role.OPERATOR,
        on_full_disk=True,
    )
    def withdraw_untracked(
        self, db: Database, by: Caller, run_id: strawberry.ID, reason: str
    ) -> list[Surface]:
        return nodes(Surface, requests.withdraw_untracked(db, run_id, reason, by=by))

    @mutation(
        "Queue a comparison of the hosts with the database. Unless it is a dry run, it removes "
        "what should be gone, and puts back what expired and what somebody deleted or hid.",
        role=Role.OPERATOR,
    )
    def reconcile(self, db: Database, by: Caller, dry_run: bool = False) -> Reconciliation:
        return node(Reconciliation, request_reconciliation(db, dry_run, by=by))
