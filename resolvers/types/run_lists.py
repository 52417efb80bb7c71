"""The queries that find one run, or a filtered page of runs."""

from functools import partial
from typing import Any

import sqlalchemy as sa
import strawberry
from pydantic import AwareDatetime, FiniteFloat, TypeAdapter
from sqlmodel import Session

from models.common.enums import PublicationStatus, RunOrder, RunState, Visibility
from models.common.limits import COUNTED_IN_QUEUE, check_batch
from models.reviews.drafts import has_draft_by
from models.reviews.queue import awaits_review_by, count_queue
from models.rules.access import Caller, require_caller
from models.runs.coverage import lacks_review
from models.tables import runs, table_of
from resolvers.engine.context import Info
from resolvers.engine.fields import python_field, sql_field
from resolvers.engine.sources import Expression, Nested, Row, Source, derive, related
from resolvers.paging import Connection, Order, Page
from resolvers.types.accounts import viewer_id
from resolvers.types.names import case_of_runs_called, model_called
from resolvers.types.runs import Run

_BY_NUMBER: TypeAdapter[Any] = TypeAdapter(tuple[str, FiniteFloat, str])
_ORDERS = {
    order: Order(order.name, (column, "id"), cursor)
    for order, column, cursor in [
        (RunOrder.NEWEST, "finished_at", TypeAdapter(tuple[str, AwareDatetime, str])),
        (RunOrder.BEST_SCORE, "score_key", _BY_NUMBER),
        (RunOrder.LOWEST_COST, "cost_key", _BY_NUMBER),
    ]
}


def _option(description: str) -> Any:
    return strawberry.field(default=None, description=description)


@strawberry.input(description="A run must meet every condition that is given and not null.")
class RunFilter:
    ids: list[strawberry.ID] | None = _option("Any of these runs (at most 1,000).")
    case_slug: str | None = _option("Of the case with this slug or folder, in any letter case.")
    case_version: str | None = _option("Of this version.")
    variant_slug: str | None = _option("Of this variant.")
    model_id: str | None = _option("By the model with this id or alias. Letter case counts.")
    harness: str | None = _option("Driven by this harness.")
    states: list[RunState] | None = _option("In any of these states. An empty list matches none.")
    published: bool | None = _option("Public, or not.")
    visibility: Visibility | None = _option("With this visibility.")
    reviewed: bool | None = _option("With a counted review, or with none.")
    lacks_review: bool | None = _option(
        "Completed, not of a performance case and with no counted review, or any other."
    )
    ready: bool | None = _option(
        "Passes the gate, and is not public, being published, withdrawn or dismissed."
    )
    publish_failed: bool | None = _option("Its latest publication failed, or did not.")
    needs_my_review: bool | None = _option(
        "Completed, uploaded, reviewable and not yet reviewed by the viewer. Needs a token."
    )
    has_my_draft: bool | None = _option("With a draft of the viewer's. Needs a token.")
    withdrawal_requested: bool | None = _option(
        "Withdrawn and not published since, even if it is not gone yet, or not."
    )
    dismissed: bool | None = _option("Taken off the worklists, or not.")


def _conditions(wanted: RunFilter, viewer: Caller | None, run: Row) -> list[Expression]:
    conditions = [
        run[name] == value
        for name in ("case_version", "variant_slug", "visibility")
        if (value := getattr(wanted, name)) is not None
    ]
    if wanted.case_slug is not None:
        conditions.append(run.case_slug == case_of_runs_called(wanted.case_slug))
    if wanted.model_id is not None:
        conditions.append(run.model_id == model_called(wanted.model_id))
    if wanted.harness is not None:
        conditions.append(run.harness == derive(str.strip, wanted.harness))
    for column, values in ((run.id, wanted.ids), (run.state, wanted.states)):
        if values is not None:
            check_batch("A filter's list", values)
            options = [sa.literal(value, column.type) for value in values]
            conditions.append(column.in_(options) if options else sa.false())
    if wanted.reviewed is False:
        # It follows, but saying so lets the order by score skip every run that has one.
        conditions.append(run.score_key < 0)
    failed = run.publication_status == PublicationStatus.FAILED
    flags = [
        (wanted.published, run.published),
        (wanted.reviewed, run.review_count > 0),
        (wanted.lacks_review, lacks_review(run)),
        (wanted.ready, run.ready),
        (wanted.publish_failed, sa.and_(failed, run.publication_status.is_not(None))),
        (wanted.withdrawal_requested, run.withdrawn),
        (wanted.dismissed, run.dismissed),
    ]
    for flag, holds_for in [
        (wanted.needs_my_review, awaits_review_by),
        (wanted.has_my_draft, has_draft_by),
    ]:
        if flag is not None:
            flags.append((flag, holds_for(run, viewer_id(derive(require_caller, viewer)))))
    return conditions + [holds if flag else ~holds for flag, holds in flags if flag is not None]


def _list_harnesses(session: Session) -> list[str]:
    """Step from each harness to the next in the index, since DISTINCT would read every run."""
    harness = table_of(runs.Run).c.harness
    first = sa.select(sa.func.min(harness).label("name")).cte(recursive=True, nesting=True)
    following = sa.select(sa.func.min(harness)).where(harness > first.c.name).scalar_subquery()
    steps = first.union_all(sa.select(following).where(first.c.name.is_not(None)))
    # Nested, because a driver's statements are given a WITH clause of their own.
    found = sa.select(steps.c.name).where(steps.c.name.is_not(None)).subquery()
    return list(session.scalars(sa.select(found.c.name).order_by(found.c.name)))


@strawberry.type(description="A page of runs.")
class RunConnection(Connection):
    @sql_field("The runs on this page.")
    def nodes(page: Any) -> Source[list[Run]]:
        rows: Source[list[Run]] = page.rows()
        return rows


@strawberry.type
class RunQueries:
    @python_field("Every harness that has driven a run, by name.", cost=100)
    def harnesses(self, info: Info) -> list[str]:
        return info.context.read(_list_harnesses)

    @python_field(
        "How many runs `nextRunToReview` has for the viewer now, counted up to "
        f"{COUNTED_IN_QUEUE}. Needs a token.",
        cost=100,
    )
    def queue_length(self, info: Info, case_slug: str | None = None) -> int:
        by = require_caller(info.context.find_viewer())
        return info.context.read(partial(count_queue, up_to=COUNTED_IN_QUEUE), by, case_slug)

    @sql_field("One run, public or not. Null if none has this id.")
    def run(_: Any, id: strawberry.ID) -> Source[Run | None]:
        return related(runs.Run, id=id)

    @sql_field("Runs, public or not, up to 500 a page. Pages stay stable under ties and new runs.")
    def runs(
        _: Any,
        viewer: Caller | None,
        filter: RunFilter | None = None,
        order_by: RunOrder = RunOrder.NEWEST,
        first: int = 50,
        after: str | None = None,
    ) -> Source[RunConnection]:
        where = partial(_conditions, filter or RunFilter(), viewer)
        return Nested(Page(runs.Run, where, _ORDERS[order_by], first, after))
