"""Publishing, previewing and withdrawing."""

import strawberry

from models.common.enums import Role
from models.publishing import requests, run_secrets
from resolvers.engine.context import Info
from resolvers.engine.fields import resolves
from resolvers.engine.nodes import node, nodes
from resolvers.types.publishing import Preview, Publication, Withdrawal
from resolvers.types.runs import Run

_GATE = "NOT_FOUND, then NEVER_PUBLISHABLE, CASE_UNKNOWN, REVIEW_REQUIRED, ARTIFACTS_MISSING"


@strawberry.type
class PublishingMutations:
    @resolves(
        "Queue a run's release, or return the one under way. The run turns public "
        f"once it succeeds. For operators. Refusals: {_GATE}; CONFLICT during a withdrawal."
    )
    def publish_run(self, info: Info, run_id: strawberry.ID) -> Publication:
        operator = info.context.act_as(Role.OPERATOR)
        [publication] = requests.request_publish(info.context.db, [run_id], by=operator)
        return node(Publication, publication)

    @resolves(
        "`publishRun` for up to 1,000 runs, all or none. The first refused run gives "
        "the error's code, and `details` names each."
    )
    def publish_runs(self, info: Info, run_ids: list[strawberry.ID]) -> list[Publication]:
        operator = info.context.act_as(Role.OPERATOR)
        return nodes(Publication, requests.request_publish(info.context.db, run_ids, by=operator))

    @resolves(
        "Queue a dry run that reports what a release would send out. The run needs "
        "no review yet. For operators. Refusals: those of `publishRun` but REVIEW_REQUIRED."
    )
    def preview_run(self, info: Info, run_id: strawberry.ID) -> Preview:
        operator = info.context.act_as(Role.OPERATOR)
        return node(Preview, requests.request_preview(info.context.db, run_id, by=operator))

    @resolves(
        "Redact these values, of 8 characters or more, from all that the run releases, for good. "
        "A public run is released again, and its earlier objects are purged: follow its "
        "`publication`. For operators. Refusals: NOT_FOUND, INVALID_INPUT, TOO_LARGE."
    )
    def redact_run(self, info: Info, run_id: strawberry.ID, secrets: list[str]) -> Run:
        operator = info.context.act_as(Role.OPERATOR)
        run_secrets.redact_run(info.context.db, run_id, secrets, by=operator)
        return node(Run, run_id)

    @resolves(
        "Take a run off its leaderboard now, and queue its removal from the snapshot "
        "and the hosts, also after a publish that failed halfway. Clones and forks cannot be "
        "recalled. For operators. Refusals: NOT_FOUND, CONFLICT (it was never published)."
    )
    def withdraw_run(self, info: Info, run_id: strawberry.ID, reason: str) -> Withdrawal:
        operator = info.context.act_as(Role.OPERATOR)
        withdrawal = requests.request_withdrawal(info.context.db, run_id, reason, by=operator)
        return node(Withdrawal, withdrawal)
