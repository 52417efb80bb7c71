"""The `Run` type: its record, reviews, files and publication."""

import json
from datetime import datetime
from functools import partial
from typing import Any

import sqlalchemy as sa
import strawberry
from strawberry.scalars import JSON

from models.common.enums import LIVE, Rating, ReviewStanding, RunState, TaskKind, Visibility
from models.config.links import Links
from models.formats.validation import automated_verdicts
from models.reviews import comparison
from models.rules.access import Caller
from models.rules.publishing import find_blocker
from models.rules.reviewing import is_reviewed_by_people
from models.snapshot.documents import RunFields
from models.tables import catalog, publishing, reviews, runs
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, column, python_field, sql_field, with_columns
from resolvers.engine.nodes import TableType, for_all_siblings
from resolvers.engine.sources import (
    Computed,
    Expression,
    Nested,
    Row,
    Source,
    Value,
    lookup,
    related,
)
from resolvers.scalars import BigInt
from resolvers.types.accounts import viewer_id
from resolvers.types.catalog import Variant
from resolvers.types.publishing import Preview, Publication, Surface, Withdrawal
from resolvers.types.reviews import Disagreement, Review, Verdict
from resolvers.types.run_files import Artifacts
from resolvers.types.run_history import Amendment, Origin


@strawberry.type(description="What a run took. A figure that was not measured is null, never 0.")
class Metrics:
    run_time_seconds: float | None = column("run_time_seconds", "From start to end.")
    cost: float | None = column("cost", "The record's comparable cost, in US dollars.")
    output_tokens: BigInt | None = column("output_tokens", "Tokens that the model wrote.")


@strawberry.type(description="Why a request would be refused.")
class Refusal:
    code: str = attribute("The `code` that the error would have.")
    message: str = attribute("What to do about it.")


def _my_progress(run: Row, viewer: Caller | None, name: str) -> Expression:
    return lookup(reviews.ReviewProgress, name, run_id=run.id, account_id=viewer_id(viewer))


