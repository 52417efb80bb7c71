"""Leaderboards and models."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import sqlalchemy as sa
import strawberry

from models.common.enums import BoardMeasure
from models.figures import standings
from models.reviews import comparison
from models.rules.statistics.cells import Switches
from models.snapshot.documents import BoardFields
from models.tables import catalog, runs
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, column, python_field, sql_field, with_columns
from resolvers.engine.nodes import TableType, for_all_siblings, key_of
from resolvers.engine.sources import Computed, Nested, Row, Source, Value, lookup, related
from resolvers.scalars import BigInt
from resolvers.types.catalog import Variant
from resolvers.types.names import case_called, model_called

FailuresAsZero = Annotated[
    bool, strawberry.argument(description="Count each published failure as 0, or as broken.")
]
ByHarness = Annotated[
    bool, strawberry.argument(description="Give a model a row for each harness that drove it.")
]


@strawberry.type(description="One model's published runs of one variant.")
@with_columns(BoardFields)
class LeaderboardEntry(TableType):
    table = catalog.BoardEntry

    fuel: BigInt | None
    run_count: int = column("completed", "Its published runs that completed.")
    failure_count: int = column(
        "failures", "Its published runs that did not. They do not count here."
    )

    @sql_field('How many models have a rank on this board, as in "2 of 5".', cost=5)
    def ranked_count(entry: Row) -> Source[int]:
        entries = related(catalog.BoardEntry, variant_id=entry.variant_id)
        return Value(entries.scalar(sa.func.count(entries.row.rank)))

    @sql_field("The variant whose board this is on.")
    def variant(entry: Row) -> Source[Variant]:
        return related(catalog.Variant, id=entry.variant_id)


@strawberry.type(
    description="One row of a board under its switches. Of score, tier and fuel it has only the "
    "one that the board ranks by."
)
class RankingEntry:
    rank: int | None = attribute("Equals share a rank (1, 1, 3). Null if none of its runs counts.")
    model_id: str = attribute("The model, with the runs of its aliases.")
    harness: str | None = attribute("Null unless the rows are split by harness.")
    score: float | None = attribute("The mean score of its runs that count, 0 to 1.")
    score_low: float | None = attribute("The lower end of a 95% interval, if any row has two runs.")
    score_high: float | None = attribute("The upper end of that interval.")
    tier: float | None = attribute("The mean tier of its runs that count, from 1 to 5.")
    tier_low: float | None = attribute("As `scoreLow`, for `tier`.")
    tier_high: float | None = attribute("The upper end of that interval.")
    fuel: BigInt | None = attribute("The least fuel that a correct performance run burned.")
    run_count: int = attribute("Its published runs that completed.")
    failure_count: int = attribute("Its published runs that did not.")
    median_cost: float | None = attribute("In US dollars, over the completed runs that have one.")
    median_run_time_seconds: float | None = attribute("Over the completed runs that have one.")


@strawberry.type(description="How often one model passes one checklist point.")
class ModelPassRate:
    model_id: str = attribute("The model, with the runs of its aliases.")
    run_count: int = attribute("Its published completed runs.")
    pass_rate: float = attribute("The share of a run's reviews that pass it, averaged over runs.")


@strawberry.type(description="One row of the item-by-model table.")
class ItemPassRates:
    id: str = attribute("The checklist point, as a review's verdicts name it.", name="verdictId")
    title: str = attribute("For people.")
    models: list[ModelPassRate] = attribute("Each model that has a published completed run, by id.")


@strawberry.type(description="The ranking of models on one variant, from published runs alone.")
class Leaderboard(TableType):
    table = catalog.Variant

    slug: str = column("case_slug", "The case.")
    version: str = column("case_version", "The case's version.")
    variant: str = column("slug", "The variant's slug.")
    measure: BoardMeasure = column("measure", "What it ranks by.")

    @sql_field("Best first, unranked models last, and equals by model id.")
    def entries(variant: Row) -> Source[list[LeaderboardEntry]]:
        rows = related(catalog.BoardEntry, variant_id=variant.id)
        return replace(rows, order=[rows.row.rank.asc().nulls_last(), rows.row.model_id])

    @python_field(
        "The board in the order of `entries`, with failures counted or split by harness. "
        "Failures never count on a board that ranks by fuel.",
        cost=500,
    )
    def ranking(
        self, info: Info, failures_as_zero: FailuresAsZero = False, by_harness: ByHarness = False
    ) -> list[RankingEntry]:
        switches = Switches(failures_as_zero, by_harness)
        rows: list[Any] = info.context.read(standings.find_ranking, key_of(self), switches)
        return rows

    @python_field(
        "Pass rates by checklist point and model, which show where models differ.", cost=200
    )
    def pass_rates(self, info: Info) -> list[ItemPassRates]:
        find = partial(info.context.read, comparison.find_pass_rates)
        rows: list[ItemPassRates] = for_all_siblings(self, info, find)
        return rows


def _total(name: str, description: str) -> Any:
    def read(model: Row) -> Source[Any]:
        entries = related(catalog.BoardEntry, model_id=model.id)
        return Value(entries.scalar(sa.func.coalesce(sa.func.sum(entries.row[name]), 0)))

    return sql_field(description, cost=5)(read)


@strawberry.type(description="How a model's published runs ended. The parts add up to all of them.")
class Reliability:
    completed: int = _total("completed", "It finished.")
    catastrophic: int = _total("catastrophic", "Its output could not be built.")
    timed_out: int = _total("timed_out", "It ran out of time.")
    harness_error: int = _total("harness_error", "It drove the harness to exit with an error.")
    hung: int = _total("hung", "It left the harness hanging.")
    limit_exceeded: int = _total("limit_exceeded", "The harness stopped it at a ceiling.")


@strawberry.type(description="A model of which a run has been reported.")
class Model(TableType):
    table = runs.Model

    id: strawberry.ID = column("id", "Never an alias. Letter case counts.")

    @sql_field("For people, as models.toml gives it. Null if that does not list the model.")
    def name(model: Row) -> Source[str | None]:
        return Value(lookup(catalog.DeclaredModel, "name", id=model.id))

    @sql_field("The other ids whose runs count for it, as models.toml lists them.", cost=5)
    def aliases(model: Row) -> Source[list[str]]:
        rows = related(catalog.ModelAlias, model_id=model.id)
        lines = rows.scalar(sa.func.aggregate_strings(rows.row.alias, "\n"))
        return Computed(lambda text: sorted((text or "").splitlines()), [lines])

    @sql_field("How its published runs ended.")
    def reliability(model: Row) -> Source[Reliability]:
        return Nested(model)

    @sql_field("Its entry on each leaderboard on which it has a published run.")
    def results(model: Row) -> Source[list[LeaderboardEntry]]:
        return related(catalog.BoardEntry, "variant_id", model_id=model.id)


@strawberry.type
class BoardQueries:
    @sql_field(
        "One variant's board: by default the newest version's first variant. "
        "`slug` may be the case's folder, in any letter case. Null if there is no such variant."
    )
    def leaderboard(
        _: Any, slug: str, version: str | None = None, variant: str | None = None
    ) -> Source[Leaderboard | None]:
        versions = replace(
            related(catalog.CaseVersion, "-order_key", "version", slug=case_called(slug)), limit=1
        )
        wanted = versions.scalar(versions.row.version) if version is None else version
        named = {} if variant is None else {"slug": variant}
        return related(
            catalog.Variant, "position", case_slug=case_called(slug), case_version=wanted, **named
        )

    @sql_field("Every model, by id.")
    def models(_: Any) -> Source[list[Model]]:
        return related(runs.Model, "id")

    @sql_field("One model, by its id or an alias. Null if no run of it was reported.")
    def model(_: Any, id: strawberry.ID) -> Source[Model | None]:
        return related(runs.Model, id=model_called(id))