@strawberry.type(description="One attempt of one model at one variant of a case.")
@with_columns(RunFields)
class Run(TableType):
    table = runs.Run

    id: strawberry.ID = column("id", "The record's id.")
    state: RunState = column("state", "How it ended.")
    case_slug: str = column("case_slug", "The case, as the record names it.")
    case_version: str = column("case_version", "The case's version, as the record names it.")
    variant_slug: str = column("variant_slug", "The variant, as the record names it.")
    model_id: str = column(
        "model_id", "The model that it counts for. If the record names an alias, its model."
    )
    reported_model_id: str = column("reported_model_id", "The model, as the record names it.")
    harness: str = column("harness", "The program that drove the model.")
    correct: bool | None = column("correct", "A performance run's verdict. Null for others.")
    fuel: BigInt | None = column("fuel", "What a correct performance run burned.")

    score: float | None = column(
        "score",
        "The mean of its reviews' scores, 0 to 1. Null with no review or no checklist. Only a "
        "completed run's score ranks on a leaderboard.",
    )
    rating: Rating | None = column(
        "rating", "The worst tier in any domain of any review. Null with no review."
    )

    visibility: Visibility = column("visibility", "Who can see it, as its hosts have confirmed.")
    published: bool = column("published", "Whether it is published. See `visibility`.")
    published_at: datetime | None = column("published_at", "When it turned public.")
    commit_id: str | None = column("commit_id", "The one commit of its public repository.")
    build_digest: str | None = column("build_digest", "SHA-256 over its public build.")
    withdrawal_requested: bool = column(
        "withdrawn",
        "Whether it was withdrawn and not published since, even if it is not gone yet.",
    )
    preview_outdated: bool = column(
        "preview_outdated", "Whether its files were replaced after its latest preview began."
    )
    dismissed: bool = column("dismissed", "Whether an operator took it off the worklists.")
    dismissal_reason: str | None = column("dismissal_reason", "Why, if they said.")

    @sql_field("Null until its case version and variant are ingested.")
    def variant(run: Row) -> Source[Variant | None]:
        return related(catalog.Variant, id=run.variant_id)

    @sql_field("Its time, cost and tokens.")
    def metrics(run: Row) -> Source[Metrics]:
        return Nested(run)

    @sql_field(
        "The record as reported or amended, unknown fields included. Not scrubbed.", cost=200
    )
    def record(run: Row) -> Source[JSON]:
        return Value(lookup(runs.RunReport, "record", run_id=run.id))

    @sql_field("The corrections of its record, oldest first.")
    def amendments(run: Row) -> Source[list[Amendment]]:
        return related(runs.RunAmendment, "id", run_id=run.id)

    @sql_field("Where it came from. Null unless `tcab import` brought it in.")
    def origin(run: Row) -> Source[Origin | None]:
        return related(runs.RunImport, run_id=run.id)

    @sql_field("What the record's scripts decided, to pre-fill a review.", cost=200)
    def automated_verdicts(run: Row) -> Source[list[Verdict]]:
        record = lookup(runs.RunReport, "record", run_id=run.id)
        return Computed(lambda text: automated_verdicts(json.loads(text)), [record])

    @sql_field("Whether it takes reviews: its case is ingested, and is no performance case.")
    def reviewable(run: Row) -> Source[bool]:
        return Computed(is_reviewed_by_people, [run.test_type])

    @sql_field("Its counted reviews, in the order of their first submission.")
    def reviews(run: Row) -> Source[list[Review]]:
        return related(reviews.Review, "id", run_id=run.id, standing=ReviewStanding.COUNTED)

    @sql_field("Its retracted and excluded reviews, which count nowhere and are never published.")
    def set_aside_reviews(run: Row) -> Source[list[Review]]:
        rows = related(reviews.Review, "id", run_id=run.id)
        return rows.also(rows.row.standing != ReviewStanding.COUNTED)

    @sql_field("The viewer's own review, whatever its standing. Null with none, or with no viewer.")
    def my_review(run: Row, viewer: Caller | None) -> Source[Review | None]:
        return related(reviews.Review, run_id=run.id, account_id=viewer_id(viewer))

    @sql_field("What the viewer last gave `saveDraft`. Submitting a review clears it.", cost=20)
    def my_draft(run: Row, viewer: Caller | None) -> Source[JSON | None]:
        return Value(_my_progress(run, viewer, "draft"))

    @sql_field("Grows whenever `myDraft` is saved or cleared, from 0. Send it as `baseRevision`.")
    def my_draft_revision(run: Row, viewer: Caller | None) -> Source[int]:
        return Value(sa.func.coalesce(_my_progress(run, viewer, "draft_revision"), 0))

    @sql_field("When `myDraft` was saved. Null with no draft, or for one from version 0.1.0.")
    def my_draft_saved_at(run: Row, viewer: Caller | None) -> Source[datetime | None]:
        return Value(_my_progress(run, viewer, "draft_saved_at"))

    @sql_field("The `artifacts.digest` of the files that `myDraft` is about, if it is known.")
    def my_draft_tree_digest(run: Row, viewer: Caller | None) -> Source[str | None]:
        return Value(_my_progress(run, viewer, "draft_tree_digest"))

    @python_field("The ratings and verdicts on which its reviews differ.", cost=200)
    def disagreements(self, info: Info) -> list[Disagreement]:
        find = partial(info.context.read, comparison.find_disagreements)
        found: list[Any] = for_all_siblings(self, info, find)
        return found

    @sql_field("The driver POSTs a tar of the run directory here, with its bearer token.")
    def upload_url(run: Row, links: Links) -> Source[str]:
        return Computed(links.upload, [run.id])

    @sql_field("Its private files. Null before the upload, and after they are pruned.")
    def artifacts(run: Row) -> Source[Artifacts | None]:
        return related(runs.RunTree, run_id=run.id).also(run.has_tree)

    @sql_field("Where the private build is played. Null until a tree with a build is uploaded.")
    def review_build(run: Row, links: Links) -> Source[str | None]:
        label = lookup(runs.RunReport, "build_label", run_id=run.id)
        return Computed(
            lambda built, name: links.build(name) if built else None, [run.has_build, label]
        )

    @sql_field("The gate's answer to `publishRun` now. Null where the run may be published.")
    def publish_blocker(run: Row) -> Source[Refusal | None]:

        def describe(*facts: Any) -> dict[str, object] | None:
            refusal = find_blocker(*facts)
            return {"code": refusal.code, "message": refusal.message} if refusal else None

        withdrawals = related(publishing.ReleaseTask, run_id=run.id, kind=TaskKind.WITHDRAW)
        withdrawing = withdrawals.select(withdrawals.row.id).where(withdrawals.row.status.in_(LIVE))
        facts = [run.state, run.test_type, run.review_count, run.has_tree, withdrawing.exists()]
        return Computed(
            describe,
            [*facts, run.dismissed, run.dismissal_reason, run.preview_outdated, run.lacks_source],
        )

    @sql_field("Its latest publication. Null if it was never asked for.")
    def publication(run: Row) -> Source[Publication | None]:
        return related(publishing.ReleaseTask, "-id", run_id=run.id, kind=TaskKind.PUBLISH)

    @sql_field("Its latest preview, if any.")
    def preview(run: Row) -> Source[Preview | None]:
        return related(publishing.ReleaseTask, "-id", run_id=run.id, kind=TaskKind.PREVIEW)

    @sql_field("Whether its `visibility` is WITHDRAWN, which it is only once it is gone.")
    def withdrawn(run: Row) -> Source[bool]:
        return Computed(lambda visibility: visibility is Visibility.WITHDRAWN, [run.visibility])

    @sql_field("Each place in which it is or was public.")
    def surfaces(run: Row) -> Source[list[Surface]]:
        return related(publishing.Surface, "id", run_id=run.id)

    @sql_field("Its latest withdrawal, if any.")
    def withdrawal(run: Row) -> Source[Withdrawal | None]:
        return related(publishing.ReleaseTask, "-id", run_id=run.id, kind=TaskKind.WITHDRAW)

    @sql_field(
        "A URL for `git clone`. Null until it is published, and where it gets no repository."
    )
    def source_repo(run: Row, links: Links) -> Source[str | None]:
        return Computed(links.public, [_shown_link(run, "source_repo")])

    @sql_field("Its public build. Null until it is published, and where it has none.")
    def playable_build(run: Row, links: Links) -> Source[str | None]:
        return Computed(links.public, [_shown_link(run, "playable_build")])


def _shown_link(run: Row, name: str) -> Expression:
    """Select the run's own link, or while it is public as it was imported, the imported one."""
    return sa.case((run.imported, lookup(runs.RunImport, name, run_id=run.id)), else_=run[name])
